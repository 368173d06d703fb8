import { expect, it } from 'vitest';
import { APPS_GROUP, KINDS } from '#api';
import { hubObjectsFrom } from '#targeting';
import { object } from '../../../../test/support/builders.js';
import { recordedRollout } from './recorded-rollout.js';

const NAMES = ['a', 'b', 'c'];
const FLEET = [
  ...NAMES.map((name) => object(KINDS.ManagedCluster, name)),
  object(KINDS.Policy, 'team/web', { spec: { disabled: false, 'policy-templates': [] } }),
  object(KINDS.PlacementRule, 'team/fleet', {
    spec: {},
    status: { decisions: NAMES.map((clusterName) => ({ clusterName })) },
  }),
  object(KINDS.PlacementBinding, 'team/web', {
    placementRef: { apiGroup: APPS_GROUP, kind: 'PlacementRule', name: 'fleet' },
    subjects: [{ kind: 'Policy', name: 'web' }],
  }),
];
const COMPANY = object(KINDS.FleetStrategy, 'company', {
  spec: {
    mode: 'Required',
    namespaceSelector: { matchLabels: { governed: 'true' } },
    stages: [{ name: 'prod', clusterSelector: {}, waveSizes: [1] }],
    rolloutStrategy: { type: 'ProgressivePerGroup' },
  },
});

function wavesOf(strategies, fleetStrategy?) {
  const record = object(KINDS.PolicyRollout, 'team/policy-web', { status: { fleetStrategy } });
  const { rollout, wavesKnown } = recordedRollout(hubObjectsFrom([...FLEET, ...strategies]), record);
  return (
    wavesKnown && rollout.waves.flatMap(({ name, clusters }) => clusters.map((each) => `${name} ${each}`))
  );
}

it("cuts the waves by the record's FleetStrategy, with no need of the namespace's labels", () => {
  expect(wavesOf([COMPANY], { name: 'company' })).toEqual(['prod/1 a', 'prod/2 b', 'prod/2 c']);
});

it('leaves out a FleetStrategy that the record does not name', () => {
  expect(wavesOf([COMPANY])).toEqual(['all a', 'all b', 'all c']);
});

it('does not guess at the waves of one that cannot be read', () => {
  expect(wavesOf([], { name: 'company' })).toBe(false);
});
