import type { RolloutEvent, RolloutRecord } from '#api';
import type { Board } from './board.js';
import { keepBooks, latestAccountedMs } from './bookkeeping.js';
import { scheduleChecks, type CheckRun } from './checks.js';
import { conclude } from './conclusion.js';
import { Draft } from './draft.js';
import { Gate, type Turns } from './gate.js';
import { isRolledBack, takeOrders } from './orders.js';
import { planRemovals } from './removals.js';
import { survey, type Situation } from './situation.js';
import type { Snapshot } from './snapshot.js';
import { recordWaves } from './wave-status.js';
import { planWrites, type Write } from './writes.js';

export interface Plan {
  /** To be stored before any write or removal is made. */
  record: RolloutRecord;
  /** What this pass added to the record's timeline. */
  events: readonly RolloutEvent[];
  /** In order: one cluster's writes must be made one after the other. */
  writes: readonly Write[];
  /** The writes are made from `snapshot.restored`. */
  restoring: boolean;
  /** No write may begin after this, because a window closes. */
  validUntilMs: number;
  /** New stamps must be no earlier, or the record would take them for releases that it has accounted for. */
  earliestStampMs: number;
  /** Clusters whose replica is to be deleted. */
  removals: readonly string[];
  /** Checks to run now. `recordCheck` takes their results. */
  checkRuns: readonly CheckRun[];
  board: Board;
  /** When to plan again though nothing has changed. Infinity for never. */
  wakeAtMs: number;
}

/** Decides one rollout's next step. The hub, `tranche plan` and the simulations all call this. */
export function plan(snapshot: Snapshot, nowMs: number): Plan {
  const { strategy, orders } = snapshot;
  const draft = new Draft(snapshot, nowMs);
  const { record } = draft;
  takeOrders(draft, orders);
  const situation = survey(draft, snapshot);
  const { board, past, checks, trouble, blockers, restoring } = situation;

  const gate = new Gate(board, { strategy, record, past, checks, nowMs });
  const stopped = record.halt !== undefined || trouble.stops || blockers.length > 0 || orders.paused === true;
  const turns: Turns = stopped ? new Map() : gate.turns;
  // A rollback that begins in this pass waits for the next, which has the stored copies.
  const awaitsCopies = isRolledBack(record) && !restoring;
  const writes = awaitsCopies ? [] : planWrites(turns, { ...situation, record });
  const removals = planRemovals(draft, snapshot.departures, orders);

  showAsReleased(situation, turns);
  keepBooks(draft, snapshot, situation, { turns, checksDue: !stopped && gate.wait?.for === 'FreshChecks' });
  recordWaves(draft, board, { strategy, checks, turns, failed: trouble.waves });
  conclude(draft, snapshot, { ...situation, writes, wait: gate.wait, removal: removals.message });

  const checkTimes = scheduleChecks(checks, strategy, record, nowMs);
  // When checks fall due, a result from this very instant may do, and then no run would call for the next pass.
  const again = awaitsCopies || (record.bookkeeping.checksDueAt && !snapshot.record?.bookkeeping.checksDueAt);
  const timers = [removals.wakeAtMs, gate.opensAtMs, trouble.haltsAtMs, checkTimes.nextAtMs];
  return {
    record,
    events: draft.events,
    writes,
    restoring,
    validUntilMs: restoring ? Infinity : gate.validUntilMs,
    earliestStampMs: latestAccountedMs(record.bookkeeping) + 1,
    removals: removals.clusters,
    checkRuns: checkTimes.runs,
    board,
    wakeAtMs: again ? nowMs : nextWakeMs(snapshot, situation, timers, nowMs),
  };
}

/** The record is stored before the writes are made, and describes them as made. */
function showAsReleased({ clusters }: Situation, turns: Turns): void {
  for (const standing of clusters) {
    if (standing.status === 'ToApply' && (!standing.held || turns.has(standing)))
      standing.status = 'Progressing';
  }
}

function nextWakeMs(
  { quietUntilMs, blockers }: Snapshot,
  { clusters }: Situation,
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
