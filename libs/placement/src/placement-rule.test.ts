import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { cluster, make, NOW } from '../test/builders.js';
import { fleetOf, readDecisions, schedule } from './index.js';

const fleet = fleetOf([
  cluster('a', { env: 'prod' }, { allocatable: { cpu: '4' }, taints: [{ key: 'any', effect: 'NoSelect' }] }),
  cluster(
    'b',
    { name: 'bee' },
    { allocatable: { cpu: '16' }, conditions: [{ type: 'Ready', status: 'False' }] },
  ),
  cluster('c', {}, { allocatable: { cpu: '500m' }, conditions: [{ type: 'Ready', status: 'True' }] }),
]);
const rule = (spec, status = undefined) =>
  make(KINDS.PlacementRule, 'r', { metadata: { generation: 2 }, spec, status });
const holdingC = { decisions: [{ clusterName: 'c' }] };
const decide = (given) => readDecisions(schedule(given, fleet, NOW).placement, [], { builtin: true });

it.each([
  ['every cluster, with no sets and despite taints', rule({}), ['a', 'b', 'c']],
  ['by label', rule({ clusterSelector: { matchLabels: { env: 'prod' } } }), ['a']],
  [
    'by name, in place of the selector',
    rule({ clusters: [{ name: 'bee' }, { name: 'c' }], clusterSelector: { matchLabels: { env: 'prod' } } }),
    ['b', 'c'],
  ],
  [
    'those whose conditions do not contradict',
    rule({ clusterConditions: [{ type: 'Ready', status: 'True' }] }),
    ['a', 'c'],
  ],
  ['the present picks first', rule({ clusterReplicas: 2 }, holdingC), ['a', 'c']],
  ['the largest', rule({ clusterReplicas: 1, resourceHint: { type: 'cpu' } }), ['b']],
  ['the smallest', rule({ clusterReplicas: 1, resourceHint: { type: 'cpu', order: 'asc' } }), ['c']],
  ['what another scheduler says', rule({ schedulerName: 'mine' }, holdingC), ['c']],
])('selects %s', (_, given, clusters) => {
  expect(decide(given)).toEqual({ groups: [{ index: 0, name: '', clusters }], declaredGroups: [] });
});

it('keeps its decisions through a bad selector, and reads as misconfigured', () => {
  const { groups, problem } = decide(
    rule({ clusterSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }, holdingC),
  );
  expect(groups[0].clusters).toEqual(['c']);
  expect(problem).toEqual({
    reason: 'Misconfigured',
    message: expect.stringContaining('spec.clusterSelector'),
  });
});

it('is half written until it has been scheduled for its present spec', () => {
  const stale = rule({}, { ...holdingC, observedGeneration: 1 });
  expect(readDecisions(stale, [], { builtin: true }).problem.reason).toBe('HalfWritten');
  expect(readDecisions(stale, [], { builtin: false }).problem).toBeUndefined();
});

it('keeps its decisions, and says why, when it lists too many conditions', () => {
  const clusterConditions = Array(201).fill({ type: 'Ready', status: 'True' });
  const { placement } = schedule(rule({ clusterConditions }, holdingC), fleet, NOW);
  expect(placement.status.decisions).toEqual(holdingC.decisions);
  expect(JSON.stringify(decide(placement))).toContain('spec.clusterConditions: has 201 entries');
});
