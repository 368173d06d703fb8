import { expect, it, onTestFinished } from 'vitest';
import { KINDS_OF_FAULT, runChaos } from './chaos.js';
import { Rig } from './rig.js';

it('keeps every promise through one fault of each kind', { timeout: 900_000 }, async () => {
  const rig = new Rig();
  onTestFinished(() => rig.world.sandbox.stop());
  await rig.start();

  const log = [];
  const faults = KINDS_OF_FAULT.length;
  const { problems, struck, counts } = await runChaos(rig, {
    faults,
    seed: '1',
    log: (line) => log.push(line),
  });

  expect(problems, log.join('\n')).toEqual([]);
  expect(struck.toSorted()).toEqual(KINDS_OF_FAULT.toSorted());
  expect(counts.prunes).toBeGreaterThan(0);
  expect(counts.releasesOfRows).toBeGreaterThan(0);
  expect(counts.rowsDropped).toBeGreaterThan(0);
});
