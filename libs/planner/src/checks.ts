import type { CheckResult, RolloutRecord } from '#api';
import type { WaveProgress } from './fleet-progress.js';
import type { Check, Strategy } from './strategy.js';
import { covers } from './waves.js';
import { msOf, timeOf } from './words.js';

/** One check of one wave. */
export interface WaveCheck {
  check: Check;
  wave: WaveProgress;
  result: CheckResult | undefined;
  /** It has passed without a break for a whole soak. */
  satisfied: boolean;
}

export interface CheckRun {
  check: Check;
  wave: string;
}

/** Waves in which every cluster finished an earlier round, or is ignored, have nothing new to measure. */
export function waveChecks(
  waves: readonly WaveProgress[],
  strategy: Strategy,
  record: RolloutRecord,
): WaveCheck[] {
  if (strategy.checks.length === 0) return [];
  const results = new Map(record.checks?.map((result) => [`${result.name} ${result.wave}`, result]));
  return waves
    .filter((wave) =>
      wave.clusters.some(({ released, finished, cluster }) => released && !finished && !cluster.ignored),
    )
    .flatMap((wave) =>
      strategy.checks
        .filter(({ groups }) => covers(groups, wave))
        .map((check) => {
          const latest = results.get(`${check.name} ${wave.name}`);
          const stored =
            (latest?.definition ?? check.definition) === check.definition
              ? latest && { ...latest, definition: check.definition }
              : undefined;
          const satisfied = stored?.result === 'Passed' && Date.parse(stored.at) >= soakEndMs(stored, wave);
          return {
            check,
            wave,
            satisfied,
            result: satisfied ? { ...stored, troubleSince: undefined } : stored,
          };
        }),
    );
}

function soakEndMs({ passingSince }: CheckResult, { pacing }: WaveProgress): number {
  return (msOf(passingSince) ?? Infinity) + pacing.soakMs;
}

/** Whether the check has a pass from after the moment at which the next wave became due. */
export function isFresh({ result, satisfied }: WaveCheck, dueAtMs: number): boolean {
  return satisfied && (msOf(result?.at) ?? -Infinity) >= dueAtMs;
}

/** The checks to run now, and when the next of the others is due. */
export function scheduleChecks(
  checks: readonly WaveCheck[],
  { halt, finishedAt, bookkeeping }: RolloutRecord,
  nowMs: number,
): { runs: CheckRun[]; nextAtMs: number } {
  const runs: CheckRun[] = [];
  let nextAtMs = Infinity;
  for (const entry of (halt ?? finishedAt) ? [] : checks) {
    const atMs = nextRunMs(entry, msOf(bookkeeping.checksDueAt));
    if (atMs <= nowMs) runs.push({ check: entry.check, wave: entry.wave.name });
    else nextAtMs = Math.min(nextAtMs, atMs);
  }
  return { runs, nextAtMs };
}

/** Infinity if nothing hangs on it. */
function nextRunMs(entry: WaveCheck, dueAtMs: number | undefined): number {
  const { check, wave, result, satisfied } = entry;
  if (satisfied && dueAtMs !== undefined && !isFresh(entry, dueAtMs)) return dueAtMs;
  const soaking = wave.awaited.every(({ status }) => status === 'Succeeded');
  const wanted =
    (result && result.result !== 'Passed') || (soaking && (!satisfied || wave.awaited.length > 0));
  if (!wanted) return Infinity;
  if (!result) return check.initialDelayMs > 0 ? succeededAtMs(wave) + check.initialDelayMs : -Infinity;
  return Math.min(
    Date.parse(result.at) + check.intervalMs,
    satisfied || result.result !== 'Passed' ? Infinity : soakEndMs(result, wave),
  );
}

/** When the last of its clusters did. For one that has passed, a hub that restarts counts from then. */
function succeededAtMs({ clusters }: WaveProgress): number {
  let latestMs = -Infinity;
  for (const { status, soak } of clusters)
    if (soak && status === 'Succeeded')
      latestMs = Math.max(latestMs, soak.soakingSinceMs ?? soak.evidence.outcomeAtMs);
  return latestMs;
}

export interface Measurement {
  name: string;
  wave: string;
  passed: boolean;
  message: string;
  /** When the run began, so that a slow answer never passes for a later one. */
  startedAtMs: number;
}

/** The record with one more measurement in it. */
export function recordCheck(
  record: RolloutRecord,
  measurement: Measurement,
  failureLimit = 0,
): RolloutRecord {
  const { name, wave } = measurement;
  const before = record.checks?.find((result) => result.name === name && result.wave === wave);
  if (before && before.at > timeOf(measurement.startedAtMs)) return record;
  const others = (record.checks ?? []).filter((other) => other !== before);
  return { ...record, checks: [...others, resultAfter(before, measurement, failureLimit)] };
}

/** The limit is for a whole soak and not for failures in a row, or a check that fails every other run would pass. */
function resultAfter(
  before: CheckResult | undefined,
  measurement: Measurement,
  failureLimit: number,
): CheckResult {
  const { name, wave, passed, message } = measurement;
  const at = timeOf(measurement.startedAtMs);
  const run = { name, wave, at, message };
  if (passed) return { ...before, ...run, result: 'Passed', passingSince: before?.passingSince ?? at };
  const failures = (before?.failures ?? 0) + 1;
  if (before?.result !== 'Failed' && failures <= failureLimit)
    return { ...before, ...run, result: 'Retrying', failures };
  return {
    ...run,
    definition: before?.definition,
    result: 'Failed',
    troubleSince: before?.troubleSince ?? at,
  };
}
