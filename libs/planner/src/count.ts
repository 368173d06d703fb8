/** A number of clusters, a share of them, or the least of several. */
export type Count = { clusters: number } | { percent: number } | { least: readonly Count[] };

export function parseCount(value: unknown): Count | undefined {
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  const [, digits, percent] = /^(\d{1,15})(%?)$/.exec(String(value)) ?? [];
  if (digits === undefined) return undefined;
  if (!percent) return { clusters: Number(digits) };
  return Number(digits) <= 100 ? { percent: Number(digits) } : undefined;
}

/** Rounds up. Multiplying first keeps it exact: 7 * 100 / 100 is 7, where 0.07 * 100 is 7.000000000000001. */
export function resolveCount(count: Count, total: number): number {
  if ('least' in count) return Math.min(...count.least.map((each) => resolveCount(each, total)));
  return 'clusters' in count ? count.clusters : Math.ceil((count.percent * total) / 100);
}

/** No count is no limit. */
export function leastOf<T extends Count | undefined>(a: T, b: Count | undefined): Count | T {
  return a && b ? { least: [a, b] } : (b ?? a);
}
