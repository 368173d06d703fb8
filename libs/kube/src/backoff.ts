import { setTimeout as sleep } from 'node:timers/promises';

/** Doubles from `firstMs` at the first failure up to `maxMs`, less up to half so that a fleet spreads out. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  const ceilingMs = Math.min(maxMs, firstMs * 2 ** (failures - 1));
  return Math.round(ceilingMs * (1 - Math.random() / 2));
}

/** Waits, and returns early, with no error, once `signal` aborts. */
export async function pause(durationMs: number, signal?: AbortSignal): Promise<void> {
  await sleep(durationMs, undefined, { signal }).catch(() => undefined);
}
