import { setImmediate } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { VirtualClock } from '#scheduling';
import { WriteFailures } from './memory.js';
import { WriteSlices } from './write-slices.js';

/** Rollouts whose writes end only when told to. */
function rig() {
  const slices = new WriteSlices({ clock: new VirtualClock(0), transport: {} });
  const sent = [];
  const start = (namespace, bytes, mayGoOn = () => true) => {
    const writes = Array.from({ length: 100 }, (_, n) => ({
      cluster: `c${n}`,
      run: () => new Promise((end) => sent.push({ namespace, end })),
    }));
    return slices.run(
      { namespace, bytes, writes },
      new WriteFailures(),
      mayGoOn,
      new AbortController().signal,
    );
  };
  return { start, sent, count: (namespace) => sent.filter((write) => write.namespace === namespace).length };
}

it.each([
  [2000, 32],
  [30_000, 8],
  [1_000_000, 4],
])(
  '40 rollouts of %d bytes in one namespace send %d writes at once, and another still begins',
  (bytes, most) => {
    const { start, count } = rig();
    for (let n = 0; n < 40; n++) void start('busy', bytes);
    void start('other', 2000);
    expect([count('busy'), count('other')]).toEqual([most, 4]);
  },
);

it('sends no write whose plan was overtaken while it waited for room', async () => {
  const { start, sent } = rig();
  let isCurrent = true;
  const runs = [start('a', 0, () => isCurrent), start('a', 0, () => isCurrent)];
  isCurrent = false;
  for (const { end } of sent) end();
  await setImmediate();
  expect(sent).toHaveLength(32);
  await Promise.all(runs);
});

it('begins the writes that share a request in rounds, which shrink when slow and end with the plan', async () => {
  let nowMs = 0;
  const transport = { batches: (cluster) => cluster !== 'alone' };
  const slices = new WriteSlices({ clock: { now: () => nowMs }, transport });
  const open = [];
  const writes = Array.from({ length: 5000 }, (_, n) => ({
    cluster: `c${n}`,
    run: () => new Promise((end) => open.push(end)),
  }));
  const alone = { cluster: 'alone', run: vi.fn(async () => undefined) };
  const batch = { namespace: 'a', writes: [...writes, alone] };
  const run = slices.run(batch, new WriteFailures(), () => nowMs < 2000, new AbortController().signal);
  expect(alone.run).toHaveBeenCalledOnce();
  const rounds = [];
  for (const takesMs of [10, 10, 10, 600, 600, 800, 0]) {
    rounds.push(open.length);
    nowMs += takesMs;
    for (const end of open.splice(0)) end();
    await setImmediate();
  }
  expect(rounds).toEqual([250, 500, 1000, 1000, 500, 250, 0]);
  await run;
});
