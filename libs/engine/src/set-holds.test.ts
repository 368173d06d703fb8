import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';

const ALL = { rolloutStrategy: { type: 'All' } };
const YEARLY_FREEZE = {
  rolloutStrategy: { type: 'All', freezes: [{ schedule: '0 0 1 1 *', duration: '1h' }] },
};
const set = (spec, name = 'shop') =>
  object(KINDS.PolicySet, `team/${name}`, { spec: { policies: ['web'], ...spec } });

/** v1 is everywhere under the set's strategy. The policy has a binding of its own too. */
async function governed(spec = perGroup()) {
  const stage = new Stage();
  await stage.apply(web('v1', {}), set(spec), binding(set(spec), 'fleet'));
  for (const cluster of ['canary', 'prod']) await stage.report(cluster);
  expect([stage.record().reason, ...stage.holds]).toEqual(['GovernedBySet', 'Release v1', 'Release v1']);
  return stage;
}

function editWithNoHub(stage, meanwhile) {
  return stage.restart(() => {
    meanwhile(stage);
    stage.put(web('v2', {}));
    for (const cluster of ['canary', 'prod']) stage.store.delete('Policy', `${cluster}/team.web`);
  });
}

const LOSSES = {
  'loses its strategy': (stage) => stage.put(set({})),
  'drops it': (stage) => stage.put(set({ ...perGroup(), policies: [] })),
  'is unbound': (stage) => stage.store.delete('PlacementBinding', 'team/shop'),
  'is deleted': (stage) => stage.store.delete('PolicySet', 'team/shop'),
  "loses its strategy, and the member's record is deleted": (stage) => {
    stage.put(set({}));
    stage.store.delete('PolicyRollout', 'team/policy-web');
  },
};

describe.each([
  ['waves', perGroup()],
  ['a freeze', YEARLY_FREEZE],
])('a member whose replicas are deleted while no hub runs, and whose set had %s', (_, spec) => {
  it.each(Object.entries(LOSSES))('is held if the set %s', async (_, loss) => {
    const stage = await governed(spec);
    await editWithNoHub(stage, loss);
    await stage.restart();
    expect([stage.record().reason, stage.holds.join()]).toEqual([
      'StrategyRemoved',
      expect.not.stringContaining('Release'),
    ]);
    await stage.apply(web('v2', ALL));
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });
});

describe('a member is not held', () => {
  it('where its set said All before it lost its strategy', async () => {
    const stage = await governed();
    await stage.apply(set(ALL));
    await editWithNoHub(stage, LOSSES['loses its strategy']);
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it('for the waves of a set that handed it to one which says All', async () => {
    const stage = await governed();
    await stage.apply(set(ALL, 'all'), binding(set(ALL, 'all'), 'fleet'));
    stage.store.delete('PolicySet', 'team/shop');
    await stage.wait();
    await editWithNoHub(stage, () => stage.store.delete('PolicySet', 'team/all'));
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });
});
