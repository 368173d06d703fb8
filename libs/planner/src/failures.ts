import type { RolloutRecord } from '#api';
import { areWavesInDoubt } from './blockers.js';
import { findBreach, type Breach } from './budgets.js';
import type { WaveCheck } from './checks.js';
import { isFailing } from './cluster-progress.js';
import type { FleetProgress, WaveProgress } from './fleet-progress.js';
import { describeBreach, describeFailedCheck, type Headline } from './messages.js';
import { rollBack } from './orders.js';
import type { Snapshot } from './snapshot.js';
import { halted } from './timeline.js';
import { msOf } from './words.js';

export interface FailureVerdict {
  headline: Headline | undefined;
  /** Nobody may be released. */
  stops: boolean;
  /** The names of the waves that have failed. */
  waves: ReadonlySet<string>;
  /** Set when the failures are past their deadline: the clusters to blame. */
  halts: string[] | undefined;
  /** When a failing check will halt the rollout. */
  haltsAtMs: number;
}

/** Finds the failures that are beyond the budget. */
export function judgeFailures(
  { strategy, blockers }: Snapshot,
  record: RolloutRecord,
  { fleet, checks }: { fleet: FleetProgress; checks: readonly WaveCheck[] },
  nowMs: number,
): FailureVerdict {
  const breach = findBreach(fleet, strategy, record.bookkeeping.newcomersOnly ?? false);
  const failedChecks = checks.filter(({ result }) => result?.result === 'Failed');
  const waves = new Set([...failedChecks.map(({ wave }) => wave), ...wavesOf(breach, fleet)]);
  const checksHaltAtMs = Math.min(
    ...failedChecks
      .filter(({ wave }) => wave.clusters.some(({ enforces }) => enforces))
      .map(({ result, wave }) => (msOf(result?.troubleSince) ?? Infinity) + wave.pacing.deadlineMs),
  );
  const haltsAtMs = strategy.movesOn ? Infinity : checksHaltAtMs;
  const headline = headlineOf(breach, failedChecks[0], fleet);
  // Half-written decisions shrink waves, and with them the budgets.
  const settled = !areWavesInDoubt(blockers);
  const culprits = breach?.halts ? breach.clusters : [...waves].flatMap(({ clusters }) => clusters);
  // All with no deadline is OCM's behaviour, where one broken cluster keeps a policy from no other.
  const carriesOn =
    strategy.type === 'All' && fleet.waves.every(({ pacing }) => pacing.deadlineMs === Infinity);
  return {
    headline,
    stops: headline !== undefined && !carriesOn,
    waves: new Set([...waves].map(({ name }) => name)),
    halts:
      settled && (breach?.halts || nowMs >= haltsAtMs)
        ? culprits.flatMap(({ released, overdue, cluster }) => (released || overdue ? cluster.name : []))
        : undefined,
    haltsAtMs,
  };
}

/** Halts a rollout whose failures are past their deadline, and rolls it back if the strategy says so. */
export function haltIfDue(
  record: RolloutRecord,
  { halts, headline }: FailureVerdict,
  { strategy }: Snapshot,
  nowMs: number,
): RolloutRecord {
  if (!halts || !headline || record.halt) return record;
  const stopped = halted(record, nowMs, headline.message, halts);
  const { newcomersOnly, returners } = record.bookkeeping;
  return strategy.rollsBack && (!newcomersOnly || returners) ? rollBack(stopped, nowMs) : stopped;
}

function wavesOf(breach: Breach | undefined, { waves }: FleetProgress): WaveProgress[] {
  if (!breach) return [];
  return breach.wave ? [breach.wave] : waves.filter(({ clusters }) => clusters.some(isFailing));
}

function headlineOf(
  breach: Breach | undefined,
  failedCheck: WaveCheck | undefined,
  fleet: FleetProgress,
): Headline | undefined {
  if (breach && (breach.halts || !failedCheck))
    return { reason: 'TooManyFailures', message: describeBreach(breach, fleet) };
  return failedCheck && { reason: 'CheckFailed', message: describeFailedCheck(failedCheck, fleet) };
}
