// The two orders for an incident. Both change what a pass takes for given, and last for one rollout.
import { digest, orderKey, type RolloutOrders, type RolloutRecord } from '#api';
import type { FailureVerdict } from './failures.js';
import { mapClusters } from './slots.js';
import type { FleetCluster, Snapshot } from './snapshot.js';
import type { GroupSetting, Strategy } from './strategy.js';
import { booked, noted } from './timeline.js';
import { listOf, timeOf } from './words.js';

type Skip = NonNullable<RolloutOrders['skips']>[number];

/** One that was carried out still counts after a staged removal has given the rollout another rolloutUID. */
export function skipsFor({ skips = [] }: RolloutOrders, { rolloutUID, bookkeeping }: RolloutRecord): Skip[] {
  return skips.filter((skip) => skip.rolloutUID === rolloutUID || bookkeeping.skips?.includes(keyOf(skip)));
}

const keyOf = ({ clusters, at }: Skip): string => digest([clusters, at]).slice(0, 8);

/** Those that are not yet carried out. */
export function newSkips(orders: RolloutOrders, record: RolloutRecord): Skip[] {
  return skipsFor(orders, record).filter((skip) => !record.bookkeeping.skips?.includes(keyOf(skip)));
}

/**
 * Tells of new skip orders, and lifts a halt that the skipped clusters caused. `failures` must have been judged
 * without them and under the halt, since only then do the clusters that it recalled count.
 */
export function takeSkips(
  record: RolloutRecord,
  orders: RolloutOrders,
  failures: FailureVerdict,
  nowMs: number,
): RolloutRecord {
  const skips = skipsFor(orders, record);
  const news = newSkips(orders, record);
  const culprits = new Set(record.halt?.clusters);
  const lifts =
    !record.rollback &&
    !failures.headline &&
    news.some(({ clusters }) => clusters.some((name) => culprits.has(name)));
  const told = noted(
    booked(record, { skips: skips.length > 0 ? skips.map(keyOf) : undefined }),
    nowMs,
    ...news.map(({ clusters, by, reason }) => ({
      type: 'Skipped' as const,
      message: `Skipped ${listOf(clusters, 10)}${lifts ? ', which clears the halt' : ''}`,
      by,
      reason,
    })),
  );
  return lifts ? { ...told, halt: undefined } : told;
}

/** It is for the clusters that were placed when it was given, so it ends with an edit of the placements. */
export function takeExpedite(
  record: RolloutRecord,
  { orders: { expedite }, scope }: Snapshot,
  nowMs: number,
): RolloutRecord {
  const isOrdered = expedite?.rolloutUID === record.rolloutUID;
  let taken = record;
  if (isOrdered && record.bookkeeping.expedite !== orderKey(expedite)) {
    const { by, reason } = expedite;
    taken = booked(record, { expedite: orderKey(expedite) });
    if (record.finishedAt) return taken;
    taken = noted({ ...taken, expedited: { at: timeOf(nowMs), by, reason } }, nowMs, {
      type: 'Expedited',
      message: 'Expedited: no soak, approval, window or freeze holds it',
      by,
      reason,
    });
  }
  if (!taken.expedited || (isOrdered && (record.bookkeeping.scope ?? scope) === scope)) return taken;
  const message = `No longer expedited, since ${isOrdered ? 'its placements were edited' : 'the order was withdrawn'}`;
  return noted({ ...taken, expedited: undefined }, nowMs, { type: 'StrategyChanged', message });
}

/** The snapshot as the rollout's skips and its expedite leave it. */
export function underOrders(snapshot: Snapshot, record: RolloutRecord): Snapshot {
  const { fleet, restored, departures, strategy } = snapshot;
  const skipped = new Set(skipsFor(snapshot.orders, record).flatMap(({ clusters }) => clusters));
  const hurries = record.expedited !== undefined && !strategy.problem;
  if (skipped.size === 0 && !hurries) return snapshot;
  const change = (cluster: FleetCluster): FleetCluster => ({
    ...cluster,
    ...(skipped.has(cluster.name) && { ignored: true, skipped: true }),
    ...(hurries && { freeze: undefined }),
  });
  const leavers = departures.leavers.map(({ staged, heldBy, ...leaver }) => ({
    ...leaver,
    staged: staged && { ...staged, cluster: change(staged.cluster) },
    heldBy: hurries && heldBy?.kind === 'ChangeFreeze' ? undefined : heldBy,
  }));
  return {
    ...snapshot,
    strategy: hurries ? hurried(strategy) : strategy,
    fleet: mapClusters(fleet, change),
    restored: restored && mapClusters(restored, change),
    departures: { ...departures, leavers },
  };
}

/** The order, deadlines, budgets, concurrency, checks and health all stay. */
function hurried(strategy: Strategy): Strategy {
  const bare = (setting: GroupSetting): GroupSetting => ({
    ...setting,
    soakMs: undefined,
    approvals: undefined,
  });
  return {
    ...strategy,
    type: strategy.type === 'ManualPerGroup' ? 'ProgressivePerGroup' : strategy.type,
    soakMs: 0,
    groupSettings: strategy.groupSettings.map(bare),
    tighter: strategy.tighter.map(bare),
    requireApproval: [],
    approvesAllBut: undefined,
    windows: [],
    ownWindows: [],
    freezes: [],
  };
}
