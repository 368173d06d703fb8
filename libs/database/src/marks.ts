import { crc32 } from 'node:zlib';

/**
 * For each part of the store, the position of its latest change. A copy of them is kept outside the database, so
 * a store whose marks are behind that copy has been put back in time, and the marks tell which parts were.
 */
export type Marks = Readonly<Record<string, number>>;

/** Policies share this many parts, which keeps the marks small. Stored, so it must never change. */
const BUCKETS = 256;

export const MEMBERS_MARK = 'members';

export function bucketOf(policy: string): number {
  return crc32(policy) % BUCKETS;
}

export function assignmentsMark(bucket: number): string {
  return `a${bucket}`;
}

export function reportsMark(bucket: number): string {
  return `r${bucket}`;
}

/** What a store has lost. The lists hold buckets. */
export interface Loss {
  assignments: number[];
  reports: number[];
  members: boolean;
}

/** Undefined if nothing is lost. With no copy of the marks, nothing in the store can be vouched for. */
export function lossOf(stored: Marks, witnessed: Marks | undefined): Loss | undefined {
  const isLost = (mark: string): boolean =>
    witnessed ? (stored[mark] ?? 0) < (witnessed[mark] ?? 0) : mark in stored;
  const buckets = Array.from({ length: BUCKETS }, (_, bucket) => bucket);
  const loss = {
    assignments: buckets.filter((bucket) => isLost(assignmentsMark(bucket))),
    reports: buckets.filter((bucket) => isLost(reportsMark(bucket))),
    members: isLost(MEMBERS_MARK),
  };
  return loss.members || loss.assignments.length + loss.reports.length > 0 ? loss : undefined;
}

export function marksOf({ assignments, reports, members }: Loss): string[] {
  return [
    ...assignments.map(assignmentsMark),
    ...reports.map(reportsMark),
    ...(members ? [MEMBERS_MARK] : []),
  ];
}
