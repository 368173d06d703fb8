import { findBreach, type Board, type Breach, type WaveStanding } from './board.js';
import type { WaveCheck } from './checks.js';
import type { Draft } from './draft.js';
import { describeBreach, describeFailedCheck, type Headline } from './messages.js';
import { rollBack } from './orders.js';
import type { Snapshot } from './snapshot.js';
import { isFailing } from './standing.js';
import { msOf } from './words.js';

export interface Trouble {
  headline: Headline | undefined;
  /** Nobody may be released. */
  stops: boolean;
  waves: Set<WaveStanding>;
  /** When a failing check will halt the rollout. */
  haltsAtMs: number;
}

/** Finds failures beyond the budget, and halts if they are past their deadline. */
export function judge(draft: Draft, snapshot: Snapshot, board: Board, checks: readonly WaveCheck[]): Trouble {
  const { record, nowMs } = draft;
  const { strategy } = snapshot;
  const { newcomersOnly = false } = record.bookkeeping;
  const breach = findBreach(board, strategy, newcomersOnly);
  const failedChecks = checks.filter(({ result }) => result?.result === 'Failed');
  const waves = new Set([...failedChecks.map(({ wave }) => wave), ...wavesOf(breach, board)]);
  const troubleSinceMs = Math.min(
    ...failedChecks.map(({ result }) => msOf(result?.troubleSince) ?? Infinity),
  );
  const haltsAtMs = strategy.movesOn ? Infinity : troubleSinceMs + strategy.deadlineMs;

  const headline = headlineOf(breach, failedChecks[0], board);
  // Half-written decisions shrink waves, and with them the budgets.
  const settled = !snapshot.blockers.some(({ reason }) => reason === 'WaitingForPlacement');
  if (headline && !record.halt && settled && (breach?.halts || nowMs >= haltsAtMs)) {
    const culprits = breach?.halts ? breach.clusters : [...waves].flatMap(({ clusters }) => clusters);
    draft.halt(
      headline.message,
      culprits.flatMap(({ released, overdue, target }) => (released || overdue ? target.name : [])),
    );
    if (strategy.rollsBack && !newcomersOnly) rollBack(draft);
  }
  // All with no deadline is OCM's behaviour, where one broken cluster keeps a policy from no other.
  const carriesOn = strategy.type === 'All' && strategy.deadlineMs === Infinity;
  return { headline, stops: headline !== undefined && !carriesOn, waves, haltsAtMs };
}

function wavesOf(breach: Breach | undefined, { waves }: Board): WaveStanding[] {
  if (!breach) return [];
  return breach.wave ? [breach.wave] : waves.filter(({ clusters }) => clusters.some(isFailing));
}

function headlineOf(
  breach: Breach | undefined,
  failedCheck: WaveCheck | undefined,
  board: Board,
): Headline | undefined {
  if (breach && (breach.halts || !failedCheck))
    return { reason: 'TooManyFailures', message: describeBreach(breach, board) };
  return failedCheck && { reason: 'CheckFailed', message: describeFailedCheck(failedCheck, board) };
}
