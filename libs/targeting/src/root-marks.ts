// The two things that the hub keeps on a Policy or PolicySet itself.
import { isRecord, ROLLOUT_MARK_ANNOTATION, type Policy, type PolicySet, type RolloutRecord } from '#api';
import type { Mark } from '#planner';
import type { ReplicaState } from './replica-state.js';
import { Restraints } from './restraints.js';
import type { Targeting } from './targeting.js';

/** The annotation's value. It names its owner, since people make new policies from exported ones. */
export function markAnnotation({ metadata }: Policy | PolicySet, mark: Mark | undefined): string | undefined {
  return mark && JSON.stringify({ of: `${metadata.namespace}/${metadata.name}`, ...mark });
}

/** One that cannot be read is taken to say that a change is held. */
export function readMark({ metadata }: Policy | PolicySet): Mark | undefined {
  const text = metadata.annotations?.[ROLLOUT_MARK_ANNOTATION];
  if (text === undefined) return undefined;
  let mark: unknown;
  try {
    mark = JSON.parse(text);
  } catch {
    return { held: true };
  }
  if (!isRecord(mark)) return { held: true };
  if (mark.of !== `${metadata.namespace}/${metadata.name}`) return undefined;
  const hasHad = mark.hasHad === 'Gates' ? 'Gates' : 'Waves';
  return { hasHad: mark.hasHad === undefined ? undefined : hasHad, held: mark.held ? true : undefined };
}

/**
 * Whether the root should have the finalizer. Its record's and its replicas' word counts too, since a strategy can be
 * lost. While a restraint would hold its removal, the root must stay for its status to say so.
 */
export function needsFinalizer(
  targeting: Targeting,
  root: Policy,
  record: RolloutRecord | undefined,
  replicas: ReadonlyMap<string, ReplicaState>,
  nowMs: number,
): boolean {
  if (root.metadata.deletionTimestamp) return replicas.size > 0;
  if (record?.bookkeeping.stagedUnder !== undefined) return true;
  if (targeting.ownersOf(root).some((owner) => targeting.strategyOf(owner).stagedRemoval)) return true;
  const restraints = new Restraints(targeting.objects, targeting.namespace, nowMs);
  for (const { release, cluster } of replicas.values())
    if (release?.stagedRemoval || restraints.onRemoval(root.metadata.name, cluster)) return true;
  return false;
}
