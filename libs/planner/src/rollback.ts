import type { RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import { describeWayBack } from './messages.js';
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
    if (good === undefined) return isGated(slot) ? 'Hold' : 'There';
    return replica?.revision === good && !replica.waiting ? 'There' : 'Lost';
  }
  if (isReleased(cluster, slot)) return 'There';
  if (slot.error === undefined && (good === slot.revision || !isGated(slot))) return 'Restore';
  return good === undefined ? 'Hold' : 'Lost';
}

export function unrestored(clusters: readonly ClusterProgress[], past: Past): ClusterProgress[] {
  return clusters.filter(({ cluster }) =>
    cluster.slots.some((slot) => wayBack(cluster, slot, past) === 'Lost'),
  );
}

/** With the stored revisions read, says that the rollout is rolled back, or else why it only halts. */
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
    return noted(settled, nowMs, { type: 'RolledBack', message: describeWayBack(record), by: rollback.by });
  const refused = { ...settled, rollback: { ...rollback, refusal } };
  const told = record.timeline?.some(({ type, at }) => type === 'Halted' && at === halt?.at);
  return told ? refused : noted(refused, nowMs, { type: 'Halted', message: halt?.message ?? refusal });
}

function whyNobodyGoesBack(restored: Fleet, past: Past): string | undefined {
  const ways = everyCluster({ ...restored, absent: [] }).flatMap((cluster) =>
    cluster.slots.map((slot) => ({ slot, way: wayBack(cluster, slot, past) })),
  );
  const lost = ways.filter(({ way }) => way === 'Lost');
  if (lost.length === 0 || ways.some(({ way }) => way === 'Restore')) return undefined;
  return lost.some(({ slot }) => slot.unstored)
    ? 'the stored copy of the last good revision is missing; revert the policy instead'
    : 'what templates read has changed since the last good revision; undo that change';
}
