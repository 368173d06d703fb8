import { expect, it } from 'vitest';
import { Hub } from '../test/hub.js';
import { World } from '../test/world.js';

const NAMES = Array.from({ length: 2000 }, (_, index) => `c${index}`);

/** A first wave of several pages of rows, all but the last soaking since the start. */
function soakingCrowd() {
  const progressivePerGroup = { minSuccessTime: '5m', progressDeadline: '10m' };
  const strategy = { type: 'ProgressivePerGroup', progressivePerGroup };
  const world = Object.assign(new World(), { groups: ['first', 'prod'], strategy });
  for (const name of NAMES) world.join(name, 'first');
  world.join('p1', 'prod');
  world.policies.set('web', { version: 'v1', enforces: true });
  let hub = new Hub(world);
  const after = (minutes, change = () => undefined) => {
    world.nowMs += minutes * 60_000;
    change();
    for (const name of NAMES) hub.renewals.set(name, world.nowMs);
    hub.settle();
  };
  const report = (names, says) => () => names.forEach((name) => world.report(name, says));
  after(0);
  after(0, report(NAMES.slice(1), 'Compliant'));
  after(1, report(NAMES.slice(0, 1), 'Compliant'));
  return { world, after, report, restart: () => void (hub = new Hub(world)) };
}

it('keeps the record small, and the soak of its last cluster whole through a restart', () => {
  const { world, after, restart } = soakingCrowd();
  expect(JSON.stringify(world.record).length).toBeLessThan(NAMES.length * 6);
  after(2, restart);
  after(2.9);
  expect(world.replica('web', 'p1').waiting).toBe(true);
  after(0.1);
  expect(world.replica('web', 'p1').waiting).toBe(false);
});

it('gives a whole wave that regresses one new deadline', () => {
  const { world, after, report } = soakingCrowd();
  after(5);
  after(5, report(NAMES, 'NonCompliant'));
  after(4.9);
  expect(world.record.reason).toBe('WaitingForClusters');
  after(5.1, report(['p1'], 'Compliant'));
  expect(world.record.message).toContain('2000 failures');
});
