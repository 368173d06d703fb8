import type { Bookkeeping, RolloutEvent, RolloutRecord } from '#api';
import { findBlockers, holdingAfter, strandedClusters, waitingMode } from './blockers.js';
import { layOut, placedClusters, type Board } from './board.js';
import { nextRunMs, waveChecks, type CheckRun } from './checks.js';
import { conclude, type Situation } from './conclusion.js';
import { Draft } from './draft.js';
import { Gate, type Turn } from './gate.js';
import { BLANK_LEDGER, Ledger, needsLedger } from './ledger.js';
import { isRolledBack, takeOrders } from './orders.js';
import { planRemovals } from './removals.js';
import { Past } from './slots.js';
import type { Snapshot } from './snapshot.js';
import type { Standing } from './standing.js';
import { judge } from './trouble.js';
import { recordWaves } from './wave-status.js';
import { listOf, msOf, timeOf } from './words.js';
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
  const { strategy } = snapshot;
  const draft = new Draft(snapshot, nowMs);
  const { record } = draft;
  takeOrders(draft, snapshot.orders);

  const restored = isRolledBack(record) ? snapshot.restored : undefined;
  const past = new Past(snapshot.recordUID, record.lastSucceeded);
  const ledger = new Ledger(record.bookkeeping, strategy.soakMs, nowMs);
  const judgedAtMs = nowMs < snapshot.quietUntilMs && !record.halt ? -Infinity : nowMs;
  const board = layOut(restored ?? snapshot.fleet, { strategy, record, past, ledger, judgedAtMs });
  const clusters = placedClusters(board);
  reopenForNewcomers(draft, board, clusters);

  const waiting = clusters.filter(({ held }) => held);
  const stranded = strandedClusters(snapshot, waiting);
  const blockers = findBlockers(snapshot, board, stranded);
  const checks = record.finishedAt || restored ? [] : waveChecks(board.waves, strategy, record);
  const trouble = judge(draft, snapshot, board, checks);

  const gate = new Gate(board, { strategy, record, past, checks, nowMs });
  const stopped = Boolean(record.halt) || trouble.stops || blockers.length > 0 || snapshot.orders.paused;
  const turns = stopped ? new Map<Standing, Turn>() : gate.turns;
  // A rollback that begins in this pass waits for the next, which has the stored copies.
  const awaitsCopies = isRolledBack(record) && !restored;
  const staged = strategy.type !== 'All' || stranded.length > 0;
  const waitingClusters = waitingMode(snapshot, stranded.length > 0);
  const writes = awaitsCopies
    ? []
    : planWrites(board, turns, {
        record,
        past,
        waitingClusters,
        staged,
        undecided: blockers.some(({ momentary }) => momentary),
        rollingBack: restored !== undefined,
      });
  for (const standing of clusters) {
    if (standing.status === 'ToApply' && (!standing.held || turns.has(standing)))
      standing.status = 'Progressing';
  }

  const { bookkeeping } = record;
  Object.assign(bookkeeping, {
    ...(needsLedger(strategy) ? ledger.close(snapshot.watchedVersion) : BLANK_LEDGER),
    holding: holdingAfter(snapshot, waiting.length > 0, staged && waitingClusters),
    releasing: strategy.type === 'Progressive' ? slotsTaken(turns) : undefined,
  });
  if (!clusters.some(({ retrying, target }) => retrying || target.refusal))
    bookkeeping.retryingSince = undefined;
  if (!stopped && gate.wait?.for === 'FreshChecks') bookkeeping.checksDueAt ??= timeOf(nowMs);
  else bookkeeping.checksDueAt = undefined;
  if (checks.length > 0) record.checks = checks.flatMap(({ result }) => result ?? []);

  recordWaves(draft, board, { strategy, checks, turns, failed: trouble.waves });
  const removals = planRemovals(draft, snapshot.departures, snapshot.orders);
  const situation: Situation = { board, clusters, waiting, blockers, checks, past, writes, wait: gate.wait };
  conclude(draft, snapshot, { ...situation, trouble: trouble.headline, removal: removals.message });

  const runs = (record.halt ?? record.finishedAt) ? [] : checks;
  const runAtMs = runs.map((entry) => nextRunMs(entry, strategy, msOf(bookkeeping.checksDueAt)));
  const timers = [removals.wakeAtMs, gate.opensAtMs, trouble.haltsAtMs, snapshot.quietUntilMs, ...runAtMs];
  timers.push(...snapshot.blockers.map(({ untilMs = Infinity }) => untilMs));
  return {
    record,
    events: draft.events,
    writes,
    restoring: restored !== undefined,
    validUntilMs: restored ? Infinity : gate.validUntilMs,
    earliestStampMs: latestAccountedMs(bookkeeping) + 1,
    removals: removals.clusters,
    checkRuns: runs.flatMap(({ check, wave }, at) =>
      (runAtMs[at] ?? 0) <= nowMs ? { check, wave: wave.name } : [],
    ),
    board,
    wakeAtMs: awaitsCopies ? nowMs : nextWakeMs(clusters, timers, nowMs),
  };
}

function latestAccountedMs({ cohorts = [], retryingSince }: Bookkeeping): number {
  return Math.max(msOf(retryingSince) ?? 0, ...cohorts.map(({ releasedBy }) => Date.parse(releasedBy)));
}

function slotsTaken(turns: ReadonlyMap<Standing, Turn>): string[] | undefined {
  const names = [...turns].flatMap(([{ target }, { revert }]) => (revert ? [] : target.name));
  return names.length > 0 ? names : undefined;
}

function reopenForNewcomers(draft: Draft, board: Board, clusters: readonly Standing[]): void {
  const newcomers = draft.record.finishedAt ? clusters.filter(({ finished }) => !finished) : [];
  if (newcomers.length === 0) return;
  draft.reopen(`Reopened for ${listOf(newcomers.map(({ target }) => target.name))}`);
  for (const wave of board.waves) wave.previous = undefined;
}

function nextWakeMs(clusters: readonly Standing[], timers: readonly number[], nowMs: number): number {
  let firstMs = Infinity;
  const consider = (ms = Infinity): void => {
    if (ms > nowMs && ms < firstMs) firstMs = ms;
  };
  for (const ms of timers) consider(ms);
  for (const { deadlineAtMs, soakEndsAtMs } of clusters) {
    consider(deadlineAtMs);
    consider(soakEndsAtMs);
  }
  return firstMs;
}
