import { backoffMs, KeyedQueue } from '#scheduling';
import type { Runtime } from './context.js';

/** Handles one key. Resolves to the milliseconds after which it wants to run again, if it does. */
export type Work = (key: string) => Promise<number | undefined>;

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;

/** The shortest of the delays that are given. */
export function soonest(...delaysMs: (number | undefined)[]): number | undefined {
  const given = delaysMs.filter((delayMs) => delayMs !== undefined);
  return given.length > 0 ? Math.max(0, Math.min(...given)) : undefined;
}

/** The keyed queue with the agent's limits. */
export class WorkQueue extends KeyedQueue {
  constructor({ clock, random, log }: Runtime, failureMessage: string, work: Work) {
    super({
      clock,
      work: (key) => work(key),
      concurrency: 8,
      workerHeldMs: 250,
      pace: { burst: 20, everyMs: 500 },
      retryInMs: (failures) => backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS, random),
      onFailure: ({ key, failures, error }) => {
        // Only failures 1, 2, 4, 8... are logged, so that a long outage does not flood the log.
        if (Number.isInteger(Math.log2(failures))) log.warn({ key, failures, err: error }, failureMessage);
      },
    });
  }
}
