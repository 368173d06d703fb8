import { describe, expect, it } from 'vitest';
import { APPS_GROUP, KINDS, parseSelector } from '#api';
import { hubObjectsFrom, Targeting } from '#targeting';
import { managedCluster } from '../test/builders.js';
import { fleetCsv } from './fleet-export.js';
import { surveyClusters } from './fleet-survey.js';

const NOW = '2027-01-01T00:00:00.000Z';
const good = { compliant: 'Compliant', health: 'Healthy' };
const bad = { compliant: 'NonCompliant' };

/** Each cluster's replicas of `base` and `web`. Only `base` is placed everywhere. By name, the worst come last. */
const FLEET = {
  'a-fine': [good, good],
  'b-undelivered': [undefined, good],
  'c-excepted': [good, bad],
  'd-waiting': [good, { ...bad, waiting: true }],
  'e-overdue': [good],
  'f-one': [good, bad],
  'g-two': [bad, bad],
  'h-offline': [good, bad],
  'i-degraded': [good, { ...good, health: 'Degraded', leftovers: 1 }],
};

function survey(filter = {}) {
  const names = Object.keys(FLEET);
  const clusters = names.map((name) =>
    managedCluster(name, name === 'h-offline' ? 'Unknown' : 'True', {
      half: name < 'f' ? 'first' : 'second',
    }),
  );
  const object = ({ apiVersion, kind }, name, body) => ({
    apiVersion,
    kind,
    metadata: { namespace: 'policies', name },
    ...body,
  });
  const objects = [
    ...['base', 'web'].map((name) =>
      object(KINDS.Policy, name, { spec: { disabled: false, 'policy-templates': [] } }),
    ),
    object(KINDS.PlacementRule, 'all', {
      spec: {},
      status: { decisions: names.map((clusterName) => ({ clusterName })) },
    }),
    object(KINDS.PlacementBinding, 'base', {
      placementRef: { apiGroup: APPS_GROUP, kind: 'PlacementRule', name: 'all' },
      subjects: [{ kind: 'Policy', name: 'base' }],
    }),
    object(KINDS.PolicyException, 'disk', {
      spec: { policies: ['web'], clusters: ['c-excepted'], action: 'Inform', until: '2028-01-01T00:00:00Z' },
    }),
  ];
  const targeting = new Targeting(hubObjectsFrom([...clusters, ...objects]), 'policies');
  const policies = ['base', 'web'].map((name, at) => ({
    targeting,
    name,
    replicas: new Map(
      names.flatMap((cluster) => (FLEET[cluster][at] ? [[cluster, FLEET[cluster][at]]] : [])),
    ),
  }));
  const signs = (name) => ({ renewedAtMs: Date.parse(NOW) - (name === 'e-overdue' ? 200_000 : 0) });
  const steps = surveyClusters({ clusters, policies, signs, reporters: () => [] }, filter, Date.parse(NOW));
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

const namesIn = ({ rows }) => rows.map(({ name }) => name);

it('puts the worst clusters and policies first, with a letter for each pair', () => {
  const all = survey();
  const { items, policies } = all.table(all.rows);
  expect(policies).toMatchObject([
    { name: 'web', clusters: 8, compliant: 3, nonCompliant: 4, degraded: 1 },
    { name: 'base', clusters: 9, compliant: 6, nonCompliant: 1, degraded: 0 },
  ]);
  expect(
    items.map(({ name, verdicts, compliant, health, old }) => [name, verdicts, compliant, health, old]),
  ).toEqual([
    ['i-degraded', 'DC', 'Compliant', 'Degraded', false],
    ['h-offline', 'NC', 'NonCompliant', 'Healthy', true],
    ['g-two', 'NN', 'NonCompliant', undefined, false],
    ['f-one', 'NC', 'NonCompliant', 'Healthy', false],
    ['e-overdue', '-C', 'Compliant', 'Healthy', false],
    ['c-excepted', 'EC', 'NonCompliant', 'Healthy', false],
    ['d-waiting', 'WC', 'NonCompliant', 'Healthy', false],
    ['b-undelivered', 'C?', undefined, 'Healthy', false],
    ['a-fine', 'CC', 'Compliant', 'Healthy', false],
  ]);
});

it('counts no old verdict, and keeps the counts while a state is chosen', () => {
  expect(survey({ state: 'Offline' }).counts).toMatchObject({
    clusters: 9,
    excused: 2,
    states: {
      NonCompliant: 4,
      Compliant: 3,
      NoReport: 1,
      Offline: 1,
      Degraded: 1,
      Leftovers: 1,
      Excepted: 1,
    },
  });
});

it('lists under each state as many clusters as it counts', () => {
  for (const [state, count] of Object.entries(survey().counts.states))
    expect(survey({ state }).rows, state).toHaveLength(count);
});

it.each([
  [{ search: 'G-T' }, ['g-two']],
  [{ selector: parseSelector('half notin (first)'), state: 'NonCompliant' }, ['g-two', 'f-one']],
  [{ policy: 'policies/base', state: 'NonCompliant' }, ['g-two']],
  [{ policy: 'policies/web', search: 'overdue' }, []],
  [{ policy: 'other/web' }, []],
])('filters by %j', (filter, names) => {
  expect(namesIn(survey(filter))).toEqual(names);
});

describe('the export', () => {
  function pages(rows, limit, filter = {}) {
    const texts = [];
    for (let after = ''; after !== undefined;) {
      const { text, last } = fleetCsv(survey(filter), { rows, limit }, after, NOW);
      texts.push(text);
      after = last;
    }
    return texts;
  }

  it.each([
    ['clusters', 9],
    ['verdicts', 17],
  ])('of %s is the same file at any page size', (rows, count) => {
    const [whole, ...more] = pages(rows, 100);
    expect([whole.trim().split('\n').length, more]).toEqual([count + 1, []]);
    for (const limit of [1, 2, 5]) {
      expect(pages(rows, limit).length).toBeGreaterThan(1);
      expect(pages(rows, limit).join('')).toBe(whole);
    }
  });

  it.each(['clusters', 'verdicts'])('of %s gives an offline cluster no verdict', (rows) => {
    const [, ...lines] = pages(rows, 100, { state: 'Offline' })[0].trim().split('\n');
    expect(lines[0]).toMatch(/^"h-offline",.*"(Unreachable|Offline)"/);
    expect(lines.join()).not.toContain('Compliant');
  });
});
