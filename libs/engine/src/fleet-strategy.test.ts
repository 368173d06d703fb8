import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { validate } from '#api/schemas';
import { binding, object, perGroup, placement } from '../../../test/support/builders.js';
import { web } from '../test/stage.js';
import { company, StagedFleet, stageOf } from '../test/staged-fleet.js';

const FAILED = { compliant: 'NonCompliant', rolloutStatus: 'Failed' };
const GATED = { rolloutStrategy: { requireApproval: ['prod'] } };
const ALL = { rolloutStrategy: { type: 'All' } };

const grouped = (groups, more) =>
  placement('team/fleet', [], {
    decisionStrategy: {
      groupStrategy: {
        decisionGroups: Object.entries(groups).map(([groupName, environment]) => ({
          groupName,
          groupClusterSelector: { labelSelector: { matchLabels: { environment } } },
        })),
        ...more,
      },
    },
  });
const only = (environment) =>
  placement('team/fleet', [], {
    predicates: [{ requiredClusterSelector: { labelSelector: { matchLabels: { environment } } } }],
  });

/** v1, by default with no strategy of its own, is everywhere before the FleetStrategy comes. */
async function governed(spec, prod = 1, own = {}) {
  const fleet = new StagedFleet(prod);
  await fleet.apply(web('v1', own));
  await fleet.thrive();
  await fleet.apply(company(spec));
  return fleet;
}

it('puts an existing policy into waves, and rewrites no replica when it is made or edited', async () => {
  const fleet = new StagedFleet(2);
  await fleet.apply(web('v1', {}));
  await fleet.thrive();
  const [{ rolloutUID }, replicas] = [fleet.record(), fleet.names.map((name) => fleet.replica(name))];
  await fleet.apply(company());
  await fleet.apply(company(GATED));
  expect(fleet.names.map((name) => fleet.replica(name))).toEqual(replicas);
  expect(fleet.record()).toMatchObject({
    rolloutUID,
    reason: 'Succeeded',
    fleetStrategy: { name: 'company' },
  });
  await fleet.apply(web('v2', {}));
  expect([fleet.having('v1'), fleet.having('v2')]).toEqual([['prod', 'prod-2'], ['canary']]);
  expect(
    [fleet.replica('canary'), fleet.store.get('PolicyRollout', 'team/policy-web')].flatMap(validate),
  ).toEqual([]);
});

it('costs a policy no pass when an edit changes nothing for it', async () => {
  const fleet = await governed();
  await fleet.wait(10);
  const { edition } = fleet.hub.engine.desiredState;
  fleet.requests.length = 0;
  await fleet.apply(company({ namespaceSelector: {} }), company({ mode: 'Default' }, 'another'));
  expect([fleet.hub.engine.desiredState.edition, fleet.requests]).toEqual([edition, []]);
});

it("cuts a stage to cumulative sizes, and then by the placement's groups", async () => {
  const fleet = await governed(
    { stages: [stageOf('canary'), stageOf('prod', { waveSizes: [1, '50%'] })] },
    8,
  );
  expect(fleet.waves).toEqual(['canary:1', 'prod/1:1', 'prod/2:3', 'prod/3:4']);
  await fleet.apply(grouped({ big: 'prod' }, { clustersPerDecisionGroup: 6 }));
  expect(fleet.waves.slice(3)).toEqual(['prod/3/big/1:2', 'prod/3/big/2:2']);
});

it.each([
  ['Default, for a policy with no strategy', [company({ mode: 'Default' })], {}, 'company'],
  ['no Default, for one with its own', [company({ mode: 'Default' })], ALL, undefined],
  ['Required before Default', [company({ mode: 'Default' }, 'a'), company({}, 'b')], {}, 'b'],
  ['the first by name', [company({}, 'b'), company({}, 'a')], {}, 'a'],
  [
    'none for another namespace',
    [company({ namespaceSelector: { matchLabels: { tier: 'x' } } })],
    {},
    undefined,
  ],
  [
    "one for its namespace's label",
    [
      company({ namespaceSelector: { matchLabels: { tier: 'x' } } }),
      object(KINDS.Namespace, 'team', { metadata: { labels: { tier: 'x' } } }),
    ],
    {},
    'company',
  ],
])('chooses %s', async (_, objects, spec, name) => {
  const fleet = new StagedFleet();
  await fleet.apply(...objects, web('v1', spec));
  expect([fleet.record().fleetStrategy?.name, fleet.having('v1').length]).toEqual([name, name ? 1 : 2]);
});

