import { findBlockers, strandedClusters, waitingMode } from './blockers.js';
import { layOut, placedClusters, type Board } from './board.js';
import { waveChecks, type WaveCheck } from './checks.js';
import type { Draft } from './draft.js';
import { Ledger } from './ledger.js';
import { isRolledBack } from './orders.js';
import { Past } from './slots.js';
import type { Blocker, Snapshot } from './snapshot.js';
import type { Standing } from './standing.js';
import type { WaitingMode } from './strategy.js';
import { judge, type Trouble } from './trouble.js';
import { listOf } from './words.js';

/** What a pass finds, before it decides whose turn it is. */
export interface Situation {
  past: Past;
  ledger: Ledger;
  board: Board;
  /** Those that count, in wave order. */
  clusters: readonly Standing[];
  /** Those that wait for their turn. */
  waiting: readonly Standing[];
  waitingClusters: WaitingMode;
  /** Clusters are held by a strategy, or by the loss of one. */
  staged: boolean;
  /** The board shows the copies of the last Succeeded rollout. */
  restoring: boolean;
  blockers: readonly Blocker[];
  checks: readonly WaveCheck[];
  trouble: Trouble;
}

/** Takes stock of every cluster. On the way it reopens the rollout for newcomers, or halts it. */
export function survey(draft: Draft, snapshot: Snapshot): Situation {
  const { record, nowMs } = draft;
  const { strategy } = snapshot;
  const restored = isRolledBack(record) ? snapshot.restored : undefined;
  const past = new Past(snapshot.recordUID, record.lastSucceeded);
  const ledger = new Ledger(record.bookkeeping, strategy.soakMs, nowMs);
  const judgedAtMs = nowMs < snapshot.quietUntilMs && !record.halt ? -Infinity : nowMs;
  const board = layOut(restored ?? snapshot.fleet, { strategy, record, past, ledger, judgedAtMs });
  const clusters = placedClusters(board);
  reopenForNewcomers(draft, board, clusters);

  const waiting = clusters.filter(({ held }) => held);
  const stranded = strandedClusters(snapshot, waiting);
  const checks = record.finishedAt || restored ? [] : waveChecks(board.waves, strategy, record);
  return {
    past,
    ledger,
    board,
    clusters,
    waiting,
    waitingClusters: waitingMode(snapshot, stranded.length > 0),
    staged: strategy.type !== 'All' || stranded.length > 0,
    restoring: restored !== undefined,
    blockers: findBlockers(snapshot, board, stranded),
    checks,
    trouble: judge(draft, snapshot, board, checks),
  };
}

function reopenForNewcomers(draft: Draft, board: Board, clusters: readonly Standing[]): void {
  const newcomers = draft.record.finishedAt
    ? clusters.filter(({ finished, target }) => !finished && !target.refusal)
    : [];
  if (newcomers.length === 0) return;
  draft.reopen(`Reopened for ${listOf(newcomers.map(({ target }) => target.name))}`);
  for (const wave of board.waves) wave.previous = undefined;
}
