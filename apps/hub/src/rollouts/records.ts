import { Injectable } from '@nestjs/common';
import { KINDS, sameJson } from '#api';
import type { KubeObject, OwnerReference, PolicyRollout, RolloutRecord } from '#api';
import { KubeClient, KubeError, objectKey } from '#kube';
import type { Plan } from '#planner';
import type { Rollout } from '#targeting';
import { HubCache } from '../cache/hub-cache.js';
import { Memories } from './memory.js';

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
@Injectable()
export class Records {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly memories: Memories,
  ) {}

  /** As stored, but with any progress that this hub has yet to store. */
  latest(key: string): PolicyRollout | undefined {
    const stored = this.cache.rollouts.get(key);
    const unsaved = stored && this.memories.of(key).unsaved;
    return unsaved && unsaved.after === stored.metadata.resourceVersion
      ? { ...stored, status: unsaved.record }
      : stored;
  }

  async create({ namespace, name, owner }: Rollout, signal: AbortSignal): Promise<void> {
    const { apiVersion, kind } = KINDS.PolicyRollout;
    const metadata = { name, namespace, ownerReferences: [ownerReference(owner)] };
    const made: PolicyRollout = { apiVersion, kind, metadata, spec: {} };
    this.cache.rollouts.absorb(await this.client.create(KINDS.PolicyRollout, made, { signal }));
  }

  async delete({ metadata }: PolicyRollout, signal: AbortSignal): Promise<void> {
    await this.client.delete(KINDS.PolicyRollout, metadata, { preconditions: { uid: metadata.uid }, signal });
    this.cache.rollouts.forget(metadata);
  }

  /**
   * Stores the plan's record, or keeps it for a later pass if nothing hangs on it. Once this returns, the plan
   * may be acted on: no order came between the snapshot and now.
   *
   * @param basis The PolicyRollout that the plan was made from.
   * @returns When a record that was kept back falls due; else Infinity.
   */
  async commit(basis: PolicyRollout, plan: Plan, acts: boolean, signal: AbortSignal): Promise<number> {
    const key = objectKey(basis.metadata);
    const { resourceVersion } = basis.metadata;
    const memory = this.memories.of(key);
    const stored = this.cache.rollouts.get(key);
    if (stored?.metadata.resourceVersion !== resourceVersion) throw changedMeanwhile(key);
    const { record } = plan;
    memory.unsaved = undefined;

    if (sameJson(stored?.status, record)) {
      const live =
        acts && (await this.client.get(KINDS.PolicyRollout, basis.metadata, { metadataOnly: true, signal }));
      if (acts && (!live || live.metadata.resourceVersion !== resourceVersion)) throw changedMeanwhile(key);
      return Infinity;
    }
    const dueAtMs =
      memory.savedAtMs + (stored?.status?.reason === record.reason ? PROGRESS_LAG_MS : REASON_LAG_MS);
    if (!acts && plan.events.length === 0 && isOnlyProgress(stored?.status, record) && Date.now() < dueAtMs) {
      memory.unsaved = { after: resourceVersion, record };
      return dueAtMs;
    }
    const saved = await this.client.updateStatus(
      KINDS.PolicyRollout,
      { ...basis, status: record },
      { signal },
    );
    memory.savedAtMs = Date.now();
    memory.savedVersion = saved.metadata.resourceVersion;
    this.cache.rollouts.absorb(saved);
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

function changedMeanwhile(key: string): KubeError {
  return new KubeError(`PolicyRollout ${key} changed during the pass`, 409, 'Conflict');
}
