import { describe, expect, it } from 'vitest';
import { decideOrder } from '#steering';
import { perGroup, placement } from '../../../test/support/builders.js';
import { cluster, web } from '../test/stage.js';
import { StagedFleet } from '../test/staged-fleet.js';

const staged = (settings = {}, requireApproval = ['prod']) =>
  perGroup(settings, { removal: 'Staged', requireApproval });
const matchExpressions = [{ key: 'environment', operator: 'In', values: ['canary', 'prod'] }];
const predicates = [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }];

/** v1 is everywhere, and v2 has reached the canary. */
async function changing(spec = staged()) {
  const fleet = new StagedFleet(3);
  await fleet.apply(placement('team/fleet', ['canary', 'prod'], { predicates }), web('v1', staged({}, [])));
  await fleet.thrive();
  await fleet.apply(web('v2', spec));
  return fleet;
}

async function leave(fleet, name, seconds = 20) {
  await fleet.apply(cluster(name, 'none'));
  await fleet.wait(seconds);
}

const isEmptied = (fleet, name) => !fleet.replica(name)?.spec['policy-templates']?.length;

describe('a staged removal that changes no revision', () => {
  it.each([
    ['waits for approval', () => undefined],
    ['has ended', async (fleet) => (await fleet.approve('prod'), fleet.thrive())],
    ['already removes another cluster', (fleet) => leave(fleet, 'prod-2')],
  ])('is not opened with the rolloutUID of a change that %s', async (_, before) => {
    const fleet = await changing();
    await fleet.report('canary');
    await before(fleet);
    const reviewed = fleet.signed({ group: 'prod' });
    await leave(fleet, 'prod');
    const stored = fleet.store.get('PolicyRollout', 'team/policy-web');
    expect(() => decideOrder(stored, { order: 'approve', ...reviewed }, reviewed)).toThrow('not the current');
    await fleet.order({ approvals: [reviewed], expedite: reviewed });
    expect([fleet.record().reason, fleet.holds[1]]).toEqual([
      'WaitingForApproval',
      expect.stringMatching(/v\d$/),
    ]);

    const { rolloutUID, timeline } = fleet.record();
    expect(timeline.at(-1)).toMatchObject({ type: 'ApprovalNeeded', rolloutUID });
    await fleet.restart();
    await fleet.wait(20);
    await fleet.approve('prod');
    expect(fleet.holds[1]).toBe('Release nothing');
    await fleet.thrive();
    expect(fleet.record()).toMatchObject({ rolloutUID, reason: 'Succeeded' });
  });

  it('is not opened by an approval from its grace period, when nothing showed it', async () => {
    const fleet = await changing(staged({ minSuccessTime: '30s' }));
    await leave(fleet, 'prod', 0);
    await fleet.approve('prod');
    await fleet.thrive(60);
    expect([fleet.record().reason, isEmptied(fleet, 'prod')]).toEqual(['WaitingForApproval', false]);
  });

  it('ends an expedite', async () => {
    const fleet = await changing();
    await fleet.order({ expedite: fleet.signed() });
    await leave(fleet, 'prod');
    await fleet.thrive();
    expect([fleet.record().reason, isEmptied(fleet, 'prod')]).toEqual(['WaitingForApproval', false]);
  });

  it('clears no halt, and restamps nobody', async () => {
    const fleet = await changing(staged({ progressDeadline: '1m' }));
    await fleet.report('canary', { compliant: 'NonCompliant' });
    await fleet.wait(90);
    const stamps = () => fleet.names.map((name) => fleet.assignment(name).stamp);
    const before = stamps();
    await leave(fleet, 'prod');
    expect([fleet.record().reason, stamps()]).toEqual(['Halted', before]);
  });

  it('keeps the skips, and the approvals of waves that lose nobody', async () => {
    const fleet = await changing();
    await fleet.apply(cluster('canary-2', 'canary'));
    await fleet.order({ skips: [fleet.signed({ clusters: ['canary-2'] })] });
    await fleet.approve('prod');
    await leave(fleet, 'canary');
    await fleet.thrive();
    expect(fleet.having('v2')).toEqual(['prod', 'prod-2', 'prod-3']);
  });

  it('keeps the rolloutUID if it is called off in its grace period', async () => {
    const fleet = await changing();
    const { rolloutUID } = fleet.record();
    await leave(fleet, 'prod', 0);
    await fleet.apply(cluster('prod'));
    await fleet.wait(20);
    expect(fleet.record().rolloutUID).toBe(rolloutUID);
  });
});
