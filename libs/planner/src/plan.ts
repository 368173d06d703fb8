import type { RolloutEvent, RolloutRecord } from '#api';
import { assess, type Assessment } from './assessment.js';
import { earliestStampMs, keepBooks } from './bookkeeping.js';
import { scheduleChecks, type CheckRun } from './checks.js';
import { conclude } from './conclusion.js';
import { withStoredDepartures } from './departure-times.js';
import { asReleased, placedClusters, type FleetProgress } from './fleet-progress.js';
import { decideTurns, type Turns } from './gate.js';
import { findHolds, markOf, type Holds } from './holds.js';
import { takeExpedite, underOrders } from './incidents.js';
import { isRolledBack, takeOrders } from './orders.js';
import { Past } from './past.js';
import { openRecord, ownRecord } from './record.js';
import { nameRemoval } from './removal-uid.js';
import { clearLeavers } from './removals.js';
import { settleRollback } from './rollback.js';
import type { Leaver, Mark, Snapshot } from './snapshot.js';
import { isDueToGo } from './staged-removal.js';
import { watchForStall } from './stall.js';
import { closeTimeline } from './timeline.js';
import { recordWaves } from './wave-status.js';
import { planWrites, type Write } from './writes.js';

export interface Plan {
  /** An earlier record was lost in the middle of a change. Store a pause, and nothing else of this plan. */
  pauseFirst: boolean;
  /** To be stored before any write or removal is made. */
  record: RolloutRecord;
  /** To be on the Policy or PolicySet before any write is made. */
  mark: Mark | undefined;
  /** What this pass added to the record's timeline. */
  events: readonly RolloutEvent[];
  /** In order: one cluster's writes must be made one after the other. */
  writes: readonly Write[];
  /** The writes are made from `snapshot.restored`. */
  restoring: boolean;
  /** No write may begin after this, because a window closes or a freeze begins. */
  validUntilMs: number;
  /** New stamps must be no earlier, or the record would take them for releases that it has accounted for. */
  earliestStampMs: number;
  /** Replicas to be removed now. */
  removals: readonly Leaver[];
  /** Checks to run now. `recordCheck` takes their results. */
  checkRuns: readonly CheckRun[];
  progress: FleetProgress;
  /** When to plan again though nothing has changed. Infinity for never. */
  wakeAtMs: number;
}

/** Decides one rollout's next step. Each stage takes values and returns new ones. */
export function plan(given: Snapshot, nowMs: number): Plan {
  const taken = withStoredDepartures(given);
  const holds = findHolds(taken);
  const { ordered, snapshot } = obey(taken, holds, nowMs);
  const { strategy, orders, restraintsChangeAtMs = Infinity } = snapshot;
  const past = new Past(snapshot.recordUID, ordered.lastSucceeded);
  const leaving = clearLeavers(
    settleRollback(ordered, snapshot.restored, past, nowMs),
    snapshot,
    holds,
    nowMs,
  );
  const found = assess(leaving.record, snapshot, { past, holds, cleared: leaving.cleared }, nowMs);

  const gate = decideTurns(found.fleet, { ...found, strategy, nowMs });
  // What was found under a halt that a skip has just lifted is no ground for a turn.
  const resumes = ordered.halt !== undefined && !found.record.halt;
  const stopped = resumes || isStopped(found, snapshot);
  const turns: Turns = stopped ? new Map() : gate.turns;
  // A rollback that begins in this pass waits for the next, which has the stored copies.
  const awaitsCopies = isRolledBack(found.record) && !found.restoring;
  const writes = awaitsCopies ? [] : planWrites(turns, { ...found, strategy, nowMs });

  const fleet = asReleased(found.fleet, (cluster) => turns.has(cluster));
  const shown = { ...found, fleet, clusters: placedClusters(fleet) };
  const checksDue = !stopped && gate.wait?.for === 'FreshChecks';
  const kept = keepBooks(snapshot, shown, { turns, checksDue }, nowMs);
  const waved = recordWaves({ ...shown, record: kept, strategy, turns }, nowMs);
  const decided = { ...shown, record: waved, writes, wait: gate.wait, removal: leaving.message };
  const watched = watchForStall(conclude(snapshot, decided, nowMs), fleet, strategy, nowMs);
  const { record, events } = closeTimeline(watched.record, snapshot.record);

  const checkTimes = scheduleChecks(found.checks, record, nowMs);
  const timers = [
    leaving.wakeAtMs,
    gate.opensAtMs,
    found.failures.haltsAtMs,
    checkTimes.nextAtMs,
    watched.stallsAtMs,
    restraintsChangeAtMs,
  ];
  // A check's result from this very instant may do, and a staged removal that has just ended has replicas to remove.
  const again =
    awaitsCopies ||
    resumes ||
    (checksDue && !snapshot.record?.bookkeeping.checksDueAt) ||
    (record.finishedAt !== found.record.finishedAt && leaving.cleared.length > 0);
  return {
    pauseFirst: holds.recovering && !ownRecord(snapshot) && !orders.paused,
    record,
    mark: markOf(record, holds),
    events,
    writes,
    restoring: found.restoring,
    validUntilMs: found.restoring ? Infinity : Math.min(gate.validUntilMs, restraintsChangeAtMs),
    earliestStampMs: earliestStampMs(found),
    removals: leaving.cleared.filter((leaver) => isDueToGo(leaver, past)),
    checkRuns: checkTimes.runs,
    progress: fleet,
    wakeAtMs: again ? nowMs : nextWakeMs(snapshot, found, timers, nowMs),
  };
}

/** The record with the new orders carried out, and the snapshot as they leave it. */
function obey(taken: Snapshot, holds: Holds, nowMs: number): { ordered: RolloutRecord; snapshot: Snapshot } {
  const opened = takeOrders(openRecord(taken, nowMs), taken.orders, nowMs);
  const ordered = takeExpedite(nameRemoval(opened, taken, holds, nowMs), taken, nowMs);
  // The restored copies are for the rollback that was stored, and not for one that has just taken its place.
  const restored = ordered.rollback === taken.record?.rollback ? taken.restored : undefined;
  return { ordered, snapshot: underOrders({ ...taken, restored }, ordered) };
}

function isStopped({ record, failures, blockers, holds }: Assessment, { orders }: Snapshot): boolean {
  return (
    record.halt !== undefined ||
    failures.stops ||
    blockers.length > 0 ||
    orders.paused === true ||
    holds.recovering
  );
}

function nextWakeMs(
  { quietUntilMs, blockers }: Snapshot,
  { clusters }: Assessment,
  timers: readonly number[],
  nowMs: number,
): number {
  let firstMs = Infinity;
  const consider = (ms = Infinity): void => {
    if (ms > nowMs && ms < firstMs) firstMs = ms;
  };
  for (const ms of [...timers, quietUntilMs, ...blockers.map(({ untilMs }) => untilMs)]) consider(ms);
  for (const { deadlineAtMs, soakEndsAtMs } of clusters) {
    consider(deadlineAtMs);
    consider(soakEndsAtMs);
  }
  return firstMs;
}
