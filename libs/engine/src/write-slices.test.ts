import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { VirtualClock } from '#scheduling';
import { WriteFailures } from './memory.js';
import { WriteSlices } from './write-slices.js';

/** Rollouts whose writes end only when told to. */
function rig() {
  const slices = new WriteSlices({ clock: new VirtualClock(0) });
  const sent = [];
  const start = (namespace, bytes, mayGoOn = () => true) => {
    const writes = Array.from({ length: 100 }, (_, n) => ({
      cluster: `c${n}`,
      run: () => new Promise((end) => sent.push({ namespace, end })),
    }));
    return slices.run(
      { namespace, bytes, writes: writes.values() },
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
