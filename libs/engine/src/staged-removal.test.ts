import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup, placement } from '../../../test/support/builders.js';
import { cluster, Stage, web } from '../test/stage.js';

const staged = (strategy = {}, settings = {}) => perGroup(settings, { removal: 'Staged', ...strategy });
const OLD_AGENT = { agent: undefined };
const predicates = (name) => [
  { requiredClusterSelector: { labelSelector: { matchLabels: { environment: name } } } },
];

async function deployed(spec = staged()) {
  const stage = new Stage();
  await stage.rollOut(web('v1', staged()));
  await stage.apply(web('v1', spec));
  return stage;
}

const CAUSES = {
  'is deleted': (stage) => stage.store.delete('Policy', 'team/web'),
  'is disabled': (stage) =>
    stage.store.update({ ...stage.root(), spec: { ...stage.root().spec, disabled: true } }),
  'loses its binding': (stage) => stage.store.delete('PlacementBinding', 'team/web'),
  'is deleted with its binding and its Placement': (stage) => {
    stage.store.delete('Placement', 'team/fleet');
    stage.store.delete('PlacementBinding', 'team/web');
    stage.store.delete('Policy', 'team/web');
  },
};

describe.each(Object.entries(CAUSES))('a pruning policy that %s', (_, cause) => {
  it('goes wave by wave, through a pause, a restart and an approval of its own', async () => {
    const stage = await deployed(staged({ requireApproval: ['prod'] }));
    await stage.approve('prod');
    await stage.order({ paused: true });
    cause(stage);
    await stage.wait(60);
    expect([stage.record().reason, ...stage.holds]).toEqual(['Paused', 'Release v1', 'Release v1']);
    await stage.order({ paused: false });
    await stage.restart();
    await stage.wait(60);
    expect(stage.holds).toEqual(['Release nothing', 'Release v1']);
    await stage.report('canary', OLD_AGENT);
    expect(stage.record().message).toContain("waits for approval to prune the policy's objects on prod");
    await stage.approve('prod');
    expect(stage.root()).toBeDefined();
    await stage.report('prod', OLD_AGENT);
    expect(stage.holds).toEqual(['nothing', 'nothing']);
    expect(stage.root()?.metadata.deletionTimestamp).toBeUndefined();
  });

  it('stops at a canary that cannot prune', async () => {
    const stage = await deployed(staged({}, { progressDeadline: '5m' }));
    cause(stage);
    await stage.wait(20);
    await stage.report('canary', { rolloutStatus: 'Failed' });
    await stage.wait(600);
    expect([stage.record().reason, stage.holds[1]]).toEqual(['Halted', 'Release v1']);
  });
});

