import type { RolloutRecord } from '#api';
import { takeApprovals, type Outgrown, type Terms } from './approvals.js';
import { findBlockers } from './blockers.js';
import { waveChecks, type WaveCheck } from './checks.js';
import type { ClusterProgress } from './cluster-progress.js';
import { haltIfDue, judgeFailures, type FailureVerdict } from './failures.js';
import { placedClusters, progressOfFleet, type FleetProgress, type WaveProgress } from './fleet-progress.js';
import { recordHealth } from './health.js';
import type { Holds } from './holds.js';
import { takeSkips } from './incidents.js';
import { isRolledBack } from './orders.js';
import type { Past } from './past.js';
import { reopened } from './record.js';
import { refusalReader } from './refusals.js';
import { isUndoable } from './rollback.js';
import { isHeld, ownReplica } from './slots.js';
import type { Blocker, Fleet, Leaver, Snapshot } from './snapshot.js';
import { soakTracker } from './soaks.js';
import { leaversDigest, withLeavers } from './staged-removal.js';
import { booked } from './timeline.js';
import { covers, isInGroup } from './waves.js';
import { listOf } from './words.js';

/** What a pass finds, before it decides whose turn it is. */
export interface Assessment extends Givens {
  /** Reopened, halted or rolled back, where what was found calls for that. */
  record: RolloutRecord;
  fleet: FleetProgress;
  /** Those that count, in wave order. */
  clusters: readonly ClusterProgress[];
  /** The fleet shows each cluster's last good revision. */
  restoring: boolean;
  blockers: readonly Blocker[];
  checks: readonly WaveCheck[];
  failures: FailureVerdict;
}

interface Givens {
  past: Past;
  holds: Holds;
  /** The leavers that may go. */
  cleared: readonly Leaver[];
}

export function assess(opened: RolloutRecord, snapshot: Snapshot, givens: Givens, nowMs: number): Assessment {
  const { strategy, orders, scope, departures } = snapshot;
  const restored = isRolledBack(opened) ? snapshot.restored : undefined;
  const wanted = restored ?? withLeavers(snapshot.fleet, givens.cleared);
  const { record: current, fleet, clusters } = takeStock(opened, wanted, snapshot, givens.past, nowMs);

  const terms = { scope, leavers: leaversDigest(departures.leavers, current.bookkeeping.round) };
  const approved = takeApprovals(current, orders, { terms, outgrown: outgrownIn(fleet, terms) }, nowMs);
  const undoable = givens.past.isEmpty && strategy.undoes && isUndoable(clusters, givens.past);
  const record = booked(approved, { undoable: undoable || undefined });
  const checks = record.finishedAt || restored ? [] : waveChecks(fleet.waves, strategy, record);
  const failures = judgeFailures(snapshot, record, { fleet, checks }, nowMs);
  return {
    ...givens,
    record: takeSkips(
      haltIfDue(recordHealth(record, fleet, nowMs), failures, snapshot, nowMs),
      orders,
      failures,
      nowMs,
    ),
    fleet,
    clusters,
    restoring: restored !== undefined,
    blockers: findBlockers(snapshot, { fleet, clusters }, givens.holds),
    checks,
    failures,
  };
}

/** A finished rollout reopens for the clusters that lack its change. */
function takeStock(
  record: RolloutRecord,
  wanted: Fleet,
  snapshot: Snapshot,
  past: Past,
  nowMs: number,
): Pick<Assessment, 'record' | 'fleet' | 'clusters'> {
  const { strategy, quietUntilMs } = snapshot;
  const { bookkeeping } = record;
  const fleet = progressOfFleet(wanted, {
    strategy,
    record,
    past,
    trackSoak: soakTracker(bookkeeping, nowMs),
    refusalOf: refusalReader(bookkeeping),
    judgedAtMs: nowMs < quietUntilMs && !record.halt ? -Infinity : nowMs,
  });
  const clusters = placedClusters(fleet);
  if (!record.finishedAt && !bookkeeping.newcomersOnly) return { record, fleet, clusters };

  const late = clusters
    .filter(({ finished, refusal }) => !finished && !refusal)
    .map(({ cluster }) => cluster);
  if (record.finishedAt && late.length > 0) {
    const message = `Reopened for ${listOf(late.map(({ name }) => name))}`;
    return takeStock(reopened(record, nowMs, message), wanted, snapshot, past, nowMs);
  }
  const returns = late.some(
    (cluster) => past.wasAway(cluster.name) && cluster.slots.some((slot) => past.goodRevision(cluster, slot)),
  );
  return { record: returns ? booked(record, { returners: true }) : record, fleet, clusters };
}

/**
 * A replica records its group. After an edit, a cluster that waits with no such record was brought in by it. A wave's
 * name proves nothing, since an edit can cut the group another way and keep the names.
 */
function outgrownIn({ waves }: FleetProgress, now: Terms): Outgrown {
  const hasNews = (wave: WaveProgress, approved: string, given: Terms): boolean =>
    [...wave.clusters, ...wave.away].some(({ cluster }) =>
      cluster.slots.some((slot) => {
        if (!isHeld(cluster, slot)) return false;
        if (slot.removes) return given.leavers !== now.leavers;
        const recorded = ownReplica(cluster, slot)?.release.wave;
        const wasThere = approved === wave.group && isInGroup(recorded, approved);
        return given.scope !== now.scope && !wasThere;
      }),
    );
  return (group, given) =>
    (given.scope !== now.scope || given.leavers !== now.leavers) &&
    waves.some((wave) => covers([group], wave) && hasNews(wave, group, given));
}
