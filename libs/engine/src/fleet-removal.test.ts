import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { web } from '../test/stage.js';
import { company, StagedFleet, stageOf } from '../test/staged-fleet.js';

const COMPANY = company({ stages: [stageOf('canary'), stageOf('prod', { waveSizes: [1] })] });
const SET = object(KINDS.PolicySet, 'team/shop', { spec: { policies: ['web'], ...perGroup() } });

const CASES = {
  "whose replicas record a Placement's group of the stage's name": async (fleet) => {
    await fleet.apply(web('v1', perGroup()));
    await fleet.thrive();
    await fleet.apply(COMPANY);
    fleet.store.delete('Policy', 'team/web');
  },
  'whose set is deleted': async (fleet) => {
    fleet.store.delete('PlacementBinding', 'team/web');
    await fleet.apply(COMPANY, web('v1', {}), SET, binding(SET, 'fleet'));
    await fleet.thrive();
    fleet.store.delete('PolicySet', 'team/shop');
  },
};

describe('a removal under a FleetStrategy', () => {
  it.each(Object.entries(CASES))('keeps to waveSizes for a policy %s', async (_, remove) => {
    const fleet = new StagedFleet(3);
    await remove(fleet);
    await fleet.wait(60);
    expect(fleet.having('v1')).toEqual(['prod', 'prod-2', 'prod-3']);
    await fleet.report('canary', { agent: undefined });
    expect(fleet.having('v1')).toEqual(['prod-2', 'prod-3']);
    await fleet.report('prod', { agent: undefined });
    expect(fleet.having('v1')).toEqual([]);
  });

  it('does not end at a restart, while clusters still wait', async () => {
    const fleet = new StagedFleet(1);
    await fleet.apply(web('v1', {}));
    await fleet.thrive();
    await fleet.apply(company({ rolloutStrategy: { requireApproval: ['prod'] } }));
    fleet.store.delete('PlacementBinding', 'team/web');
    await fleet.wait(60);
    await fleet.report('canary', { agent: undefined });
    const before = fleet.record().timeline;
    await fleet.restart();
    await fleet.wait(60);
    expect(fleet.record().timeline).toEqual(before);
    expect(fleet.holds).toEqual(['Release nothing', 'Release v1']);
  });
});
