import { expect, it, onTestFinished, vi } from 'vitest';
import { sleep, systemClock, VirtualClock } from './index.js';

it('runs timers by time, then in the order they were set, and leaves out the cancelled and the late', async () => {
  const clock = new VirtualClock(1000);
  const runs: string[] = [];
  const set = (name, delayMs) => clock.after(delayMs, () => runs.push(`${name}@${clock.now()}`));
  set('c', 20);
  set('a', 10);
  const cancel = set('cancelled', 10);
  set('b', 10);
  set('late', 31);
  cancel();
  cancel();
  await clock.advance(30);
  expect(runs).toEqual(['a@1010', 'b@1010', 'c@1020']);
  expect([clock.now(), clock.nextInMs]).toEqual([1030, 1]);
});

it('lets any chain of promises settle before time moves on', async () => {
  const clock = new VirtualClock();
  const wokeAtMs: number[] = [];
  void (async () => {
    for (;;) {
      for (let step = 0; step < 500; step++) await Promise.resolve();
      await sleep(clock, 10);
      wokeAtMs.push(clock.now());
    }
  })();
  await clock.advance(35);
  expect(wokeAtMs).toEqual([10, 20, 30]);
});

it('moves no timer when the time is set', async () => {
  const clock = new VirtualClock(1000);
  clock.after(10, () => undefined);
  clock.jump(-500);
  expect([clock.now(), clock.monotonic(), clock.nextInMs]).toEqual([500, 0, 10]);
});

it('ends a sleep, and its timer, when the signal aborts', async () => {
  const clock = new VirtualClock();
  const controller = new AbortController();
  const slept = sleep(clock, 10, controller.signal);
  controller.abort();
  await slept;
  await sleep(clock, 10, controller.signal);
  expect(clock.nextInMs).toBeUndefined();
});

it('waits out a delay that is too long for one system timer', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const run = vi.fn();
  systemClock.after(2 ** 32, run);
  vi.advanceTimersByTime(2 ** 32 - 1);
  expect(run).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(run).toHaveBeenCalledOnce();
});
