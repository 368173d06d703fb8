import { ROLLOUT_MARK_ANNOTATION, STAGED_REMOVAL_FINALIZER, type Policy } from '#api';
import { markAnnotation, needsFinalizer } from '#targeting';
import type { DesiredState } from './desired-state.js';
import { keyOf, rolloutKey } from './keys.js';
import type { Planned } from './planning.js';
import type { Ports } from './ports.js';
import { failedAs } from './store-error.js';

/** Keeps on a root what must outlive its record: the mark, and the finalizer of a removal that would wait. */
export class RootMarks {
  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
  ) {}

  /**
   * Call this once the plan's record is stored, and before its writes.
   *
   * @returns Why the store refuses. Nothing may then be released that enforces.
   */
  async protect({ plan, content: { rollout } }: Planned, signal: AbortSignal): Promise<string | undefined> {
    const { cached } = this.ports.desired;
    const owner = cached[rollout.owner.kind === 'Policy' ? 'Policy' : 'PolicySet'].get(keyOf(rollout.owner));
    const mark = markAnnotation(rollout.owner, plan.mark);
    try {
      if (owner && owner.metadata.annotations?.[ROLLOUT_MARK_ANNOTATION] !== mark)
        await this.ports.roots.amend(
          owner,
          { annotations: { [ROLLOUT_MARK_ANNOTATION]: mark ?? null } },
          signal,
        );
      for (const member of rollout.members) {
        const root = cached.Policy.get(keyOf(member.root));
        if (!root || hasFinalizer(root) || root.metadata.deletionTimestamp || !this.#needsFinalizer(root))
          continue;
        const finalizers = [...(root.metadata.finalizers ?? []), STAGED_REMOVAL_FINALIZER];
        await this.ports.roots.amend(root, { finalizers }, signal);
      }
      return undefined;
    } catch (error) {
      if (!failedAs(error, 'Refused')) throw error;
      return `the hub may not mark the root: ${error.message}`;
    }
  }

  /** Takes off a finalizer that has done its work. While there is one, the record must not go with its owner. */
  async keepUp(policy: string, signal: AbortSignal): Promise<void> {
    const { desired, roots, records } = this.ports;
    const root = desired.cached.Policy.get(policy);
    if (!root || !hasFinalizer(root)) return;
    const { namespace = '', name, finalizers = [] } = root.metadata;
    const stored = records.get(rolloutKey(namespace, 'Policy', name));
    try {
      if (!this.#needsFinalizer(root)) {
        await roots.amend(
          root,
          { finalizers: finalizers.filter((each) => each !== STAGED_REMOVAL_FINALIZER) },
          signal,
        );
      } else if (stored?.status && stored.metadata.ownerReferences) {
        // A deletion in the foreground, which is Argo CD's way, has the garbage collector take the record first.
        await records.disown(stored, signal);
      }
    } catch (err) {
      // The next sweep tries again. A rollout must not stop for this.
      if (!failedAs(err, 'Refused')) throw err;
      this.ports.log.warn({ policy, err }, 'cannot keep the finalizer of a staged removal in order');
    }
  }

  #needsFinalizer(root: Policy): boolean {
    const { records, transport, clock } = this.ports;
    const { namespace = '', name } = root.metadata;
    const record = records.get(rolloutKey(namespace, 'Policy', name))?.status;
    const targeting = this.desiredState.targeting(namespace);
    return needsFinalizer(targeting, root, record, transport.of(keyOf(root)), clock.now());
  }
}

function hasFinalizer({ metadata }: Pick<Policy, 'metadata'>): boolean {
  return metadata.finalizers?.includes(STAGED_REMOVAL_FINALIZER) ?? false;
}