describe('a staged removal', () => {
  it('waits out a freeze', async () => {
    const stage = await deployed(staged({ freezes: [{ schedule: '0 10 * * *', duration: '1h' }] }));
    await stage.apply(placement('team/fleet', ['canary', 'prod'], { predicates: predicates('canary') }));
    await stage.wait(600);
    expect([stage.record().reason, stage.holds[1]]).toEqual(['OutsideWindow', 'Release v1']);
    await stage.wait(3600);
    expect(stage.holds).toEqual(['Release v1', 'Release nothing']);
  });

  it('is undone at once by enabling the policy again', async () => {
    const stage = await deployed();
    await stage.apply(web('v1', { ...staged(), disabled: true }));
    await stage.apply(web('v1', staged()));
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('goes by the group that a cluster was in last', async () => {
    const stage = await deployed();
    await stage.apply(cluster('canary', 'prod'), cluster('prod', 'canary'));
    CAUSES['is deleted with its binding and its Placement'](stage);
    await stage.wait();
    expect(stage.holds).toEqual(['Release v1', 'Release nothing']);
  });

  it('is not needed where nothing would be pruned', async () => {
    const stage = new Stage();
    await stage.rollOut(web('v1', { ...staged(), remediationAction: 'inform' }), OLD_AGENT);
    stage.store.delete('Policy', 'team/web');
    await stage.wait();
    expect([stage.root(), ...stage.holds]).toEqual([undefined, 'nothing', 'nothing']);
  });

  it('waits for a person when the strategy is lost with the policy', async () => {
    const stage = await deployed();
    await stage.apply(web('v1', {}));
    stage.store.delete('Policy', 'team/web');
    await stage.wait(60);
    expect([stage.record().reason, ...stage.holds]).toEqual(['RemovalHeld', 'Release v1', 'Release v1']);
    await stage.order({ confirmRemoval: { token: stage.record().removal.token } });
    expect(stage.holds).toEqual(['Remove v1', 'Remove v1']);
  });

  it.each([
    [undefined, 'Release v1'],
    ['Immediate', 'Remove v1'],
  ])('that one edit orders with removal: %s leaves %s', async (removal, held) => {
    const stage = await deployed();
    await stage.apply(web('v1', { ...staged({ removal }), disabled: true }));
    await stage.wait(60);
    expect(stage.holds).toEqual([held, held]);
  });

  it('says that it prunes, in a pause and in a wave', async () => {
    const stage = await deployed();
    await stage.order({ paused: true });
    stage.store.delete('Policy', 'team/web');
    await stage.wait();
    expect(stage.record().message).toContain("Resume to prune the policy's objects on canary and prod");
    await stage.order({ paused: false });
    expect(stage.record().message).toContain('Wave 1 of 2 (canary) of a removal waits for canary');
  });

  it('says that it is stuck when its namespace is deleted, which takes the record for good', async () => {
    const stage = await deployed();
    stage.fault = ({ verb, kind }) => (verb === 'create' && kind === 'PolicyRollout' ? 'Refused' : undefined);
    stage.store.delete('PolicyRollout', 'team/policy-web');
    stage.store.delete('Policy', 'team/web');
    await stage.wait(60);
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
    expect(stage.root().status.conditions[0]).toMatchObject({
      reason: 'RemovalHeld',
      message: expect.stringContaining('tranche.dev/staged-removal'),
    });
  });

  it("follows a set's waves for its member", async () => {
    const stage = new Stage();
    const set = object(KINDS.PolicySet, 'team/shop', { spec: { policies: ['web'], ...staged() } });
    await stage.apply(web('v1', {}), set, binding(set, 'fleet'));
    for (const name of ['canary', 'prod']) await stage.report(name);
    stage.store.delete('Policy', 'team/web');
    await stage.wait(60);
    expect(stage.holds).toEqual(['Release nothing', 'Release v1']);
    for (const name of ['canary', 'prod']) await stage.report(name, OLD_AGENT);
    expect([stage.root(), ...stage.holds]).toEqual([undefined, 'nothing', 'nothing']);
  });
});

describe('a removal that may be an accident', () => {
  async function expectHeld(stage, words) {
    await stage.wait(60);
    expect(stage.record()).toMatchObject({ reason: 'RemovalHeld', message: expect.stringContaining(words) });
    expect(stage.holds[1]).toMatch(/^(Release|Wait) v1$/);
  }

  it.each([
    ['the decisions drop it', (stage) => stage.apply(), perGroup()],
    ['the decisions still name it', (stage) => stage.wait(), perGroup()],
    ['the decisions still name it, under All', (stage) => stage.wait(), { rolloutStrategy: { type: 'All' } }],
  ])(
    'is held when a ManagedCluster is made again with no labels, and meanwhile %s',
    async (_, meanwhile, spec) => {
      const stage = await deployed(spec);
      const matchExpressions = [{ key: 'environment', operator: 'Exists' }];
      const labelled = [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }];
      await stage.apply(placement('team/fleet', ['canary', 'prod'], { predicates: labelled }));
      stage.store.delete('ManagedCluster', 'prod');
      await meanwhile(stage);
      stage.store.create({ ...cluster('prod'), metadata: { name: 'prod' } });
      await stage.wait();
      await stage.apply();
      await expectHeld(stage, 'the ManagedCluster was made again');
    },
  );

  it.each([0, 30_000])(
    'is held when the bindings go with their CRD, and their watch lags by %i ms',
    async (lagMs) => {
      const crd = object(
        KINDS.CustomResourceDefinition,
        'placementbindings.policy.open-cluster-management.io',
      );
      const stage = new Stage();
      await stage.apply(crd);
      await stage.rollOut(web('v1'));
      stage.lagMs = (kind) => (kind === 'PlacementBinding' ? lagMs : 0);
      stage.store.delete('PlacementBinding', 'team/web');
      stage.store.delete(crd.kind, crd.metadata.name);
      await stage.apply(crd);
      stage.hub.sweep();
      await expectHeld(stage, 'a CRD that places policies');
    },
  );

  it('is held when the root is restored before its binding', async () => {
    const stage = new Stage();
    await stage.rollOut(web('v1'));
    await stage.restart(() => {
      stage.store.delete('PlacementBinding', 'team/web');
      stage.store.delete('Policy', 'team/web');
      stage.put(web('v1'));
    });
    await expectHeld(stage, 'the policy was restored');
  });

  it('counts toward maxRemovals by what the cluster holds', async () => {
    const limited = perGroup({}, { maxRemovals: 0 });
    const stage = await deployed(limited);
    const keeping = web('v1', limited);
    keeping.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'None';
    await stage.apply(
      keeping,
      placement('team/fleet', ['canary', 'prod'], { predicates: predicates('canary') }),
    );
    await expectHeld(stage, 'over maxRemovals');
  });
});

it('goes by waves that the policy got while its first rollout was unfinished', async () => {
  const stage = new Stage();
  await stage.apply(web('v1', {}));
  await stage.apply(web('v1', staged()));
  await stage.apply(web('v1', { ...staged(), disabled: true }));
  expect(stage.holds).toEqual(['Release nothing', 'Release v1']);
});
