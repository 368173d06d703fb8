import { setTimeout as sleep } from 'node:timers/promises';

const INTERVAL_MS = 50;

/** Repeats `check` until it neither throws nor returns `false`, and gives what it returned. */
export async function eventually<T>(check: () => T | Promise<T>, { timeoutMs = 45_000 } = {}): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let attempt = 1; ; attempt++) {
    try {
      return await holds(check);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(Math.min(attempt, 4) * INTERVAL_MS);
  }
}

/** Repeats `check` for `forMs`, and fails as soon as it throws or returns `false`. */
export async function consistently(check: () => unknown, { forMs = 1500 } = {}): Promise<void> {
  const end = Date.now() + forMs;
  while (Date.now() < end) {
    await holds(check);
    await sleep(2 * INTERVAL_MS);
  }
  await holds(check);
}

async function holds<T>(check: () => T | Promise<T>): Promise<T> {
  const result = await check();
  if (result === false) throw new Error(`false: ${check.toString()}`);
  return result;
}