describe('an author gets no change to prod', () => {
  const set = object(KINDS.PolicySet, 'team/fast', { spec: { policies: ['web'], ...ALL } });
  const ignored = { ignoreClusterRolloutStatus: { matchLabels: { environment: 'canary' } } };
  it.each([
    ['by type All', () => [web('v2', ALL)]],
    ['by a timeout', () => [web('v2', perGroup({ timeout: '1s' }))]],
    [
      'by a short deadline within a budget',
      () => [web('v2', perGroup({ progressDeadline: '1s', maxFailures: 9 }))],
    ],
    ['by ignoring the canary', () => [web('v2', perGroup({}, ignored))]],
    [
      'by making prod mandatory',
      () => [web('v2', perGroup({ mandatoryDecisionGroups: [{ groupName: 'prod' }] }))],
    ],
    ["by giving prod the canary's name", () => [grouped({ canary: 'prod', prod: 'canary' }), web('v2', {})]],
    ['by a set', () => [set, binding(set, 'fleet'), web('v2', {})]],
  ])('%s', async (_, edit) => {
    const fleet = await governed({ rolloutStrategy: { progressivePerGroup: { maxFailures: 1 } } });
    await fleet.apply(...edit());
    await fleet.wait(60);
    expect(fleet.having('v2')).toEqual(['canary']);
  });

  it('by dropping the label that selects it', async () => {
    const fleet = new StagedFleet();
    const labelled = web('v1', {});
    labelled.metadata.labels = { tier: 'x' };
    await fleet.apply(company({ policySelector: { matchLabels: { tier: 'x' } } }), labelled);
    await fleet.thrive();
    const bare = web('v2', ALL);
    fleet.store.update({
      ...fleet.root(),
      metadata: { ...fleet.root().metadata, labels: {} },
      spec: bare.spec,
    });
    await fleet.wait();
    expect([fleet.having('v2'), fleet.record().reason]).toEqual([[], 'StrategyRemoved']);
    await fleet.apply(company({ policySelector: { matchLabels: { tier: 'y' } } }));
    expect(fleet.having('v2')).toEqual(['canary', 'prod']);
  });

  it('by moving clusters into a wave that was approved', async () => {
    const fleet = await governed(GATED, 3);
    await fleet.apply(grouped({ big: 'prod' }, { clustersPerDecisionGroup: 1 }), web('v2', {}));
    await fleet.approve('prod/big/1');
    await fleet.apply(grouped({ big: 'prod' }, { clustersPerDecisionGroup: 2 }));
    await fleet.thrive();
    expect([fleet.having('v2'), fleet.record().reason]).toEqual([['canary'], 'WaitingForApproval']);
  });

  it('by cutting the wave that was approved back to what a replica remembers', async () => {
    const cut = (clustersPerDecisionGroup) => grouped({ big: 'prod' }, { clustersPerDecisionGroup });
    const fleet = new StagedFleet(3);
    await fleet.apply(company(), cut(2), web('v1', {}));
    await fleet.thrive();
    await fleet.apply(company(GATED), cut(1), web('v2', {}));
    await fleet.approve('prod/big/1');
    await fleet.apply(cut(2));
    await fleet.thrive();
    expect(fleet.having('v2')).toEqual(['canary']);
  });

  it("by a set that takes prod out of the canary's rollout", async () => {
    const fleet = await governed();
    const prod = { ...only('prod'), metadata: { namespace: 'team', name: 'prod' } };
    await fleet.apply(prod, set, binding(set, 'prod'));
    await fleet.thrive();
    await fleet.apply(web('v2', {}));
    await fleet.wait(60);
    expect(fleet.having('v2')).toEqual(['canary']);
    expect(fleet.store.get('PolicyRollout', 'team/policyset-fast').status.message).toContain('policy-web');
    await fleet.report('canary');
    expect(fleet.having('v2')).toEqual(['canary', 'prod']);
  });

  it("by letting the canary's removal pass for a trial of the change", async () => {
    const fleet = await governed({}, 3);
    await fleet.apply(only('prod'));
    await fleet.wait(15);
    await fleet.apply(web('v2', {}));
    await fleet.report('canary');
    expect(fleet.having('v2')).toEqual(['prod']);
  });

  it('nor a removal past its limit, by a strategy that makes no sense', async () => {
    const fleet = await governed({ rolloutStrategy: { removal: 'Immediate', maxRemovals: 1 } }, 2);
    const windows = [{ schedule: '99 * * * *', duration: '1h' }];
    await fleet.apply(web('v1', { rolloutStrategy: { windows } }), only('canary'));
    await fleet.wait(30);
    expect([fleet.holds[1], fleet.record().removal?.clusters]).toEqual(['Release v1', 2]);
  });

  it('past its budget, by cutting it into groups', async () => {
    const fleet = await governed({ rolloutStrategy: { progressivePerGroup: { maxFailures: 1 } } }, 3);
    await fleet.apply(grouped({ big: 'prod' }, { clustersPerDecisionGroup: 1 }), web('v2', {}));
    await fleet.report('canary');
    for (const name of ['prod', 'prod-2']) await fleet.report(name, FAILED);
    expect([fleet.having('v2').length, fleet.record().reason]).toEqual([3, 'TooManyFailures']);
  });
});

