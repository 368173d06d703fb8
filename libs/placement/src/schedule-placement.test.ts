import { describe, expect, it } from 'vitest';
import { KINDS, kubeTime, LABELS, LIMITS } from '#api';
import {
  bind,
  cluster,
  grouped,
  labelled,
  make,
  NOW,
  numbered,
  placement,
  run,
  where,
} from '../test/builders.js';
import { fleetOf, schedulePlacement } from './index.js';

describe('candidates', () => {
  const blue = make(KINDS.ManagedClusterSet, 'blue');
  const member = cluster('a', { [LABELS.clusterSet]: 'blue' });
  const elsewhere = { ...bind('blue'), metadata: { name: 'blue', namespace: 'other' } };
  const misnamed = { ...bind('blue'), metadata: { name: 'mine', namespace: 'team' } };
  const leaving = { ...member, metadata: { ...member.metadata, deletionTimestamp: kubeTime(NOW) } };

  it.each([
    ['a binding in another namespace', {}, [blue, member, elsewhere], 'NoManagedClusterSetBindings'],
    ['a binding named unlike its set', {}, [blue, member, misnamed], 'NoManagedClusterSetBindings'],
    ['a binding to no set', {}, [member, bind('blue')], 'NoManagedClusterSetBindings'],
    ['a set that is not bound', { clusterSets: ['global'] }, [blue, member, bind('blue')], 'NoIntersection'],
    ['a cluster that is being deleted', {}, [blue, leaving, bind('blue')], 'AllManagedClusterSetsEmpty'],
    ['no match', where(labelled({ a: 'b' })), [blue, member, bind('blue')], 'NoManagedClusterMatched'],
    ['too few', { numberOfClusters: 2 }, [blue, member, bind('blue')], 'NotAllDecisionsScheduled'],
    [
      'an unlabelled cluster in the default set',
      {},
      [cluster('a'), bind('default')],
      'AllDecisionsScheduled',
    ],
  ])('%s', (_, spec, objects, reason) => {
    const { status } = schedulePlacement(placement(spec), fleetOf(objects), NOW);
    expect(status.conditions[1]).toMatchObject({ type: 'PlacementSatisfied', reason, observedGeneration: 1 });
  });

  it('ORs predicates, and ANDs the parts of one', () => {
    const onAws = { clusterClaims: [{ name: 'platform', value: 'AWS' }] };
    const claimSelector = { matchExpressions: [{ key: 'platform', operator: 'In', values: ['AWS'] }] };
    const clusters = [
      cluster('a', { env: 'prod' }, onAws),
      cluster('b', { env: 'prod' }),
      cluster('c', {}, onAws),
      cluster('d', { env: 'dev' }),
    ];
    const spec = where({ ...labelled({ env: 'prod' }), claimSelector }, labelled({ env: 'dev' }));
    expect(run(spec, clusters).names).toEqual(['a', 'd']);
  });
});

describe('taints', () => {
  const tainted = (taint) =>
    cluster(
      'a',
      {},
      {
        taints: [{ key: 'gpu', value: 'x', effect: 'NoSelect', timeAdded: kubeTime(NOW - 60_000), ...taint }],
      },
    );
  const exists = { key: 'gpu', operator: 'Exists' };

  it.each([
    ['no toleration', {}, [], false],
    ['PreferNoSelect', { effect: 'PreferNoSelect' }, [], true],
    ['an equal value', {}, [{ key: 'gpu', value: 'x' }], true],
    ['another value', {}, [{ key: 'gpu', value: 'y' }], false],
    ['another effect', {}, [{ ...exists, effect: 'NoSelectIfNew' }], false],
    ['any key', {}, [{ operator: 'Exists' }], true],
    ['a toleration that has just run out', {}, [{ ...exists, tolerationSeconds: 60 }], false],
    [
      'a taint that is yet to be stamped',
      { timeAdded: undefined },
      [{ ...exists, tolerationSeconds: 1 }],
      true,
    ],
  ])('%s', (_, taint, tolerations, selected) => {
    expect(run({ tolerations }, [tainted(taint)]).names).toEqual(selected ? ['a'] : []);
  });

  it('asks for another look when the longest matching toleration runs out', () => {
    const tolerations = [70, 90].map((tolerationSeconds) => ({ ...exists, tolerationSeconds }));
    expect(run({ tolerations }, [tainted({})]).recheckAtMs).toBe(NOW + 30_000);
  });

  it('lets NoSelectIfNew spare only a cluster that this Placement already has', () => {
    const objects = [tainted({ effect: 'NoSelectIfNew' })];
    expect(run({}, [...objects, ...run({}, [cluster('a')]).decisions]).names).toEqual(['a']);
    expect(run({}, [...objects, ...run({}, [cluster('a')], 'other').decisions]).names).toEqual([]);
  });
});

