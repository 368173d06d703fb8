import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cluster, grouped, labelled, placement, run, where } from '../test/builders.js';
import { BUILT_IN_SETS, isAffectedBy } from './index.js';

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const anyCluster = (name) =>
  fc
    .tuple(
      fc.constantFrom('prod', 'dev'),
      fc.constantFrom('eu', 'us'),
      maybe([{ key: 'a', effect: 'NoSelect' }]),
      maybe({ cpu: '1' }, { cpu: '9' }),
      maybe({ kubernetes: 'v1' }),
    )
    .map(([env, region, taints, allocatable, version]) =>
      cluster(name, { env, region }, { taints, allocatable, version }),
    );
const anySpec = fc
  .tuple(
    maybe(
      where(labelled({ env: 'prod' })),
      where({ celSelector: { celExpressions: ['has(managedCluster.status.version)'] } }),
    ),
    maybe(
      grouped({ decisionGroups: [{ groupName: 'eu', groupClusterSelector: labelled({ region: 'eu' }) }] }),
    ),
    maybe({
      numberOfClusters: 1,
      prioritizerPolicy: { configurations: [{ scoreCoordinate: { builtIn: 'ResourceAllocatableCPU' } }] },
    }),
  )
  .map((parts) => Object.assign({}, ...parts));

it('never misses a change that alters the result', () => {
  const side = fc.option(anyCluster('b'), { nil: undefined });
  const property = fc.property(anySpec, anyCluster('a'), side, side, (spec, other, previous, next) => {
    fc.pre(!isAffectedBy(placement(spec), { previous, next }, BUILT_IN_SETS));
    expect(run(spec, [other, next].filter(Boolean))).toEqual(run(spec, [other, previous].filter(Boolean)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('ignores labels and status that the Placement does not read', () => {
  const change = {
    previous: cluster('a', { env: 'prod' }),
    next: cluster('a', { env: 'prod', team: 'x' }, { allocatable: { cpu: '2' } }),
  };
  expect(isAffectedBy(placement(where(labelled({ env: 'prod' }))), change, BUILT_IN_SETS)).toBe(false);
});
