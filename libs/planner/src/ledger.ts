import { ROLLOUT_LIMITS, type Bookkeeping, type Cohort } from '#api';
import type { Outcome, Target } from './snapshot.js';
import type { Strategy } from './strategy.js';
import { msOf, timeOf } from './words.js';

/** What the replicas of one cluster say together. */
export interface Evidence {
  /** The wave of its latest release. */
  cohort: string;
  stampMs: number;
  outcome: Outcome;
  outcomeAtMs: number;
  outcomeVersion: number;
  version: number;
}

export interface Progress extends Evidence {
  cluster: string;
  passed: boolean;
  soakingSinceMs?: number;
  regressedAtMs?: number;
}

interface Entry {
  soakingSinceMs?: number;
  regressedAtMs?: number;
}

interface Page {
  releasedByMs: number;
  open: Map<string, Entry>;
  crowd?: Entry;
}

interface Recollection {
  hadPassed: boolean;
  /** Its outcome has not changed since the ledger was written. */
  vouched: boolean;
  entry: Entry;
}

const BLANK_ENTRY: Entry = {};

/** `seenVersion` outlives the rest, so that a hub whose cache is behind does not reopen a finished rollout. */
export const BLANK_LEDGER = { cohorts: undefined, soakMs: undefined };

/** Plain All has no gate, soak or deadline that a ledger could bear on. */
export function needsLedger({ type, soakMs, deadlineMs }: Strategy): boolean {
  return type !== 'All' || soakMs > 0 || deadlineMs !== Infinity;
}

/**
 * Remembers soaks and regressions across restarts, in space that does not grow with the fleet.
 *
 * It names only the clusters that have not passed, and vouches for the rest up to a resourceVersion: a replica
 * whose outcome is no newer than that has not changed since. Anything newer is timed from when this hub saw it.
 * So a break that happened while no hub was watching starts the soak over, and nothing can shorten it.
 */
export class Ledger {
  readonly #pages: Map<string, Page>;
  readonly #seenVersion: number;
  /** A pass does not count toward a soak that has been made longer since. */
  readonly #passesHold: boolean;
  readonly #progress: Progress[] = [];

  constructor(
    { cohorts = [], seenVersion, soakMs: soakedMs = 0 }: Bookkeeping,
    private readonly soakMs: number,
    private readonly nowMs: number,
  ) {
    this.#seenVersion = Number(seenVersion ?? -1);
    this.#passesHold = soakedMs >= soakMs;
    this.#pages = new Map(cohorts.map((cohort) => [cohort.wave, readPage(cohort)]));
  }

