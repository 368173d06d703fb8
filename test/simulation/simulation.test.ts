import { expect, it, onTestFinished } from 'vitest';
import { batchesOf, Simulator } from './simulator.js';
import { addTo, type Tally } from './tally.js';

const HISTORIES = 150;

it(`breaks no rule in ${HISTORIES} histories`, { timeout: 300_000 }, async () => {
  const simulator = await Simulator.start();
  onTestFinished(() => simulator.stop());
  const total: Tally = { counts: {}, breaches: [] };
  await simulator.play(batchesOf(1, HISTORIES, HISTORIES), (tally) => addTo(total, tally));

  const [first] = total.breaches;
  if (first) expect.fail(await simulator.explain(first.seed));
  // A product that did nothing would break no rule either.
  for (const what of [
    'release',
    'hold',
    'preview',
    'restoration',
    'stated removal',
    'prune',
    'reason Halted',
    'reason Frozen',
    'deed govern',
    'report of Degraded',
    'inspection',
    'inspection of an undo',
  ])
    expect(total.counts[what], what).toBeGreaterThan(0);
});

it('tells the same history for a seed, whatever was played before', async () => {
  const simulator = await Simulator.start();
  onTestFinished(() => simulator.stop());
  const story = await simulator.explain(1);
  await simulator.breachOf(2);
  expect(story).toContain(' s ');
  expect(await simulator.explain(1)).toBe(story);
});
