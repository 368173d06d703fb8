import type { Bookkeeping } from '#api';
import { isRowVersion } from '#protocol';
import type { Evidence } from './evidence.js';
import { rowReader, storeRows, type ProgressRow } from './progress-rows.js';
import type { FleetCluster, ReplicaOutcome } from './snapshot.js';

/** How far a cluster has come with a release that no finished rollout accounts for. */
export interface Soak {
  cluster: string;
  evidence: Evidence;
  passed: boolean;
  soakingSinceMs: number | undefined;
  regressedAtMs: number | undefined;
}

export type SoakTracker = (cluster: FleetCluster, evidence: Evidence, wave: WaveSoak) => Soak;

/** The name is absent for a cluster that is in no wave. */
interface WaveSoak {
  name?: string;
  soakMs: number;
}

/**
 * Times soaks and finds regressions, across restarts. A row counts only while the cluster is known to have
 * succeeded without a break since it was written. Anything else is timed from when this hub saw it. So a break
 * that happened while no hub was watching starts the soak over, and nothing can shorten it.
 */
export function soakTracker(bookkeeping: Bookkeeping, nowMs: number): SoakTracker {
  const rowOf = rowReader(bookkeeping);
  const recorded = new Map(Object.entries(bookkeeping.soaks ?? {}));
  // A pass does not count toward a soak that has been made longer since.
  const passesHold = ({ name = '', soakMs }: WaveSoak): boolean =>
    (recorded.get(name) ?? bookkeeping.soakMs ?? 0) >= soakMs;
  return (cluster, evidence, wave) => {
    const { soakMs } = wave;
    const row = rowOf(cluster.name, evidence);
    const { outcome, outcomeAtMs } = evidence;
    const succeeded = outcome === 'Succeeded';
    const unbroken = succeeded && row !== undefined && isUnbroken(row, evidence);
    const hadPassed = row?.[2] === 1;
    const sinceMs = Math.min(outcomeAtMs, (unbroken && row[3]) || Infinity);
    // A soak also needs a sign of life after its end, or a change that cut the cluster off would pass.
    const soaked = soakMs === 0 || Math.min(nowMs, provenAtMs(cluster)) >= sinceMs + soakMs;
    const passed = succeeded && (soaked || (unbroken && hadPassed && passesHold(wave)));
    const regressedAtMs = regressionOf(cluster, row, hasRegressed(outcome, unbroken) && outcomeAtMs, nowMs);
    return {
      cluster: cluster.name,
      evidence,
      passed,
      soakingSinceMs: succeeded && !passed ? sinceMs : undefined,
      regressedAtMs: passed ? undefined : regressedAtMs,
    };
  };
}

/** The Lease of a cluster with OCM's agent is the klusterlet's, so only an answer to a new token counts there. */
function provenAtMs({ slots, renewedAtMs = -Infinity }: FleetCluster): number {
  if (!slots.some(({ agent }) => agent === 'OCM')) return renewedAtMs;
  return Math.min(...slots.map(({ replica }) => replica?.confirmedAtMs ?? -Infinity));
}

/** By the agent's own count, or else because the replica has not changed but under this hub's eyes. */
function isUnbroken(row: ProgressRow, { breaks, outcomeVersion }: Evidence): boolean {
  return row[5] === breaks || outcomeVersion <= row[6];
}

/** When the cluster's deadline began again. One that is asked for its health only now gets time to answer. */
function regressionOf(
  { slots }: FleetCluster,
  row: ProgressRow | undefined,
  brokeAtMs: number | false,
  nowMs: number,
): number | undefined {
  const recordedMs = row?.[4] || undefined;
  if (slots.some(({ awaitsHealth }) => awaitsHealth)) return recordedMs ?? nowMs;
  return row?.[2] === 1 && brokeAtMs !== false ? brokeAtMs : recordedMs;
}

function hasRegressed(outcome: ReplicaOutcome, unbroken: boolean): boolean {
  return outcome !== 'Unreported' && !unbroken;
}

export type SoakBooks = Pick<Bookkeeping, 'progress' | 'cohorts' | 'seenVersion' | 'soakMs' | 'soaks'>;

/** `seenVersion` outlives the rest, so that a hub whose cache is behind does not reopen a finished rollout. */
export const NO_SOAKS: SoakBooks = {
  progress: undefined,
  cohorts: undefined,
  soakMs: undefined,
  soaks: undefined,
};

interface SoakFacts {
  soakMs: number;
  waves: readonly Required<WaveSoak>[];
  watchedVersion: number;
  /** Clusters in flight that have lost their replicas. Each keeps a row, with a stamp that no release has. */
  lost: readonly string[];
}

export function storeSoaks(
  soaks: readonly Soak[],
  before: Bookkeeping,
  { soakMs, waves, watchedVersion, lost }: SoakFacts,
): SoakBooks {
  const apart = waves.filter((wave) => wave.soakMs !== soakMs);
  const hasSoak = soakMs > 0 || apart.length > 0;
  let seen = Number(before.seenVersion ?? -1);
  const rows = soaks.map(
    ({ cluster, evidence, passed, soakingSinceMs = 0, regressedAtMs = 0 }): ProgressRow => {
      const { stampMs, outcome, outcomeVersion, version, breaks } = evidence;
      const timed = hasSoak && outcome === 'Succeeded';
      const counted = timed && !Number.isNaN(breaks);
      if (!isRowVersion(version)) seen = Math.max(seen, timed ? version : Math.min(outcomeVersion, version));
      const witness = [counted ? breaks : -1, timed && !counted ? version : 0] as const;
      return [cluster, stampMs, passed ? 1 : 0, soakingSinceMs, regressedAtMs, ...witness];
    },
  );
  return {
    ...NO_SOAKS,
    progress: storeRows(
      [...lost.map((cluster): ProgressRow => [cluster, 0, 0, 0, 0, -1, 0]), ...rows],
      before,
    ),
    seenVersion: seen < 0 ? undefined : String(Math.min(seen, watchedVersion)),
    soakMs: (rows.length > 0 && soakMs) || undefined,
    soaks:
      rows.length > 0 && apart.length > 0
        ? Object.fromEntries(apart.map((wave) => [wave.name, wave.soakMs]))
        : undefined,
  };
}
