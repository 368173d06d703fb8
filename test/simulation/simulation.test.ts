import { expect, it, onTestFinished } from 'vitest';
import { batchesOf, Simulator } from './simulator.js';
import { addTo, type Tally } from './tally.js';

const HISTORIES = 150;
const MOST_TRIES = 200;

/** A product that did nothing would break no rule either. Each of these must happen, in a history that has its words. */
const SIGHTS = {
  release: 'edit',
  hold: 'edit',
  inspection: 'edit',
  preview: 'edit previews current',
  restoration: 'flawedEdit rollback',
  'stated removal': 'delete current',
  prune: 'delete prunes current',
  'reason Halted': 'flawedEdit',
  'reason Frozen': 'freeze edit',
  'deed govern': 'govern',
  'report of Degraded': 'brokenImage workloads current',
  'release beside OCM': 'edit ocm',
  'row dropped': 'edit databaseRestored',
  move: 'move',
  'inspection of an undo': 'flawedEdit rollback current',
};

it(`breaks no rule in ${HISTORIES} histories`, { timeout: 300_000 }, async () => {
  const simulator = await Simulator.start();
  onTestFinished(() => simulator.stop());
  const total: Tally = { counts: {}, breaches: [] };
  const play = (firstSeed: number, histories: number) =>
    simulator.play(batchesOf(firstSeed, histories, histories), (tally) => addTo(total, tally));

  await play(1, HISTORIES);
  // Which rare things the first histories show changes with every new deed, so it looks further for the rest.
  for (const [sight, words] of Object.entries(SIGHTS))
    for (let seed = HISTORIES, tries = 0; !total.counts[sight] && tries < MOST_TRIES; tries++) {
      seed = await simulator.nextSeedWith(words.split(' '), seed);
      await play(seed, 1);
    }

  const [first] = total.breaches;
  if (first) expect.fail(await simulator.explain(first.seed));
  expect(Object.keys(SIGHTS).filter((sight) => !total.counts[sight])).toEqual([]);
});

it('tells the same history for a seed, whatever was played before', async () => {
  const simulator = await Simulator.start();
  onTestFinished(() => simulator.stop());
  const story = await simulator.explain(1);
  await simulator.breachOf(2);
  expect(story).toContain(' s ');
  expect(await simulator.explain(1)).toBe(story);
});
