/** Time, as everything that decides or waits takes it. */
export interface Clock {
  /** Milliseconds since the epoch. It can jump either way. */
  now(): number;
  /** Milliseconds since an arbitrary moment. It never goes back, and delays are measured on it. */
  monotonic(): number;
  /** Runs `run` once, never before this call has returned. Returns the function that cancels it. */
  after(delayMs: number, run: () => void): () => void;
}

/** `setTimeout` fires at once for a delay beyond 31 bits. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(delayMs, run) {
    let timer: ReturnType<typeof setTimeout>;
    const wait = (leftMs: number): void => {
      timer =
        leftMs > LONGEST_TIMER_MS
          ? setTimeout(() => wait(leftMs - LONGEST_TIMER_MS), LONGEST_TIMER_MS)
          : setTimeout(run, Math.max(Math.ceil(leftMs), 0));
    };
    wait(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Waits, and returns early, with no error, once `signal` aborts. */
export function sleep(clock: Clock, durationMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(durationMs, wake);
    signal?.addEventListener('abort', wake);
  });
}
