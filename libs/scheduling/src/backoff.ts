/** Doubles from `firstMs` at the first failure up to `maxMs`, less up to half so that a fleet spreads out. */
export function backoffMs(failures: number, firstMs: number, maxMs: number, random = Math.random): number {
  const ceilingMs = Math.min(maxMs, firstMs * 2 ** (failures - 1));
  return Math.round(ceilingMs * (1 - random() / 2));
}
