import { describe, expect, it } from 'vitest';
import { check, clusterOf, core, entry, options, policy } from '../test/builders.js';
import { inspect, Refusal } from './index.js';
import { serverText } from './secrecy.js';

const base64 = (text) => Buffer.from(text).toString('base64');
// Six letters encode to the same eight whatever follows them.
const LEAK = new RegExp(`marker|${base64('marker')}`, 'i');
const FROM_SECRET = '{{ fromSecret "default" "vault" "key" | base64dec | upper }}';
const objects = [
  core('Secret', 'vault', '{stringData: {key: marker-live, other: marker-same}}'),
  core('Pod', 'app', '{spec: {password: marker-old}}'),
];
const ENTRIES = [
  ['a Secret', entry(core('Secret', 'vault', '{stringData: {key: marker-wanted}}'))],
  [
    'a Secret that reads itself',
    entry(core('Secret', 'vault', `{metadata: {labels: {a: '{{ .Object.data.key }}'}}}`)),
  ],
  ['an object made from a Secret', entry({ ...core('Pod', 'app'), spec: { password: FROM_SECRET } })],
];

describe.each(ENTRIES)('%s', (_, given) => {
  it.each([undefined, 'InStatus', 'Log'])('shows no value with recordDiff %s', async (recordDiff) => {
    const customMessage = { noncompliant: '{{ toJson .Policy }}' };
    const result = await check(
      policy({ customMessage, 'object-templates': [{ ...given, recordDiff }] }),
      objects,
    );
    expect(result.message).toContain('Resource found but does not match');
    expect(JSON.stringify(result)).not.toMatch(LEAK);
  });

  it.each([new Refusal('Forbidden', 'webhook denied "marker"'), new Error('webhook crashed on "marker"')])(
    'withholds the text of: %s',
    async (error) => {
      const reader = Object.assign(clusterOf(objects), { dryRunUpdate: () => Promise.reject(error) });
      const result = await inspect(policy({ 'object-templates': [given] }), reader, options);
      expect(result.error?.message ?? result.messages.at(-1)).toMatch(/withheld|failed/);
      expect(JSON.stringify(result) + result.error?.stack).not.toMatch(LEAK);
    },
  );
});

it("shows which of a Secret's keys change", async () => {
  const { rows } = await check([{ ...ENTRIES[0][1], recordDiff: 'InStatus' }], objects);
  expect(rows[0].properties.diff).toContain(
    "-  key: '*** (before)'\n+  key: '*** (after)'\n   other: '***'\n kind: Secret\n",
  );
  expect(rows[0].properties.diff).not.toContain('stringData');
});

it.each([
  ['namespaces "web" not found', /^namespaces "web" not found$/],
  [
    'Pod "a" is invalid: spec.hostname: Invalid value: "marker": too long',
    /^spec.hostname: Invalid value \(/,
  ],
  [
    'Pod in version "v1" cannot be handled as a Pod: strict decoding error: unknown field "spek"',
    /^unknown field "spek" \(/,
  ],
])("keeps the harmless part of the server's %s", (message, kept) => {
  expect(serverText(new Refusal('Invalid', message), 'anywhere')).toMatch(kept);
});
