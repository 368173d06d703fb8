import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { TimeSlices } from './time-slices.js';

let workedMs = 0;

beforeEach(() => {
  vi.useFakeTimers({ now: 0, toFake: ['Date', 'setTimeout', 'setImmediate'] });
  workedMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now() + workedMs);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** Runs each job's steps, and gives the name of the job that took each step. */
async function schedule(jobs, stepMs) {
  const slices = new TimeSlices();
  const order = [];
  const done = Object.entries(jobs).map(async ([name, steps], sinceMs) => {
    for (let step = 0; step < steps; step++) {
      const pause = slices.giveWay(name[0], sinceMs);
      if (pause) await pause;
      workedMs += stepMs;
      order.push(name);
    }
  });
  await vi.runAllTimersAsync();
  await Promise.all(done);
  return order.join(' ');
}

it('lets namespaces take turns, however many jobs each has, and finishes the oldest job first', async () => {
  expect(await schedule({ a1: 3, a2: 2, a3: 1, b1: 3 }, 5)).toBe('a1 a1 b1 a1 b1 a2 b1 a2 a3');
});

it('rests for as long as a step overran', async () => {
  await schedule({ a1: 4 }, 200);
  expect(Math.round(Date.now() / 200)).toBe(3);
});

it('drops work that is no longer wanted', async () => {
  let steps = 0;
  function* endless() {
    for (; ; steps++, workedMs += 5) yield;
  }
  const result = new TimeSlices().finish('a', endless(), () => steps < 3);
  await vi.runAllTimersAsync();
  expect([await result, steps]).toEqual([undefined, 3]);
});
