import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { cluster, web } from '../test/stage.js';
import { company, StagedFleet } from '../test/staged-fleet.js';

const MEMBERS = ['web', 'db'];
const members = (...versions) => versions.map((version, at) => web(version, {}, MEMBERS[at]));
const status = (fleet) => fleet.store.get('PolicyRollout', 'team/policyset-shop').status;

async function pass(fleet, ...names) {
  for (const name of names) for (const member of MEMBERS) await fleet.report(name, {}, member);
}

describe.each(['Hold', 'Inform'])("an exception to %s on the canary, for a set's member web", (action) => {
  async function excepted(...more) {
    const fleet = new StagedFleet(2);
    const strategy = perGroup({ mandatoryDecisionGroups: [{ groupName: 'canary' }] });
    const set = object(KINDS.PolicySet, 'team/shop', { spec: { policies: MEMBERS, ...strategy } });
    fleet.store.delete('PlacementBinding', 'team/web');
    await fleet.apply(...members('v1', 'v1'), set, binding(set, 'fleet'));
    await pass(fleet, ...fleet.names);
    const spec = {
      policies: ['web'],
      clusters: ['canary'],
      action,
      until: fleet.in(100),
      reason: 'a repair',
    };
    await fleet.apply(object(KINDS.PolicyException, 'team/repair', { spec }), ...more);
    return fleet;
  }

  it('stops a change to both members, and says why, until it ends', async () => {
    const fleet = await excepted();
    await fleet.apply(...members('v2', 'v2'));
    await pass(fleet, 'canary');
    expect(fleet.having('v2')).toEqual([]);
    expect(status(fleet)).toMatchObject({
      reason: 'Misconfigured',
      message: expect.stringMatching(/group canary .* change to web\. PolicyException repair/),
    });
    await fleet.wait(100);
    expect(fleet.having('v2')).toEqual(['canary']);
    await pass(fleet, 'canary');
    expect(fleet.having('v2')).toEqual(fleet.names);
  });

  it('does not stop a change to the other member', async () => {
    const fleet = await excepted();
    await fleet.apply(...members('v1', 'v2'));
    await pass(fleet, ...fleet.names);
    expect(status(fleet).reason).toBe('Succeeded');
  });

  it('does not stop a change that another canary tries', async () => {
    const fleet = await excepted(cluster('canary-2', 'canary'));
    await fleet.apply(...members('v2', 'v2'));
    await pass(fleet, 'canary', 'canary-2');
    expect(fleet.having('v2')).toEqual(['prod', 'prod-2']);
  });

  it('has one cluster go alone under a FleetStrategy', async () => {
    const fleet = await excepted(company({ rolloutStrategy: { waitingClusters: 'Inform' } }));
    await fleet.apply(...members('v2', 'v2'));
    await pass(fleet, 'canary');
    expect(fleet.having('v2')).toEqual(['prod']);
    await pass(fleet, 'prod');
    expect(fleet.having('v2')).toEqual(['prod', 'prod-2']);
  });
});