  /** Every cluster with an unfinished release must be tracked in every pass, or it would count as passed. */
  track(target: Target, evidence: Evidence): Progress {
    const { hadPassed, vouched, entry } = this.#recall(target.name, evidence);
    const succeeded = evidence.outcome === 'Succeeded';
    const soakingSinceMs = Math.min(
      evidence.outcomeAtMs,
      (vouched ? entry.soakingSinceMs : undefined) ?? Infinity,
    );
    const passed =
      succeeded && ((vouched && hadPassed && this.#passesHold) || this.#hasSoaked(target, soakingSinceMs));
    const regressed = hadPassed && evidence.outcome !== 'Unreported' && !(succeeded && vouched);
    const regressedAtMs = regressed ? evidence.outcomeAtMs : entry.regressedAtMs;
    const progress: Progress = {
      cohort: evidence.cohort,
      stampMs: evidence.stampMs,
      outcome: evidence.outcome,
      outcomeAtMs: evidence.outcomeAtMs,
      outcomeVersion: evidence.outcomeVersion,
      version: evidence.version,
      cluster: target.name,
      passed,
      soakingSinceMs: succeeded && !passed ? soakingSinceMs : undefined,
      regressedAtMs: passed ? undefined : regressedAtMs,
    };
    this.#progress.push(progress);
    return progress;
  }

  #recall(cluster: string, { cohort, stampMs, outcomeVersion }: Evidence): Recollection {
    const page = this.#pages.get(cohort);
    if (!page || stampMs > page.releasedByMs) return { hadPassed: false, vouched: false, entry: BLANK_ENTRY };
    const entry = page.open.get(cluster) ?? page.crowd;
    return { hadPassed: !entry, vouched: outcomeVersion <= this.#seenVersion, entry: entry ?? BLANK_ENTRY };
  }

  /** A soak also needs a sign of life after its end, or a change that cut the cluster off would pass. */
  #hasSoaked({ renewedAtMs = -Infinity }: Target, sinceMs: number): boolean {
    return this.soakMs === 0 || Math.min(this.nowMs, renewedAtMs) >= sinceMs + this.soakMs;
  }

  close(watchedVersion: number): Pick<Bookkeeping, 'cohorts' | 'seenVersion' | 'soakMs'> {
    const cohorts = new Map<string, { releasedByMs: number; open: Progress[] }>();
    let seenVersion = this.#seenVersion;
    for (const progress of this.#progress) {
      let cohort = cohorts.get(progress.cohort);
      if (!cohort) cohorts.set(progress.cohort, (cohort = { releasedByMs: 0, open: [] }));
      cohort.releasedByMs = Math.max(cohort.releasedByMs, progress.stampMs);
      if (!progress.passed) cohort.open.push(progress);
      // A soak must outlast a rewrite that breaks nothing, so it is vouched for up to the replica's own version.
      const soaks = this.soakMs > 0 && progress.outcome === 'Succeeded';
      seenVersion = Math.max(
        seenVersion,
        soaks ? progress.version : Math.min(progress.outcomeVersion, progress.version),
      );
    }
    let room: number = ROLLOUT_LIMITS.trackedClusters;
    const written = [...cohorts].map(([wave, { releasedByMs, open }]): Cohort => {
      const cohort = { wave, releasedBy: timeOf(releasedByMs) };
      if (open.length === 0) return cohort;
      if (open.length > room) return { ...cohort, crowd: writeEntry(merge(open)) };
      room -= open.length;
      return {
        ...cohort,
        open: open.map((progress) => ({ cluster: progress.cluster, ...writeEntry(progress) })),
      };
    });
    const seen = { seenVersion: seenVersion < 0 ? undefined : String(Math.min(seenVersion, watchedVersion)) };
    if (written.length === 0) return { ...BLANK_LEDGER, ...seen };
    return { cohorts: written, ...seen, soakMs: this.soakMs || undefined };
  }
}

/** Errs on the safe side for each of them: the latest soak start, and the earliest deadline. */
function merge(entries: readonly Entry[]): Entry {
  let soakingSinceMs = -Infinity;
  let regressedAtMs = Infinity;
  for (const entry of entries) {
    soakingSinceMs = Math.max(soakingSinceMs, entry.soakingSinceMs ?? -Infinity);
    regressedAtMs = Math.min(regressedAtMs, entry.regressedAtMs ?? -Infinity);
  }
  const finite = (ms: number): number | undefined => (Number.isFinite(ms) ? ms : undefined);
  return { soakingSinceMs: finite(soakingSinceMs), regressedAtMs: finite(regressedAtMs) };
}

type StoredEntry = NonNullable<Cohort['crowd']>;

function readPage({ releasedBy, open = [], crowd }: Cohort): Page {
  return {
    releasedByMs: Date.parse(releasedBy),
    open: new Map(open.map((entry) => [entry.cluster, readEntry(entry)])),
    crowd: crowd && readEntry(crowd),
  };
}

function readEntry({ soakingSince, regressedAt }: StoredEntry): Entry {
  return { soakingSinceMs: msOf(soakingSince), regressedAtMs: msOf(regressedAt) };
}

function writeEntry({ soakingSinceMs, regressedAtMs }: Entry): StoredEntry {
  return { soakingSince: timeOf(soakingSinceMs), regressedAt: timeOf(regressedAtMs) };
}