describe('ranking', () => {
  const clusters = [
    cluster('a', {}, { allocatable: { memory: '900Mi' } }),
    cluster('b', {}, { allocatable: { memory: '1Gi' } }),
  ];
  const one = { numberOfClusters: 1 };
  const by = (scoreCoordinate, weight = 1, mode = 'Exact') => ({
    ...one,
    prioritizerPolicy: { mode, configurations: [{ scoreCoordinate, weight }] },
  });
  const addOn = by({ type: 'AddOn', addOn: { resourceName: 'load', scoreName: 'free' } });
  const score = (validUntilMs) =>
    make(KINDS.AddOnPlacementScore, 'load', {
      metadata: { namespace: 'b' },
      status: { scores: [{ name: 'free', value: 10 }], validUntil: kubeTime(validUntilMs) },
    });
  const holding = (name, placementName) => run({}, [cluster(name)], placementName).decisions;

  it.each([
    ['ties go by name', one, [], 'a'],
    ['Steady keeps the present choice', one, holding('b', 'p'), 'b'],
    ['weight 0 turns Steady off', by({ builtIn: 'Steady' }, 0, 'Additive'), holding('b', 'p'), 'a'],
    ["Balance avoids another Placement's choice", one, holding('a', 'other'), 'b'],
    ['memory is compared by amount', by({ builtIn: 'ResourceAllocatableMemory' }), [], 'b'],
    ['a negative weight turns it around', by({ builtIn: 'ResourceAllocatableMemory' }, -1), [], 'a'],
    ['an add-on score counts', addOn, [score(NOW + 1000)], 'b'],
    ['an expired one does not', addOn, [score(NOW)], 'a'],
  ])('%s', (_, spec, objects, chosen) => {
    expect(run(spec, [...clusters, ...objects]).names).toEqual([chosen]);
  });

  it('asks for another look when a score expires', () => {
    expect(run(addOn, [...clusters, score(NOW + 1000)]).recheckAtMs).toBe(NOW + 1000);
  });
});

describe('groups', () => {
  const shape = ({ status }) =>
    status.decisionGroups.map((group) => [group.decisionGroupName, group.clusterCount, ...group.decisions]);

  it('gives a cluster to the first group that claims it, and no index to an empty group', () => {
    const decisionGroups = [
      { groupName: 'none', groupClusterSelector: labelled({ env: 'none' }) },
      { groupName: 'canary', clusterSelector: labelled({ env: 'canary' }) },
      { groupName: 'again', groupClusterSelector: labelled({ env: 'canary' }) },
    ];
    const result = run(grouped({ decisionGroups }), [cluster('a'), cluster('b', { env: 'canary' })]);
    expect(shape(result)).toEqual([
      ['canary', 1, 'p-decision-1'],
      ['', 1, 'p-decision-2'],
    ]);
    expect(result.names).toEqual(['b', 'a']);
  });

  it('stores 100 clusters in a decision, counting on across groups', () => {
    expect(shape(run(grouped({ clustersPerDecisionGroup: 150 }), numbered(151)))).toEqual([
      ['', 150, 'p-decision-1', 'p-decision-2'],
      ['', 1, 'p-decision-3'],
    ]);
  });

  it('makes each percentage of 100 clusters just that many', () => {
    const clusters = numbered(100);
    for (let percent = 1; percent <= 100; percent++) {
      expect(shape(run(grouped({ clustersPerDecisionGroup: `${percent}%` }), clusters))[0][1]).toBe(percent);
    }
  });

  it('stores an empty result as one empty decision', () => {
    expect(shape(run({}, []))).toEqual([['', 0, 'p-decision-1']]);
  });
});

describe('a mistake selects nothing and names its field', () => {
  const badSelector = { labelSelector: { matchExpressions: [{ key: 'a', operator: 'Exist' }] } };

  it.each([
    [where({}, badSelector), 'spec.predicates[1].requiredClusterSelector.labelSelector'],
    [where({ claimSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }), 'claimSelector'],
    [{ tolerations: [{ value: 'a' }] }, 'spec.tolerations[0]'],
    [{ tolerations: [{ key: 'a', operator: 'Exists', value: 'a' }] }, 'spec.tolerations[0]'],
    [{ prioritizerPolicy: { mode: 'Both' } }, 'spec.prioritizerPolicy.mode'],
    [{ prioritizerPolicy: { configurations: [{ scoreCoordinate: { builtIn: 'Spread' } }] } }, 'builtIn'],
    [{ prioritizerPolicy: { configurations: [{ scoreCoordinate: { type: 'AddOn' } }] } }, 'scoreCoordinate'],
    [grouped({ clustersPerDecisionGroup: '0%' }), 'clustersPerDecisionGroup'],
    [grouped({ decisionGroups: [{ groupName: 'a' }] }), 'decisionGroups[0].groupClusterSelector'],
    [
      grouped({ decisionGroups: [{ groupName: 'a', groupClusterSelector: badSelector }] }),
      'decisionGroups[0]',
    ],
  ])('%j', (spec, field) => {
    expect(run(spec, [cluster('a')])).toMatchObject({ names: [], mistake: expect.stringContaining(field) });
  });

  it('in a bound set', () => {
    const set = make(KINDS.ManagedClusterSet, 'bad', {
      spec: { clusterSelector: { selectorType: 'LabelSelector', ...badSelector } },
    });
    expect(run({}, [set, bind('bad')]).mistake).toContain('ManagedClusterSet bad');
  });

  it('past the limit on groups', () => {
    const singly = grouped({ clustersPerDecisionGroup: 1 });
    expect(run(singly, numbered(LIMITS.groupsPerPlacement)).mistake).toBeUndefined();
    expect(run(singly, numbered(LIMITS.groupsPerPlacement + 1)).mistake).toContain('over the limit');
  });
});
