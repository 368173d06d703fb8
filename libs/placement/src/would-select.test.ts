import { expect, it } from 'vitest';
import { CLUSTER_CONDITIONS, KINDS, kubeTime, TAINTS } from '#api';
import { cluster, labelled, make, NOW, placement, where } from '../test/builders.js';
import { BUILT_IN_SETS, wouldSelect } from './index.js';

const type = CLUSTER_CONDITIONS.available;
const offline = (...taints) =>
  cluster(
    'a',
    { env: 'prod' },
    {
      conditions: [{ type, status: 'Unknown' }],
      taints: [{ key: TAINTS.unreachable, effect: 'NoSelect' }, ...taints],
    },
  );
const drained = offline({ key: 'drain', effect: 'NoSelect', timeAdded: kubeTime(NOW - 60_000) });
const tolerating = (tolerationSeconds) =>
  placement({ tolerations: [{ key: 'drain', operator: 'Exists', tolerationSeconds }] });

it.each([
  ['only being offline keeps it out', placement({ numberOfClusters: 0 }), offline(), true],
  ['its labels do not match', placement(where(labelled({ env: 'dev' }))), offline(), false],
  ['it is in none of the named sets', placement({ clusterSets: ['blue'] }), offline(), false],
  ['it has a taint of its own', placement(), drained, false],
  ['that taint is still tolerated', tolerating(61), drained, true],
  ['it no longer is', tolerating(60), drained, false],
  [
    'a rule asks for available clusters',
    make(KINDS.PlacementRule, 'r', { spec: { clusterConditions: [{ type, status: 'True' }] } }),
    offline(),
    true,
  ],
])('when %s', (_, given, candidate, expected) => {
  expect(wouldSelect(given, candidate, BUILT_IN_SETS, NOW)).toBe(expected);
});
