/** A number of clusters, or a share of them. */
export type Count = { clusters: number } | { percent: number };

export function parseCount(value: unknown): Count | undefined {
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  const [, digits, percent] = /^(\d{1,15})(%?)$/.exec(String(value)) ?? [];
  if (digits === undefined) return undefined;
  if (!percent) return { clusters: Number(digits) };
  return Number(digits) <= 100 ? { percent: Number(digits) } : undefined;
}

/** Rounds up. Multiplying first keeps it exact: 7 * 100 / 100 is 7, where 0.07 * 100 is 7.000000000000001. */
export function resolveCount(count: Count, total: number): number {
  return 'clusters' in count ? count.clusters : Math.ceil((count.percent * total) / 100);
}
