import { setTimeout as sleep } from 'node:timers/promises';

const INTERVAL_MS = 50;

/** Asks until the answer is truthy, and returns it. An error from `probe` ends the wait at once. */
export async function pollUntil<T>(
  awaited: string,
  probe: () => Promise<T | false | undefined>,
  timeoutMs = 120_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let attempt = 1; ; attempt++) {
    const answer = await probe();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`waited ${timeoutMs / 1000} s in vain for ${awaited}`);
    await sleep(Math.min(attempt, 4) * INTERVAL_MS);
  }
}
