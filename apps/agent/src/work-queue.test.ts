import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createLogger } from '#telemetry/logger';
import { WorkQueue, type Work } from './work-queue.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function running(work: Work, ...keys: string[]) {
  const runs: string[] = [];
  const queue = new WorkQueue(createLogger({ name: 'test', level: 'silent' }), 'failed', (key) => {
    runs.push(key);
    return work(key);
  });
  for (const key of keys) queue.add(key);
  queue.start();
  return { queue, runs };
}

it('runs a key once more for any number of events during its pass', async () => {
  const { queue, runs } = running(() => new Promise((resolve) => setTimeout(resolve, 100, undefined)), 'a');
  await vi.advanceTimersByTimeAsync(50);
  for (let event = 0; event < 5; event++) queue.add('a');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(runs).toEqual(['a', 'a']);
});

it('lets no number of stuck keys starve another', async () => {
  const stuck = Array.from({ length: 20 }, (_, index) => `stuck-${index}`);
  const { runs } = running(() => new Promise(() => undefined), ...stuck, 'sound');
  await vi.advanceTimersByTimeAsync(600);
  expect(runs).toContain('sound');
});

it.each([
  ['fails', () => Promise.reject(new Error('down')), 15, 35],
  ['always asks for another pass', () => Promise.resolve(0), 130, 145],
])('paces a key that %s', async (_, work, least, most) => {
  const { runs } = running(work, 'a');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(runs.length).toBeGreaterThanOrEqual(least);
  expect(runs.length).toBeLessThanOrEqual(most);
});
