import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KeyedQueue, namespaceOfKey, sleep, VirtualClock } from './index.js';

const keysOf = (namespace, count) => Array.from({ length: count }, (_, index) => `${namespace}/${index}`);

/** A started queue that records when each pass begins. By default a pass takes 100 ms. */
function started({ work = undefined, ...options } = {}) {
  const clock = new VirtualClock();
  const runs: { key: string; atMs: number }[] = [];
  const queue = new KeyedQueue({
    clock,
    concurrency: 4,
    tenantOf: namespaceOfKey,
    retryInMs: (failures) => 100 * 2 ** (failures - 1),
    work: (key, signal) => {
      runs.push({ key, atMs: clock.now() });
      return work ? work({ key, signal, clock, count: runs.length }) : sleep(clock, 100, signal);
    },
    ...options,
  });
  queue.start();
  const add = (...keys) => keys.flat().forEach((key) => queue.add(key));
  const timesOf = (wanted) => runs.filter(({ key }) => key === wanted).map(({ atMs }) => atMs);
  return { clock, queue, runs, add, timesOf };
}

describe('a key', () => {
  it('runs once for a burst of events, and once more for any number during its pass', async () => {
    const { clock, add, timesOf } = started();
    add('a', 'a', 'a');
    await clock.advance(50);
    add('a', 'a', 'a');
    await clock.advance(10_000);
    expect(timesOf('a')).toEqual([0, 100]);
  });

  it('is retried ever more slowly, and starts afresh after a success', async () => {
    const failures = [];
    const { clock, add, timesOf } = started({
      work: async ({ count }) => (count === 4 ? 1000 : Promise.reject(new Error('down'))),
      onFailure: (failure) => failures.push(failure.failures),
    });
    add('a');
    await clock.advance(1800);
    expect(timesOf('a')).toEqual([0, 100, 300, 700, 1700, 1800]);
    expect(failures).toEqual([1, 2, 3, 1, 2]);
  });

  it('wakes at the earliest time asked for, and an event does not wait for that', async () => {
    const { clock, queue, add, timesOf } = started();
    for (const timeMs of [9000, 500, 7000, NaN]) queue.addAt('a', timeMs);
    add('a');
    await clock.advance(10_000);
    expect(timesOf('a')).toEqual([0, 500]);
  });

  it('waits for a time that the clock was set back from, but not for longer than a delay', async () => {
    const { clock, queue, timesOf } = started();
    queue.addAt('time', 500);
    queue.addAfter('delay', 500);
    clock.jump(-200);
    await clock.advance(1000);
    expect([timesOf('time'), timesOf('delay')]).toEqual([[500], [300]]);
  });

  it('is paced when it always asks for another pass', async () => {
    const { clock, add, timesOf } = started({ work: async () => 0, pace: { burst: 2, everyMs: 500 } });
    add('a');
    await clock.advance(1500);
    expect(timesOf('a')).toEqual([0, 0, 0, 500, 1000, 1500]);
  });

  it('gives up its worker when it is stuck', async () => {
    const { clock, add, timesOf } = started({ work: () => new Promise(() => undefined), workerHeldMs: 250 });
    add(keysOf('a', 9));
    await clock.advance(1000);
    expect(timesOf('a/8')).toEqual([500]);
  });

  it('runs again when its pass is aborted, and not once the queue has stopped', async () => {
    const { clock, queue, add, timesOf } = started();
    add('a');
    await clock.advance(10);
    queue.abortPasses('test');
    await clock.advance(10);
    queue.addAfter('a', 10);
    await queue.stop();
    add('a');
    expect(clock.nextInMs).toBeUndefined();
    await clock.advance(1000);
    expect(timesOf('a')).toEqual([0, 10]);
  });
});

describe('tenants', () => {
  const slowOrQuick = ({ key, clock }) => sleep(clock, key.startsWith('slow') ? 60_000 : 10);

  it('are served at once beside others whose slow keys would fill every worker', async () => {
    const { clock, add, timesOf, runs } = started({ work: slowOrQuick });
    add(keysOf('slow1', 40));
    await clock.advance(100);
    expect(runs).toHaveLength(4);
    add(keysOf('slow2', 40), keysOf('slow3', 40), keysOf('quick', 3));
    await clock.advance(100);
    expect(keysOf('quick', 3).flatMap(timesOf)).toEqual([100, 110, 120]);
  });

  it('hand over their keys in turn', () => {
    const { queue, add } = started({ onDue: () => undefined });
    add(keysOf('a', 3), keysOf('b', 2), 'c');
    expect(queue.take(5)).toEqual(['a/0', 'b/0', 'c', 'a/1', 'b/1']);
    expect(queue.dueCount).toBe(1);
  });
});

it('never runs a key twice at once, leaves one stale, or passes its limits', async () => {
  const event = fc.record({ tenant: fc.nat(5), name: fc.nat(4), gapMs: fc.nat(30) });
  const property = fc.asyncProperty(fc.array(event, { maxLength: 80, size: 'max' }), async (events) => {
    const [running, stale, faults] = [new Set<string>(), new Set(), []];
    const work = async ({ key, clock, count }) => {
      if (running.has(key)) faults.push(`${key} ran twice`);
      running.add(key);
      stale.delete(key);
      const held = [...running].filter((other) => namespaceOfKey(other) === namespaceOfKey(key));
      if (running.size > 4 || held.length > 2) faults.push(`too many: ${[...running]}`);
      await sleep(clock, (count * 37) % 200);
      running.delete(key);
    };
    const { clock, add } = started({ work, concurrency: 2 });
    for (const { tenant, name, gapMs } of events) {
      stale.add(`${tenant}/${name}`);
      add(`${tenant}/${name}`);
      await clock.advance(gapMs);
    }
    await clock.advance(60_000);
    expect([...faults, ...stale]).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
