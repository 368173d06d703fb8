import { describe, expect, it } from 'vitest';
import { check, core, entry, policy, withoutNamespace } from '../test/builders.js';
import { duePruning, objectKey } from './pruning.js';

const objects = [core('Pod', 'made'), core('Pod', 'adopted'), core('Pod', 'bystander')];
const row = (name, createdByPolicy, uid = `uid-${name}`) => ({
  object: core('Pod', name),
  compliant: 'Compliant',
  reason: 'Resource found as expected',
  properties: { createdByPolicy, uid },
});
const status = { relatedObjects: [row('adopted', false), row('made', true)] };
const due = (behavior, rows) => duePruning(behavior, rows).map(({ name }) => name);
const after = (spec) => check(policy(spec, { status }), objects);
const raw = (text) => ({ 'object-templates-raw': text });
const listed = (...entries) => ({ 'object-templates': entries });

describe('objects that drop out', () => {
  it.each([
    [undefined, []],
    ['None', []],
    ['DeleteIfCreated', ['made']],
    ['DeleteAll', ['adopted', 'made']],
  ])('are pruned under %s: %j', async (behavior, names) => {
    expect(due(behavior, (await after(listed(entry(core('Pod', 'bystander'))))).dropped)).toEqual(names);
  });

  it.each([
    ['an empty list', listed()],
    ['a template that renders to nothing', raw('{{ range (list) }}- x{{ end }}')],
  ])('include everything after %s', async (_, spec) => {
    expect(await after(spec)).toMatchObject({
      compliant: 'Compliant',
      dropped: status.relatedObjects,
      rows: [],
    });
  });

  it('are the same under any version of their group', () => {
    const [v1, v2] = ['v1', 'v2'].map((version) => core('Scaler', 'x', `{apiVersion: scaling/${version}}`));
    expect(objectKey(v1)).toBe(objectKey(v2));
  });
});

describe('createdByPolicy', () => {
  const entries = [entry(core('Pod', 'made'))];

  it('is carried over from the status, or from remembered rows', async () => {
    expect((await after(listed(...entries))).rows).toEqual([row('made', true)]);
    expect((await check(entries, objects, { remembered: [row('made', true)] })).rows).toEqual([
      row('made', true),
    ]);
  });

  it('does not pass to a namesake', async () => {
    const { rows } = await check(entries, objects, { remembered: [row('made', true, 'an earlier UID')] });
    expect(rows).toEqual([row('made', false)]);
  });
});

describe('nothing is pruned', () => {
  const pod = (metadata) => `{apiVersion: v1, kind: Pod, metadata: ${metadata}}`;
  const selected = (selector) =>
    raw(`- {objectSelector: ${selector}, objectDefinition: ${pod('{namespace: default}')}}`);

  it.each([
    ['no entries at all', {}],
    ['blank raw text', raw(' \n')],
    ['raw text that is no list', raw('a: b')],
    ['raw text that does not parse', raw('- [')],
    ['an empty entry', raw('-')],
    ['a definition with no kind', listed(entry({ apiVersion: 'v1' }))],
    ['a kind that is not served', listed(entry(core('Widget', 'x')))],
    ['no namespace', listed(entry(withoutNamespace(core('Pod', 'x'))))],
    ['a template that fails', listed(entry(core('Pod', '{{ fail "no" }}')))],
    ['a name that renders empty', listed(entry(core('Pod', '{{ "" }}')))],
    ['a name from a missing key', listed(entry(core('Pod', '{{ (dict).name }}')))],
    ['a name with no value', raw(`- objectDefinition: ${pod('{name: , namespace: default}')}`)],
    ['a name that is a number', raw(`- objectDefinition: ${pod('{name: 7, namespace: default}')}`)],
    ['a hub template left over', listed(entry(core('Pod', '{{hub .ManagedClusterName hub}}')))],
    ['a misspelt selector', selected('{matchLabel: {a: b}}')],
    ['a selector with no value', selected('{matchLabels: }')],
    ['a selector with a bad operator', selected('{matchExpressions: [{key: a, operator: Exist}]}')],
  ])('after %s, then or later', async (_, spec) => {
    const { pruningSuspended, dropped, rows } = await after(spec);
    expect([pruningSuspended, dropped]).toEqual([true, []]);
    expect(due('DeleteIfCreated', rows)).toEqual(['made']);
    expect(due('DeleteAll', rows)).not.toContain('bystander');
  });

  it.each([
    ['by name', entry(core('Pod', 'bystander'))],
    ['by a search', entry(core('Pod', ''))],
    ['by a selector, though unlike it', entry(core('Pod', '', '{spec: {a: 1}}'), { objectSelector: {} })],
  ])('for being found by mustnothave %s', async (_, given) => {
    const { rows } = await check([{ ...given, complianceType: 'mustnothave' }], objects);
    expect(rows).not.toEqual([]);
    expect(due('DeleteAll', rows)).toEqual([]);
  });
});
