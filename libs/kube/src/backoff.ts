import { sleep, systemClock } from '#scheduling';

export { backoffMs } from '#scheduling';

/** Waits, and returns early, with no error, once `signal` aborts. */
export function pause(durationMs: number, signal?: AbortSignal): Promise<void> {
  return sleep(systemClock, durationMs, signal);
}
