import { ROLLOUT_LIMITS, type Bookkeeping } from '#api';
import type { Evidence } from './evidence.js';
import { packRows, unpackRows } from './rows.js';
import { msOf } from './words.js';

/** What the record holds of one cluster in flight. A time is 0 where there is none. The order is stored. */
export type ProgressRow = readonly [
  cluster: string,
  /** The row says nothing about any other release. */
  stampMs: number,
  passed: 0 | 1,
  soakingSinceMs: number,
  /** When it regressed after passing. Its deadline runs from here. */
  regressedAtMs: number,
  /** The agent's count of breaks while it was last seen to succeed, or -1. */
  breaks: number,
  /** Where the agent counts none: the replica's resourceVersion at that time. */
  version: number,
];

const PAGE_ROWS = 1000;

/** Most passes change few pages, so the rows of each are kept for as long as its record is. */
const unpacked = new WeakMap<readonly string[], ProgressRow[][]>();

function pagesOf({ progress }: Bookkeeping): ProgressRow[][] {
  if (!progress) return [];
  const pages = unpacked.get(progress) ?? progress.map((page) => unpackRows<ProgressRow>(page));
  unpacked.set(progress, pages);
  return pages;
}

export type RowReader = (cluster: string, evidence: Evidence) => ProgressRow | undefined;

/** Finds the row of a cluster's present release. With none, it has not passed. */
export function rowReader(bookkeeping: Bookkeeping): RowReader {
  if (bookkeeping.cohorts) return cohortReader(bookkeeping);
  const rows = new Map<string, ProgressRow>();
  for (const page of pagesOf(bookkeeping)) for (const row of page) rows.set(row[0], row);
  return (cluster, { stampMs }) => {
    const row = rows.get(cluster);
    return row?.[1] === stampMs ? row : undefined;
  };
}

/** 0.1.0 named only the clusters of a wave that had not passed, and vouched for all up to one resourceVersion. */
function cohortReader({ cohorts = [], seenVersion }: Bookkeeping): RowReader {
  const waves = new Map(cohorts.map((cohort) => [cohort.wave, cohort]));
  const open = new Map(cohorts.flatMap((cohort) => cohort.open ?? []).map((entry) => [entry.cluster, entry]));
  return (cluster, { wave, stampMs }) => {
    const cohort = waves.get(wave);
    if (!cohort || stampMs > Date.parse(cohort.releasedBy)) return undefined;
    const entry = open.get(cluster) ?? cohort.crowd;
    const times = [msOf(entry?.soakingSince) ?? 0, msOf(entry?.regressedAt) ?? 0] as const;
    return [cluster, stampMs, entry ? 0 : 1, ...times, -1, Number(seenVersion ?? -1)];
  };
}

/** Rows that do not fit are left out, which can only make a soak longer. */
export function storeRows(rows: readonly ProgressRow[], before: Bookkeeping): string[] | undefined {
  const stored = pagesOf(before);
  const packed: string[] = [];
  const pages: ProgressRow[][] = [];
  let room: number = ROLLOUT_LIMITS.progressCharacters;
  for (let index = 0; index * PAGE_ROWS < rows.length; index++) {
    const page = rows.slice(index * PAGE_ROWS, (index + 1) * PAGE_ROWS);
    const text = (isSamePage(page, stored[index]) && before.progress?.[index]) || packRows(page);
    if ((room -= text.length) < 0) break;
    packed.push(text);
    pages.push(page);
  }
  unpacked.set(packed, pages);
  return packed.length > 0 ? packed : undefined;
}

function isSamePage(page: readonly ProgressRow[], other: readonly ProgressRow[] = []): boolean {
  const isSameRow = (row: ProgressRow, index: number): boolean =>
    row.every((cell, column) => cell === other[index]?.[column]);
  return page.length === other.length && page.every(isSameRow);
}

/**
 * The clusters that the record shows as released and not passed, or as about to be released.
 *
 * @param sinceMs Leaves out those that are known to have been released before it.
 */
export function clustersInFlight(bookkeeping: Bookkeeping, sinceMs = 0): string[] {
  const { releasing = [], cohorts = [] } = bookkeeping;
  const counts = ([, stampMs, passed]: ProgressRow): boolean => !passed && (stampMs || Infinity) >= sinceMs;
  return [
    ...releasing,
    ...cohorts.flatMap(({ open = [] }) => open.map(({ cluster }) => cluster)),
    ...pagesOf(bookkeeping).flatMap((page) => page.filter(counts).map((row) => row[0])),
  ];
}