describe('where a change reaches no cluster of the first stage', () => {
  async function bypassed() {
    const progressivePerGroup = { maxFailures: 2, mandatoryDecisionGroups: [{ groupName: 'canary' }] };
    const fleet = new StagedFleet(3);
    await fleet.apply(company({ rolloutStrategy: { progressivePerGroup } }), only('prod'), web('v1', {}));
    return fleet;
  }

  it('one goes alone, and the rest once it has passed', async () => {
    const fleet = await bypassed();
    expect(fleet.having('v1')).toEqual(['prod']);
    expect(fleet.record().message).toContain('reaches no cluster of stage canary, so one goes alone');
    await fleet.report('prod');
    expect(fleet.having('v1')).toHaveLength(3);
  });

  it('that one may not fail, whatever the budget', async () => {
    const fleet = await bypassed();
    await fleet.report('prod', FAILED);
    expect([fleet.having('v1'), fleet.record().reason]).toEqual([['prod'], 'TooManyFailures']);
  });
});

it("counts what is stricter in a policy's own strategy, and shows where each part comes from", async () => {
  const fleet = await governed({ rolloutStrategy: { progressivePerGroup: { minSuccessTime: '10s' } } });
  await fleet.apply(
    grouped({ eu: 'prod' }),
    web('v2', perGroup({ minSuccessTime: '1s' }, { requireApproval: ['eu'] })),
  );
  await fleet.report('canary');
  await fleet.wait(5);
  expect(fleet.record().reason).toBe('Soaking');
  await fleet.thrive();
  expect([fleet.having('v2'), fleet.record().reason]).toEqual([['canary'], 'WaitingForApproval']);
  expect(fleet.record().fleetStrategy.settings.slice(1)).toEqual([
    { name: 'minSuccessTime', value: '10s', from: 'FleetStrategy' },
    { name: 'waitingClusters', value: 'Preview', from: 'Default' },
    { name: 'removal', value: 'Staged', from: 'Default' },
    { name: 'minSuccessTime', value: '1s', from: 'Policy', overruled: true },
    { name: 'requireApproval', value: '["eu"]', from: 'Policy' },
  ]);
});

it.each([
  ['no strategy of its own', {}],
  ['an All that was overruled', ALL],
])('releases nothing when it is deleted under a policy with %s', async (_, spec) => {
  const fleet = await governed(GATED);
  await fleet.apply(web('v2', spec));
  await fleet.restart(() => fleet.store.delete('FleetStrategy', 'company'));
  await fleet.thrive();
  expect([fleet.having('v2'), fleet.record().reason]).toEqual([['canary'], 'StrategyRemoved']);
  await fleet.apply(web('v2', { rolloutStrategy: { type: 'All', all: {} } }));
  expect(fleet.having('v2')).toEqual(['canary', 'prod']);
});

it.each([
  [{ rolloutStrategy: { requireApproval: ['prd'] } }, 'names "prd", and the stages are canary, prod, others'],
  [{ mode: 'required' }, 'spec.mode'],
  [{ stages: [stageOf('prod', { waveSizes: [0] })] }, 'spec.stages[0].waveSizes'],
  [{ policySelector: { matchExpressions: [{ key: 'a', operator: 'Is' }] } }, 'spec.policySelector'],
])('releases nothing under a bad one: %j', async (spec, words) => {
  const fleet = await governed(spec);
  await fleet.apply(web('v2', ALL));
  expect([fleet.having('v1').length, fleet.record().reason]).toEqual([2, 'InvalidStrategy']);
  expect(fleet.record().message).toContain(words);
});

it('removes a deleted policy stage by stage, though its replicas are from before', async () => {
  const fleet = await governed(GATED);
  fleet.store.delete('Policy', 'team/web');
  await fleet.thrive();
  expect([fleet.holds, fleet.record().reason]).toEqual([
    ['Release nothing', 'Release v1'],
    'WaitingForApproval',
  ]);
});

