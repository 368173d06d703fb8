import { expect, it } from 'vitest';
import { rollout } from '../test/builders.js';
import { diffRevisions } from './revision-diff.js';

const record = rollout({ revisions: [{ revision: 'aaaa1111', rolloutUID: 'r1' }] }).status;
const named = (kind, name, more) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace: 'team', name },
  ...more,
});
const member = (spec, { overrides = [], lookups = {} } = {}) => ({
  source: { root: named('Policy', 'web', { spec }), overrides },
  lookups,
});
const secret = (value) => named('Secret', 'db', { stringData: { password: value } });
const templates = (objectDefinition, more) => ({ templates: [{ objectDefinition, ...more }] });

function diffOf(make, mayRead = () => true) {
  const shelf = {
    stored: [{ ...make('old-value'), revision: 'aaaa1111' }],
    current: [make('new-value')],
    mayRead,
  };
  return diffRevisions(record, { from: 'previous', to: 'current' }, shelf);
}

it('shows a plain change', async () => {
  const { changes } = await diffOf((value) => member({ value }));
  expect(changes).toEqual([
    {
      object: 'Policy team/web',
      reason: 'changed',
      diff: '@@ -1,1 +1,1 @@\n-value: old-value\n+value: new-value',
    },
  ]);
});

it.each([
  ['a Secret', (value) => member(templates(secret(value)))],
  ['a kind that is templated', (value) => member(templates({ ...secret(value), kind: '{{ $kind }}' }))],
  [
    'raw templates',
    (value) => member({ raw: `- objectDefinition:\n    kind: Secret\n    data: {a: ${value}}` }),
  ],
  ['a protected literal', (value) => member({ data: `{{hub "${value}" | protect hub}}` })],
  ['recordDiff: None', (value) => member(templates({ kind: 'Route', value }, { recordDiff: 'None' }))],
  [
    'an override of a Secret',
    (value) =>
      member(templates(secret('x')), {
        overrides: [named('PolicyOverride', 'o', { spec: { patch: [{ path: '/data/a', value }] } })],
      }),
  ],
  ['a Secret that templates read', (value) => member({}, { lookups: { db: [secret(value)] } })],
])('shows that a value changed, and not the value, in %s', async (_, make) => {
  const diff = await diffOf(make);
  expect(diff.changes[0].diff).toMatch(/^-.*\*\*\* \(\d\).*\n\+.*\*\*\* \(\d\)/m);
  expect(JSON.stringify(diff)).not.toMatch(/(old|new)-value/);
});

it('only counts what the reader may not read', async () => {
  const make = (value) =>
    member({}, { lookups: { input: [named('ConfigMap', 'input', { data: { value } })] } });
  expect(await diffOf(make, ({ kind }) => kind !== 'ConfigMap')).toMatchObject({
    changes: [],
    notes: ['Not shown: changes to 1 object that you may not read.'],
  });
});

it('says so where it does not know what templates read', async () => {
  const make = () => ({ ...member({ value: '{{hub fromConfigMap "" "a" "b" hub}}' }), lookups: undefined });
  expect((await diffOf(make)).notes).toEqual([expect.stringContaining('not compared')]);
});
