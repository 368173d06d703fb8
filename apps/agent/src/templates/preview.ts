import type { ConfigurationPolicy } from '#api';
import { evaluate, objectKey, type ClusterPort, type EvaluationOptions, type ObjectRef } from '#compliance';

/** Something that release would do to an object. */
export interface PlannedWrite {
  action: 'create' | 'update' | 'recreate' | 'delete' | 'prune';
  object: ObjectRef;
}

/** The enforcer's own writes, one for each object. `rehearsal` must be a port that carries none of them out. */
export async function previewWrites(
  policy: ConfigurationPolicy,
  rehearsal: ClusterPort,
  options: EvaluationOptions,
): Promise<PlannedWrite[]> {
  const { secretHolders } = options;
  const result = await evaluate(
    { ...policy, spec: { ...policy.spec, remediationAction: 'enforce' } },
    rehearsal,
    {
      ...options,
      // What is only rehearsed leaves no trace.
      fights: undefined,
      secretHolders: secretHolders && {
        has: (object) => secretHolders.has(object),
        add: () => Promise.resolve(),
      },
    },
  );
  if (result.outcome === 'interrupted') throw result.error;
  const planned = new Map<string, PlannedWrite>();
  for (const { verb, object } of result.writes) {
    const earlier = planned.get(objectKey(object))?.action;
    const action = earlier === 'delete' && verb === 'create' ? 'recreate' : verb;
    if (!earlier || verb !== 'update') planned.set(objectKey(object), { action, object });
  }
  return [...planned.values()];
}
