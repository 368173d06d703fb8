import type { RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import { triedOn } from './lineage.js';
import type { Past } from './past.js';
import { everyCluster, isGated, isReleased, ownReplica } from './slots.js';
import type { Fleet, FleetCluster, Slot } from './snapshot.js';
import { booked, noted } from './timeline.js';

/**
 * What a rollback can do for one slot of the restored fleet. `Restore` gives it the copy. `Hold` is for one that
 * has no good revision. `Lost` is where no stored revision gives the good one now; any other would be a new change.
 */
export type WayBack = 'There' | 'Restore' | 'Hold' | 'Lost';

export function wayBack(cluster: FleetCluster, slot: Slot, past: Past): WayBack {
  const good = past.goodRevision(cluster, slot);
  const replica = ownReplica(cluster, slot);
  if (slot.unstored) {
    // With no success on record, a replica that this rollout never released may be a good one.
    if (past.isEmpty && triedOn(cluster, slot, past).length === 0) return 'There';
    if (good === undefined) return isGated(slot) ? 'Hold' : 'There';
    return replica?.revision === good && !replica.waiting ? 'There' : 'Lost';
  }
  if (isReleased(cluster, slot)) return 'There';
  if (slot.error === undefined && (past.hasHad(cluster, slot) || !isGated(slot))) return 'Restore';
  return good === undefined ? 'Hold' : 'Lost';
}

/** Completes "Rolling back". */
export function wayOf({ bookkeeping, lastSucceeded }: RolloutRecord): string {
  if (!lastSucceeded) return 'the first rollout';
  return bookkeeping.returners
    ? 'the clusters that had been offline, each to its last good revision'
    : `to revision ${lastSucceeded.revision.slice(0, 8)}`;
}

/** Whether a first rollout has changed some cluster whose agent can reverse that. */
export function isUndoable(clusters: readonly ClusterProgress[], past: Past): boolean {
  return clusters.some(({ cluster }) =>
    cluster.slots.some((slot) => slot.replica?.undoes && triedOn(cluster, slot, past).length > 0),
  );
}

/** With the stored revisions read, says that the rollback has begun, or else why it only halts. */
export function settleRollback(
  record: RolloutRecord,
  restored: Fleet | undefined,
  past: Past,
  nowMs: number,
): RolloutRecord {
  const { rollback, halt, bookkeeping } = record;
  if (!rollback || !restored || !bookkeeping.rollbackPending) return record;
  const settled = booked(record, { rollbackPending: undefined });
  const refusal = whyNobodyGoesBack(restored, past);
  if (!refusal)
    return noted(settled, nowMs, {
      type: 'RollingBack',
      message: `Rolling back ${wayOf(record)}`,
      by: rollback.by,
      reason: rollback.reason,
    });
  const refused = { ...settled, rollback: { ...rollback, refusal } };
  const told = record.timeline?.some(({ type, at }) => type === 'Halted' && at === halt?.at);
  return told ? refused : noted(refused, nowMs, { type: 'Halted', message: halt?.message ?? refusal });
}

function whyNobodyGoesBack(restored: Fleet, past: Past): string | undefined {
  const ways = everyCluster({ ...restored, absent: [] }).flatMap((cluster) =>
    cluster.slots.map((slot) => ({ slot, way: wayBack(cluster, slot, past) })),
  );
  const lost = ways.filter(({ way }) => way === 'Lost');
  if (ways.some(({ way }) => way === 'Restore')) return undefined;
  if (lost.length === 0) {
    return ways.some(({ slot, way }) => way === 'There' && slot.guess === 'AsNow')
      ? 'what templates read for that revision was not kept; undo the change to what they read'
      : undefined;
  }
  return lost.some(({ slot }) => slot.unstored)
    ? 'the stored copy of the last good revision is missing; revert the policy instead'
    : 'what templates read has changed since the last good revision; undo that change';
}
