import { describe, expect, it } from 'vitest';
import { KINDS, LABELS, TAINTS } from '#api';
import { fleetOf, schedule } from '#placement';
import { binding, object, perGroup, policy } from '../../../test/support/builders.js';
import { hubObjectsFrom } from './hub-objects.js';
import { Targeting } from './targeting.js';

const cluster = (name, taints = []) =>
  object(KINDS.ManagedCluster, name, {
    metadata: { labels: { name, [LABELS.clusterSet]: 'default' } },
    spec: { taints },
  });
const set = (name, spec) => object(KINDS.PolicySet, `ns/${name}`, { spec: { policies: ['web'], ...spec } });
const web = policy('ns/web', []);
const UNREACHABLE = { key: TAINTS.unreachable, effect: 'NoSelect' };

/** Binds a subject to a Placement of the named clusters. */
function bound(subject, names, body = {}, spec = {}) {
  const name = `${subject.metadata.name}-${names.join('')}`;
  const labelSelector = { matchExpressions: [{ key: 'name', operator: 'In', values: names }] };
  const placement = object(KINDS.Placement, `ns/${name}`, {
    spec: { predicates: [{ requiredClusterSelector: { labelSelector } }], ...spec },
  });
  return [subject, placement, binding(subject, name, { ...body, metadata: { name } })];
}

function targetingOf(given) {
  const objects = [cluster('a'), cluster('b'), cluster('c'), cluster('off', [UNREACHABLE]), web, ...given];
  objects.push(object(KINDS.ManagedClusterSetBinding, 'ns/default', { spec: { clusterSet: 'default' } }));
  const fleet = fleetOf(objects);
  const decided = objects.flatMap((each) => {
    if (each.kind !== 'Placement') return [each];
    const { placement, decisions } = schedule(each, fleet, 0);
    return [placement, ...decisions];
  });
  return new Targeting(hubObjectsFrom([...decided, ...fleet.sets], true), 'ns');
}

describe('which rollout governs a policy on each cluster', () => {
  it.each([
    ['bindings add up', [...bound(web, ['a']), ...bound(web, ['b'])], { a: 'policy-web', b: 'policy-web' }],
    [
      'a restricted binding adds none',
      [...bound(web, ['a']), ...bound(web, ['a', 'b'], { subFilter: 'restricted' })],
      { a: 'policy-web' },
    ],
    ['a set with no strategy only delivers', bound(set('plain'), ['a']), { a: 'policy-web' }],
    [
      "the first set by name with a strategy, before the policy's own",
      [
        ...bound(web, ['a', 'b', 'c']),
        ...bound(set('y', perGroup()), ['a', 'b']),
        ...bound(set('x', perGroup()), ['a']),
      ],
      { a: 'policyset-x', b: 'policyset-y', c: 'policy-web' },
    ],
    [
      'an exclusion holds for its set alone',
      [
        ...bound(web, ['a']),
        ...bound(set('x', { ...perGroup(), exclusions: [{ policyName: 'web', clusterNames: ['a', 'b'] }] }), [
          'a',
          'b',
          'c',
        ]),
      ],
      { a: 'policy-web', c: 'policyset-x' },
    ],
    [
      'a reference whose group and kind disagree is inert',
      bound(web, ['a'], {
        placementRef: { apiGroup: 'apps.open-cluster-management.io', kind: 'Placement', name: 'web-a' },
      }),
      {},
    ],
  ])('%s', (_, objects, expected) => {
    expect(Object.fromEntries(targetingOf(objects).reach('web').clusters)).toEqual(expected);
  });

  it("does not hand a set's offline cluster to a binding that tolerates it, which would release it at once", () => {
    const tolerant = bound(web, ['off'], {}, { tolerations: [{ operator: 'Exists' }] });
    const { clusters, offline } = targetingOf([
      ...tolerant,
      ...bound(set('x', perGroup()), ['a', 'off']),
    ]).reach('web');
    expect([Object.fromEntries(clusters), Object.fromEntries(offline)]).toEqual([
      { a: 'policyset-x' },
      { off: 'policyset-x' },
    ]);
  });
});

it('stops even All while the placement of a set that would govern the policy is missing', () => {
  const [strict, , itsBinding] = bound(set('x', perGroup()), ['a']);
  expect(targetingOf([...bound(web, ['a']), strict, itsBinding]).rollout('policy-web').blockers).toEqual([
    {
      reason: 'Misconfigured',
      always: true,
      message: expect.stringContaining('Placement x-a is bound but does not exist'),
    },
  ]);
});

it('refuses a name that would not fit the label of a replica', () => {
  const name = 'n'.repeat(61);
  const [{ message }] = targetingOf([policy(`ns/${name}`, [])]).rollout(`policy-${name}`).blockers;
  expect(message).toContain('over 62 characters');
});

it('stops while the placement of a restricted binding that enforces is in doubt', () => {
  const body = { subFilter: 'restricted', bindingOverrides: { remediationAction: 'enforce' } };
  const [, , restricted] = bound(web, ['b'], body);
  expect(targetingOf([...bound(web, ['a', 'b']), restricted]).rollout('policy-web').blockers).toMatchObject([
    { reason: 'Misconfigured', message: expect.stringContaining('Placement web-b') },
  ]);
});
