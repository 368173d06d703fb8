import { KINDS, sameJson } from '#api';
import type { KubeObject, OwnerReference, PolicyRollout, RolloutRecord } from '#api';
import type { Plan } from '#planner';
import type { Rollout } from '#targeting';
import type { Memories } from './memory.js';
import { keyOf } from './keys.js';
import type { Ports } from './ports.js';
import { StoreError } from './store-error.js';

/** How long a record may lag when only its counts and soak starts have changed, or also its reason. */
const PROGRESS_LAG_MS = 1000;
const REASON_LAG_MS = 250;

export function ownerReference({
  apiVersion,
  kind,
  metadata: { name, uid = '' },
}: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true };
}

/** The UID of the Policy or PolicySet that the PolicyRollout was made for. A user's own has none at first. */
export function ownerUID({ metadata, status }: PolicyRollout): string | undefined {
  return status?.owners[0]?.uid ?? metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
}

/** Reads and writes PolicyRollouts. Every write is conditional, so a stale hub can store nothing. */
export class Records {
  constructor(
    private readonly ports: Ports,
    private readonly memories: Memories,
  ) {}

  /** As stored, but with any progress that this hub has yet to store. */
  latest(key: string): PolicyRollout | undefined {
    const stored = this.ports.records.get(key);
    const unsaved = stored && this.memories.of(key).unsaved;
    return unsaved && unsaved.after === stored.metadata.resourceVersion
      ? { ...stored, status: unsaved.record }
      : stored;
  }

  /** @param replaced The record of an earlier root of that name. Its pause stays. */
  async create(
    { namespace, name, owner }: Rollout,
    replaced: PolicyRollout | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const { apiVersion, kind } = KINDS.PolicyRollout;
    const metadata = { name, namespace, ownerReferences: [ownerReference(owner)] };
    const { paused, pauseOrder } = replaced?.spec ?? {};
    const made: PolicyRollout = { apiVersion, kind, metadata, spec: paused ? { paused, pauseOrder } : {} };
    await this.ports.records.create(made, signal);
  }

  /** For a record that takes the place of one which was lost in the middle of a change. */
  pause(basis: PolicyRollout, signal: AbortSignal): Promise<void> {
    const pauseOrder = { by: 'tranche', at: new Date(this.ports.clock.now()).toISOString() };
    return this.ports.records.order(basis, { paused: true, pauseOrder }, signal);
  }

  /**
   * Stores the plan's record, or keeps it for a later pass if nothing hangs on it. Once this returns, the plan
   * may be acted on: no order came between the snapshot and now.
   *
   * @param basis The PolicyRollout that the plan was made from.
   * @returns When a record that was kept back falls due; else Infinity.
   */
  async commit(basis: PolicyRollout, plan: Plan, acts: boolean, signal: AbortSignal): Promise<number> {
    const key = keyOf(basis);
    const { resourceVersion } = basis.metadata;
    const memory = this.memories.of(key);
    const stored = this.ports.records.get(key);
    if (stored?.metadata.resourceVersion !== resourceVersion) throw changedMeanwhile(key);
    const { record } = plan;
    memory.unsaved = undefined;

    if (sameJson(stored?.status, record)) {
      if (acts && (await this.ports.records.liveVersion(key, signal)) !== resourceVersion)
        throw changedMeanwhile(key);
      return Infinity;
    }
    const dueAtMs =
      memory.savedAtMs + (stored?.status?.reason === record.reason ? PROGRESS_LAG_MS : REASON_LAG_MS);
    if (
      !acts &&
      plan.events.length === 0 &&
      isOnlyProgress(stored?.status, record) &&
      this.ports.clock.now() < dueAtMs
    ) {
      memory.unsaved = { after: resourceVersion, record };
      return dueAtMs;
    }
    const saved = await this.ports.records.saveStatus({ ...basis, status: record }, signal);
    memory.savedAtMs = this.ports.clock.now();
    memory.savedVersion = saved.metadata.resourceVersion;
    return Infinity;
  }
}

function isOnlyProgress(stored: RolloutRecord | undefined, next: RolloutRecord): boolean {
  const essence = (record: RolloutRecord): unknown[] => [
    record.rolloutUID,
    record.rolloutStatus,
    record.observedGeneration,
    record.owners,
    record.inputs,
    record.bookkeeping.checksDueAt,
  ];
  return stored !== undefined && sameJson(essence(stored), essence(next));
}

function changedMeanwhile(key: string): StoreError {
  return new StoreError('Conflict', `PolicyRollout ${key} changed during the pass`);
}