describe('a removal of replicas from before the FleetStrategy', () => {
  const IMMEDIATE = { rolloutStrategy: { type: 'All', removal: 'Immediate' } };
  const withdrawals = {
    deleted: (fleet) => fleet.store.delete('Policy', 'team/web'),
    disabled: (fleet, spec) => fleet.put(web('v1', { ...spec, disabled: true })),
  };

  it('goes by waveSizes', async () => {
    const fleet = await governed(
      { stages: [stageOf('canary'), stageOf('prod', { waveSizes: [1, '50%'] })] },
      6,
    );
    fleet.store.delete('Policy', 'team/web');
    await fleet.wait();
    await fleet.report('canary');
    expect(fleet.waves).toEqual(['canary:1', 'prod/1:1', 'prod/2:2', 'prod/3:3']);
    expect(fleet.having('v1')).toEqual(fleet.names.slice(2));
  });

  describe.each(['deleted', 'disabled'])('of a %s policy', (how) => {
    it.each([
      ['no strategy of its own', {}],
      ['an All that was overruled', ALL],
      ['an Immediate that was overruled', IMMEDIATE],
    ])('with %s is held when the FleetStrategy goes, until it is confirmed', async (_, spec) => {
      const fleet = await governed(GATED, 1, spec);
      withdrawals[how](fleet, spec);
      await fleet.thrive();
      fleet.store.delete('FleetStrategy', 'company');
      await fleet.thrive();
      await fleet.restart();
      expect([fleet.having('v1'), fleet.record().reason]).toEqual([['prod'], 'RemovalHeld']);
      await fleet.order({ confirmRemoval: { token: fleet.record().removal.token } });
      await fleet.wait();
      expect(fleet.having('v1')).toEqual([]);
    });

    it('is held though the FleetStrategy went first, and is staged when that is back', async () => {
      const fleet = await governed(GATED);
      fleet.store.delete('FleetStrategy', 'company');
      await fleet.thrive();
      withdrawals[how](fleet, {});
      await fleet.thrive();
      expect([fleet.having('v1'), fleet.record().reason]).toEqual([['canary', 'prod'], 'RemovalHeld']);
      await fleet.apply(company(GATED));
      await fleet.thrive();
      expect([fleet.having('v1'), fleet.record().reason]).toEqual([['prod'], 'WaitingForApproval']);
    });

    it('goes at once under a strategy of its own, if the FleetStrategy went earlier', async () => {
      const fleet = await governed(GATED, 1, ALL);
      fleet.store.delete('FleetStrategy', 'company');
      await fleet.thrive();
      await fleet.restart();
      expect(fleet.store.get('Policy', 'team/web').metadata.finalizers ?? []).toEqual([]);
      withdrawals[how](fleet, ALL);
      await fleet.thrive();
      expect(fleet.having('v1')).toEqual([]);
    });
  });
});

describe('groupSettings', () => {
  const settings = (type, ...groupSettings) => web('v1', { rolloutStrategy: { type, groupSettings } });

  it('give each group its own soak, which its replicas carry and a restart keeps', async () => {
    const fleet = new StagedFleet();
    await fleet.apply(settings('ProgressivePerGroup', { name: 'prod', minSuccessTime: '1m' }));
    await fleet.thrive(40);
    await fleet.restart();
    expect(fleet.record().waves.map(({ state }) => state)).toEqual(['Passed', 'Soaking']);
    expect(fleet.replica('prod').spec.rolloutStrategy.progressivePerGroup.minSuccessTime).toBe('60000ms');
    await fleet.thrive(30);
    expect(fleet.record().reason).toBe('Succeeded');
  });

  it.each(['Progressive', 'ProgressivePerGroup'])(
    'give one its own concurrency and budget under %s',
    async (type) => {
      const fleet = new StagedFleet(5);
      await fleet.apply(settings(type, { name: 'prod', maxConcurrency: 2, maxFailures: 1 }));
      await fleet.report('canary');
      expect(fleet.having('v1')).toHaveLength(3);
      await fleet.report('prod', FAILED);
      await fleet.report('prod-2', FAILED);
      expect([fleet.having('v1').length, fleet.record().reason]).toEqual([4, 'TooManyFailures']);
    },
  );

  it('ask two different people to approve', async () => {
    const fleet = new StagedFleet();
    await fleet.apply(settings('ProgressivePerGroup', { name: 'prod', approvals: 2 }));
    await fleet.report('canary');
    const approvals = [];
    for (const by of ['ops', 'ops', undefined, 'security']) {
      expect(fleet.having('v1')).toEqual(['canary']);
      approvals.push(fleet.signed({ group: 'prod', by }));
      await fleet.order({ approvals });
    }
    expect(fleet.having('v1')).toEqual(['canary', 'prod']);
    expect(fleet.record().waves[1].approvals).toEqual({ needed: 2, by: ['ops', 'security'] });
  });
});
