import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { AnsweringFleet } from '../test/answering-fleet.js';
import { cluster, web } from '../test/stage.js';

/** The canary soaks, goes offline, and loses its replica, as after a restore of the database. */
async function losing(orders = {}, others = []) {
  const fleet = new AnsweringFleet();
  fleet.put(...others.map((name) => cluster(name, 'canary')));
  await fleet.apply(web('v1', perGroup({ minSuccessTime: '60s' })));
  fleet.offline.add('canary');
  await fleet.setReachable('canary', false);
  await fleet.order(orders);
  await fleet.restart(() => fleet.store.delete('Policy', 'canary/team.web'));
  await fleet.wait(120);
  return fleet;
}

it('keeps the wave of an offline canary open, and soaks it in full once it is back', async () => {
  const fleet = await losing();
  expect([fleet.enforced('prod'), fleet.record().message]).toEqual([[], expect.stringContaining('canary')]);

  const backAtMs = fleet.clock.now();
  fleet.offline.delete('canary');
  fleet.script = () => ({ compliant: 'Compliant' });
  await fleet.setReachable('canary', true);
  await fleet.until(() => fleet.record().rolloutStatus === 'Succeeded');
  expect(fleet.releasedAtMs('prod', 'v1') - backAtMs).toBeGreaterThanOrEqual(60_000);
});

it('keeps it open through a pause', async () => {
  const fleet = await losing({ paused: true });
  expect(fleet.replica('canary')).toBeUndefined();
  await fleet.order({ paused: false });
  await fleet.wait(120);
  expect(fleet.holds).toEqual(['Release v1', 'Wait v1']);
});

it.each([[{}], [{ paused: true }]])(
  'waits for it beside a canary that has passed, under %j',
  async (orders) => {
    const fleet = await losing(orders, ['second']);
    await fleet.restart();
    await fleet.order({ paused: false });
    await fleet.wait(120);
    expect([fleet.enforced('second'), fleet.enforced('prod')]).toEqual([['v1'], []]);
  },
);

it('still passes over a canary that was offline before its wave opened', async () => {
  const fleet = new AnsweringFleet();
  await fleet.setReachable('canary', false);
  await fleet.apply(web('v1', perGroup()));
  expect(fleet.holds).toEqual(['nothing', 'Release v1']);
});

const member = (name, spec = {}) => web('v1', spec, name);
const shop = (...policies) =>
  object(KINDS.PolicySet, 'team/shop', { spec: { policies, ...perGroup({ minSuccessTime: '60s' }) } });

/** The set's canary soaks, and goes offline. */
async function soakingSet(others, db = {}) {
  const fleet = new AnsweringFleet();
  fleet.store.delete('PlacementBinding', 'team/web');
  fleet.put(...others.map((name) => cluster(name, 'canary')));
  await fleet.apply(member('web'), member('db', db), shop('web', 'db'), binding(shop(), 'fleet'));
  fleet.offline.add('canary');
  await fleet.setReachable('canary', false);
  return fleet;
}

it.each([
  [[], 'enforce'],
  [['second'], 'enforce'],
  [['second'], 'inform'],
])('waits for a canary that has lost one member of a set, beside %j, set to %s', async (others, action) => {
  const fleet = await soakingSet(others, { remediationAction: action });
  await fleet.restart(() => fleet.store.delete('Policy', 'canary/team.db'));
  await fleet.wait(120);
  expect([fleet.enforced('prod'), fleet.replica('canary', 'db')]).toEqual([[], expect.anything()]);
});

it('passes over a canary that was offline when its set got a new member', async () => {
  const fleet = await soakingSet(['second']);
  await fleet.apply(member('cache'), shop('web', 'db', 'cache'));
  await fleet.wait(120);
  expect([fleet.enforced('canary', 'cache'), fleet.enforced('prod', 'cache')]).toEqual([[], ['v1']]);
});
