import { ROLLOUT_LIMITS, type RolloutRecord } from '#api';
import type { Assessment } from './assessment.js';
import { storeDepartures } from './departure-times.js';
import type { Turns } from './gate.js';
import { somewhere } from './pacing.js';
import { storeRefusals } from './refusals.js';
import type { Snapshot } from './snapshot.js';
import { NO_SOAKS, storeSoaks, type Soak } from './soaks.js';
import { booked } from './timeline.js';
import { msOf, timeOf } from './words.js';

/** Notes on the record all that the next pass, on any hub, could not work out from the replicas. */
export function keepBooks(
  { strategy, watchedVersion, departures }: Snapshot,
  assessment: Assessment,
  { turns, checksDue }: { turns: Turns; checksDue: boolean },
  nowMs: number,
): RolloutRecord {
  const { record, fleet, clusters, holds, checks } = assessment;
  const { bookkeeping } = record;
  const waves = fleet.waves.map(({ name, pacing }) => ({ name, soakMs: pacing.soakMs }));
  const limited =
    fleet.bypassedStage !== undefined || fleet.waves.some(({ pacing }) => pacing.maxConcurrency);
  // Plain All has no gate, soak or deadline that a row could bear on.
  const timed =
    holds.staged ||
    somewhere(strategy, ({ soakMs, deadlineMs = Infinity }) => soakMs || deadlineMs !== Infinity);
  const results = checks.length > 0 ? checks.flatMap(({ result }) => result ?? []) : record.checks;
  const lost = clusters.filter((each) => each.lost).map(({ cluster }) => cluster.name);
  const retrying = clusters.some(({ retrying, refusal }) => retrying || refusal);
  return booked(
    { ...record, checks: results },
    {
      ...(timed
        ? storeSoaks(soaksOf(assessment), bookkeeping, {
            soakMs: strategy.soakMs,
            waves,
            watchedVersion,
            lost,
          })
        : { ...NO_SOAKS, seenVersion: undefined }),
      refusals: storeRefusals(clusters),
      departures: storeDepartures(departures, bookkeeping, nowMs),
      hasHad: holds.hasHad,
      holding: holds.hasHad === 'Waves' ? holds.waitingClusters : undefined,
      recovering: holds.recovering || undefined,
      required: holds.required,
      limited: limited || undefined,
      releasing: limited ? slotsTaken(turns) : undefined,
      retryingSince: retrying ? bookkeeping.retryingSince : undefined,
      checksDueAt: checksDue ? (bookkeeping.checksDueAt ?? timeOf(nowMs)) : undefined,
    },
  );
}

function soaksOf({ clusters, fleet }: Assessment): Soak[] {
  const soaks: Soak[] = [];
  for (const part of [clusters, fleet.skipped, fleet.absent])
    for (const { soak } of part) if (soak) soaks.push(soak);
  return soaks;
}

/** A new stamp must be later than any that the record accounts for, or it could be taken for one of those. */
export function earliestStampMs(assessment: Assessment): number {
  const retryMs = msOf(assessment.record.bookkeeping.retryingSince) ?? 0;
  return (
    soaksOf(assessment).reduce((latest, { evidence }) => Math.max(latest, evidence.stampMs), retryMs) + 1
  );
}

function slotsTaken(turns: Turns): string[] | undefined {
  const names = [...turns].flatMap(([cluster, { revert }]) => (revert ? [] : cluster));
  return names.length > 0 ? names.slice(0, ROLLOUT_LIMITS.releasesAtOnce) : undefined;
}
