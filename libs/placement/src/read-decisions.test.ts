import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS } from '#api';
import { bind, cluster, grouped, labelled, make, NOW, placement } from '../test/builders.js';
import { fleetOf, readDecisions, schedule } from './index.js';

const decisionGroups = ['canary', 'prod'].map((groupName) => ({
  groupName,
  groupClusterSelector: labelled({ env: groupName }),
}));
const spec = grouped({ decisionGroups, clustersPerDecisionGroup: 2 });

function scheduled(environments, objects = [bind('global')], withSpec = spec) {
  const clusters = environments.map((env, index) => cluster(`c${index}`, { env }));
  return schedule(placement(withSpec), fleetOf([...objects, ...clusters]), NOW);
}

const read = ({ placement, decisions }, builtin = true) => readDecisions(placement, decisions, { builtin });

it('reads groups in index order, whatever the order of the decisions', () => {
  const result = scheduled(['prod', 'other', 'prod', 'prod']);
  expect(read({ ...result, decisions: result.decisions.toReversed() })).toEqual({
    declaredGroups: ['canary', 'prod'],
    groups: [
      { index: 0, name: 'prod', clusters: ['c0', 'c2'] },
      { index: 1, name: 'prod', clusters: ['c3'] },
      { index: 2, name: '', clusters: ['c1'] },
    ],
  });
});

it('keeps the stored digest as it is', () => {
  expect(scheduled(['canary', 'prod']).placement.status.decisionsDigest).toMatchInlineSnapshot(
    `"ebd6046ce220cd18d9cf05ed6c291433"`,
  );
});

it('tells an empty result from an unbound or misconfigured one', () => {
  expect(read(scheduled([]))).toEqual({ groups: [], declaredGroups: ['canary', 'prod'] });
  expect(read(scheduled(['prod'], [])).problem.reason).toBe('Unbound');
  expect(read(scheduled(['prod'], undefined, { tolerations: [{}] })).problem.reason).toBe('Misconfigured');
});

it('does not believe a status that is older than the spec', () => {
  const result = scheduled(['prod']);
  result.placement.metadata.generation++;
  expect(read(result).problem.reason).toBe('HalfWritten');
});

it('takes no mixture of two results for a whole one', () => {
  const environments = fc.array(fc.constantFrom('canary', 'prod', 'other'), { maxLength: 7 });
  const property = fc.property(environments, environments, fc.infiniteStream(fc.boolean()), (a, b, coins) => {
    const [before, after] = [scheduled(a), scheduled(b)];
    const either = () => (coins.next().value ? before : after);
    const chosen = either();
    const decisions = Array.from({ length: 7 }, (_, index) => either().decisions[index]).filter(Boolean);
    const { groups, problem } = read({ ...chosen, decisions });
    if (problem) expect(problem.reason).toBe('HalfWritten');
    else expect(groups).toEqual(read(chosen).groups);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

describe("another scheduler's decisions", () => {
  const decision = (name, clusters, labels = {}) =>
    make(KINDS.PlacementDecision, name, {
      metadata: { labels: { [LABELS.placement]: 'p', ...labels } },
      status: clusters && { decisions: clusters.map((clusterName) => ({ clusterName })) },
    });
  const whole = [decision('d', ['b', 'a'])];
  const group = { decisionGroupIndex: 0, decisionGroupName: '', decisions: ['d'], clusterCount: 2 };
  const second = decision('e', ['c'], { [LABELS.decisionGroupIndex]: '1' });

  it('are trusted with no status, only when this hub does not schedule the Placement', () => {
    const disabled = placement();
    disabled.metadata.annotations = { [ANNOTATIONS.schedulingDisabled]: 'true' };
    const trusted = { groups: [{ index: 0, name: '', clusters: ['a', 'b'] }], declaredGroups: [] };
    expect(read({ placement: placement(), decisions: whole }, false)).toEqual(trusted);
    expect(read({ placement: disabled, decisions: whole })).toEqual(trusted);
    expect(read({ placement: placement(), decisions: whole }).problem.reason).toBe('HalfWritten');
  });

  it('are whole when they agree with the status', () => {
    const status = { numberOfSelectedClusters: 2, decisionGroups: [group] };
    expect(read({ placement: { ...placement(), status }, decisions: whole }, false).problem).toBeUndefined();
  });

  it.each([
    ['there are none', undefined, []],
    ['one is not yet filled', undefined, [...whole, decision('e', undefined)]],
    ['a cluster is in two', undefined, [...whole, decision('e', ['a'])]],
    [
      'one index has two names',
      undefined,
      [...whole, decision('e', ['c'], { [LABELS.decisionGroupName]: 'x' })],
    ],
    ['the total differs', { numberOfSelectedClusters: 3 }, whole],
    ['a count differs', { decisionGroups: [{ ...group, clusterCount: 1 }] }, whole],
    ['a name differs', { decisionGroups: [{ ...group, decisionGroupName: 'x' }] }, whole],
    ['a decision is missing', { decisionGroups: [{ ...group, decisions: ['d', 'e'] }] }, whole],
    ['a group is not in the status', { decisionGroups: [group] }, [...whole, second]],
  ])('are half written when %s', (_, status, decisions) => {
    expect(read({ placement: { ...placement(), status }, decisions }, false).problem.reason).toBe(
      'HalfWritten',
    );
  });
});
