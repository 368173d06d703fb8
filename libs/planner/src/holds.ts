// A hold must outlive whatever stated it: the strategy, and the record itself.
import type { Bookkeeping, RolloutRecord } from '#api';
import { ownRecord } from './record.js';
import { everyCluster, isHeld, ownReplica } from './slots.js';
import type { FleetCluster, Mark, Requirement, Slot, Snapshot } from './snapshot.js';
import type { Strategy, WaitingMode } from './strategy.js';

export interface Holds {
  hasHad: Bookkeeping['hasHad'];
  /** The policy has had a strategy, has none now, and nobody has said All. */
  strategyLost: boolean;
  /** What a FleetStrategy requires, or did until it was lost. */
  required: Requirement | undefined;
  /** Why the policy's own strategy does not take the place of a Required one. */
  requirementLost: string | undefined;
  /** An earlier record was lost in the middle of a change, and nobody has resumed since. */
  recovering: boolean;
  /** Clusters wait for a strategy, or for the loss of one to be mended. */
  staged: boolean;
  waitingClusters: WaitingMode;
}

export function findHolds(snapshot: Snapshot): Holds {
  const { strategy, orders } = snapshot;
  const record = ownRecord(snapshot);
  const stated = keptBy(strategy);
  const requirementLost = record && whyStillRequired(snapshot, record);
  const before = strategy.explicit && !requirementLost ? undefined : hadBefore(snapshot, record);
  const strategyLost =
    requirementLost !== undefined || before === 'Waves' || (before === 'Gates' && !strategy.given);
  const recovering = record
    ? Boolean(record.bookkeeping.recovering && orders.paused)
    : lostItsRecord(snapshot);
  // With the strategy gone, clusters wait as they did. Where that is unknown, they are left as they are.
  const waiting = strategyLost ? record?.bookkeeping.holding : strategy.waitingClusters;
  return {
    hasHad: strategyLost ? before : stated,
    strategyLost,
    required: requirementLost ? record.bookkeeping.required : snapshot.required,
    requirementLost,
    recovering,
    staged: strategy.type !== 'All' || strategyLost,
    waitingClusters: (recovering ? undefined : waiting) ?? 'KeepPrevious',
  };
}

/** A strategy that a Required one overruled was never meant to apply, so it is no order to release. */
function whyStillRequired(
  snapshot: Snapshot,
  { bookkeeping, finishedAt }: RolloutRecord,
): string | undefined {
  const { required } = bookkeeping;
  if (!required) return undefined;
  if (snapshot.evades?.(required))
    return `FleetStrategy ${required.name} was required of the policy, whose labels no longer match it. Restore the labels, or have its policySelector changed`;
  const isUntouched =
    required.own === snapshot.ownStrategy && bookkeeping.fingerprint.roots === snapshot.fingerprint.roots;
  return !snapshot.required && snapshot.strategy.explicit && !finishedAt && isUntouched
    ? `FleetStrategy ${required.name} was required when the change began. Restore it, or edit the policy's rolloutStrategy to go on under that`
    : undefined;
}

/** What the loss of this strategy must not take away. */
export function keptBy({
  type,
  windows,
  ownWindows,
  freezes,
  stagedRemoval,
}: Strategy): Bookkeeping['hasHad'] {
  if (type !== 'All') return 'Waves';
  return windows.length + ownWindows.length + freezes.length > 0 || stagedRemoval ? 'Gates' : undefined;
}

function hadBefore(snapshot: Snapshot, record: RolloutRecord | undefined): Bookkeeping['hasHad'] {
  // 0.1.0 recorded only the type, and that clusters were waiting.
  const recorded = record && ((record.strategy ?? 'All') !== 'All' || record.bookkeeping.holding);
  const stated = record ? record.bookkeeping.hasHad : snapshot.mark?.hasHad;
  const had = [stated, leftBySet(snapshot)];
  return recorded || had.includes('Waves') || inheritsWaves(snapshot, record) ? 'Waves' : had.find(Boolean);
}

/** A policy that only passes from one set to another has lost nothing. */
function leftBySet({ lostWithSet, facts, fleet }: Snapshot): Bookkeeping['hasHad'] {
  if (!lostWithSet || !facts.governedBy) return lostWithSet;
  const isOwnChange = (cluster: FleetCluster): boolean => cluster.slots.some((slot) => isHeld(cluster, slot));
  return everyCluster(fleet).some(isOwnChange) ? lostWithSet : undefined;
}

/** Whether its replicas were in waves under another record: a lost one, or that of a set which has let them go. */
function inheritsWaves(snapshot: Snapshot, record: RolloutRecord | undefined): boolean {
  const { fleet, departures, facts, recordUID } = snapshot;
  const handedOver = !record || record.governedBy?.some((set) => !facts.governedBy?.includes(set));
  const wasStaged = ({ replica }: Pick<Slot, 'replica'>): boolean =>
    replica?.release?.staged === true && (!record || replica.release.record !== recordUID);
  return (
    everyCluster(fleet).some((cluster) =>
      cluster.slots.some((slot) => wasStaged(slot) && (handedOver || isHeld(cluster, slot))),
    ) || Boolean(handedOver && departures.leavers.some(wasStaged))
  );
}

/** For a PolicyRollout with no record of its own: whether anything shows that an earlier one held a change. */
function lostItsRecord(snapshot: Snapshot): boolean {
  const { mark, record: restored, orders, fleet } = snapshot;
  if (mark?.held || (restored && !restored.finishedAt && restored.summary?.clusters)) return true;
  // A restore from saved objects keeps the orders and drops the status.
  if (!mark && orders.rollback) return true;
  return everyCluster(fleet).some((cluster) =>
    cluster.slots.some((slot) => isOrphaned(cluster, slot, snapshot)),
  );
}

function isOrphaned(cluster: FleetCluster, slot: Slot, snapshot: Snapshot): boolean {
  const { waiting, release } = slot.replica ?? {};
  if (!release || !isHeld(cluster, slot)) return false;
  if (release.record !== snapshot.recordUID && snapshot.recordExists(release.record)) return false;
  // A restored root has a new UID and so a new revision, though nothing was unfinished.
  const sameRoot = ownReplica(cluster, slot) !== undefined && (release.root ?? slot.root) === slot.root;
  return waiting === true || release.cause === 'Rollback' || (sameRoot && release.staged === true);
}

/** Plain All has nothing to keep, so its root is never written to. */
export function markOf(record: RolloutRecord, { hasHad }: Holds): Mark | undefined {
  const unfinished = !record.finishedAt && (record.summary?.clusters ?? 0) > 0;
  const held = Boolean(record.bookkeeping.paused ?? record.halt ?? (hasHad && unfinished));
  return hasHad || held ? { hasHad, held: held || undefined } : undefined;
}
