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

export const BLANK_LEDGER = { cohorts: undefined, seenVersion: undefined, soakMs: undefined };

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
    const page = this.#pages.get(evidence.cohort);
    const known = page !== undefined && evidence.stampMs <= page.releasedByMs;
    const entry = known ? (page.open.get(target.name) ?? page.crowd) : undefined;
    const hadPassed = known && entry === undefined;
    const succeeded = evidence.outcome === 'Succeeded';
    const vouched = known && evidence.outcomeVersion <= this.#seenVersion;

    let passed = succeeded && (this.soakMs === 0 || (vouched && hadPassed && this.#passesHold));
    let soakingSinceMs: number | undefined;
    if (succeeded && !passed) {
      soakingSinceMs = Math.min(
        evidence.outcomeAtMs,
        (vouched ? entry?.soakingSinceMs : undefined) ?? Infinity,
      );
      const endMs = soakingSinceMs + this.soakMs;
      passed = this.nowMs >= endMs && (target.renewedAtMs ?? -Infinity) >= endMs;
    }
    const regressed = hadPassed && evidence.outcome !== 'Unreported' && !(succeeded && vouched);
    const progress: Progress = {
      cohort: evidence.cohort,
      stampMs: evidence.stampMs,
      outcome: evidence.outcome,
      outcomeAtMs: evidence.outcomeAtMs,
      outcomeVersion: evidence.outcomeVersion,
      version: evidence.version,
      cluster: target.name,
      passed,
      soakingSinceMs: passed ? undefined : soakingSinceMs,
      regressedAtMs: passed ? undefined : regressed ? evidence.outcomeAtMs : entry?.regressedAtMs,
    };
    this.#progress.push(progress);
    return progress;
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
    if (written.length === 0) return BLANK_LEDGER;
    return {
      cohorts: written,
      seenVersion: String(Math.min(seenVersion, watchedVersion)),
      soakMs: this.soakMs || undefined,
    };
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
