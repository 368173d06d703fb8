import { expect, it } from 'vitest';
import { isWaiting } from '#api';
import { World } from '../test/world.js';

const NAMES = Array.from({ length: 1100 }, (_, index) => `c${index}`);
/** The hub rests between passes over so many clusters. */
const REST_MS = 3000;

/** A first wave of more than a page of rows, all but one soaking since the start. */
async function soakingCrowd() {
  const world = new World();
  const after = async (minutes, change = () => undefined) => {
    await world.wait(Math.max(0, minutes * 60_000 - REST_MS));
    world.clock.together(() => {
      change();
      for (const name of NAMES) world.heartbeat(name);
    });
    await world.wait(REST_MS);
  };
  const report = (names, says) => () => names.forEach((name) => world.report(name, says));
  await world.change(() => {
    const progressivePerGroup = { minSuccessTime: '5m', progressDeadline: '10m' };
    Object.assign(world, {
      groups: ['first', 'prod'],
      strategy: { type: 'ProgressivePerGroup', progressivePerGroup },
    });
    for (const name of NAMES) world.join(name, 'first');
    world.join('p1', 'prod');
    world.policies.set('web', { version: 'v1', enforces: true });
  });
  await world.wait(REST_MS);
  await after(0, report(NAMES.slice(1), 'Compliant'));
  await after(1, report(NAMES.slice(0, 1), 'Compliant'));
  return { world, after, report };
}

it('keeps the record small, and the soak of its last cluster whole through a restart', async () => {
  const { world, after } = await soakingCrowd();
  expect(JSON.stringify(world.record).length).toBeLessThan(NAMES.length * 6);
  await after(2, () => world.start());
  await after(2.9);
  expect(isWaiting(world.replica('web', 'p1'))).toBe(true);
  await after(0.1);
  expect(isWaiting(world.replica('web', 'p1'))).toBe(false);
});

it('gives a whole wave that regresses one new deadline', async () => {
  const { world, after, report } = await soakingCrowd();
  await after(5);
  await after(5, report(NAMES, 'NonCompliant'));
  await after(4.9, report(['p1'], 'Compliant'));
  expect(world.record.reason).toBe('WaitingForClusters');
  await after(5);
  expect(world.record.halt).toBeUndefined();
  await after(0.1);
  expect(world.record.message).toMatch(/^Halted.* 1100 failures/);
});

it("shows a set's outcome on its members at once, though their counts are written seldom", async () => {
  const world = new World();
  await world.change(() => {
    world.groups = ['first'];
    for (const name of NAMES) world.join(name, 'first');
    for (const name of ['web', 'api']) world.policies.set(name, { version: 'v1', enforces: true });
  });
  const member = () => world.store.get('Policy', 'ns/web').status.rolloutStatus;
  await world.wait(1200);
  expect(member()).toBe('Progressing');
  world.clock.together(() => NAMES.forEach((name) => world.report(name, 'Compliant')));
  await world.wait(1200);
  expect(member()).toBe('Succeeded');
});
