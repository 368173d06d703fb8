import { describe, expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import { encrypt } from '#templates';
import { check, clusterOf, core, entry, options, policy, withoutNamespace } from '../test/builders.js';
import { inspect, Refusal, refusalFor } from './index.js';

const objects = [
  core('ConfigMap', 'source', '{data: {colour: blue}}'),
  core('Pod', 'b', '{metadata: {labels: {app: b}}, spec: {v: blue}}'),
  core('Pod', 'a', '{metadata: {labels: {app: a}}, spec: {v: blue}}'),
];
const withValue = (name, v, fields = {}) => entry({ ...core('Pod', name), spec: { v } }, fields);
const annotated = (spec, annotations) => policy(spec, { metadata: { name: 'p', annotations } });

describe('a managed template', () => {
  it.each([
    ['{{ fromConfigMap "default" "source" "colour" }}', 'blue'],
    ['{{ .ObjectNamespace }}/{{ .ObjectName }}/{{ .Object.spec.v }}', 'default/a/blue'],
    ['{{ range (lookup "v1" "Pod" "" "").items }}{{ .metadata.name }}{{ end }}', 'ab'],
    [
      '{{ range (lookup "v1" "Pod" "default" "" "app notin (a, c),!old").items }}{{ .metadata.name }}{{ end }}',
      'b',
    ],
    ['{{ now | unixEpoch }}s', '1772359200s'],
  ])('%s gives %s', async (template, value) => {
    const { rows } = await check([entry({ ...core('Pod', 'a'), spec: { rendered: template } })], objects);
    expect(rows[0].properties.diff).toContain(`+  rendered: ${value}\n`);
  });

  it.each([
    ['a name that is not known', withValue('', '{{ .ObjectName }}'), 'at index 0 in policy p'],
    [
      'a kind that is not served',
      withValue('a', '{{ lookup "v1" "Widget" "" "" }}'),
      'does not serve Widget',
    ],
    ['a bad selector', withValue('a', '{{ lookup "v1" "Pod" "" "" "a b" }}'), 'selector is not valid'],
    [
      'a name unlike the selected one',
      withValue('{{ "z" }}', 'blue', { objectSelector: {} }),
      'name must match',
    ],
  ])('fails its own entry for %s', async (_, faulty, text) => {
    const result = await check([faulty, withValue('b', 'blue')], objects);
    expect(result).toMatchObject({ cannotBeApplied: true, message: expect.stringContaining(text) });
    expect(result.status.compliancyDetails).toMatchObject([
      { Compliant: 'NonCompliant', conditions: [{ reason: 'Error processing template' }] },
      { Compliant: 'Compliant' },
    ]);
  });

  it('must keep to the selected namespace', async () => {
    const entries = [entry(core('Pod', 'a', `{metadata: {namespace: '{{ "other" }}'}}`))];
    const result = await check(
      policy({ namespaceSelector: { include: ['*'] }, 'object-templates': entries }),
    );
    expect(result.message).toContain("The object definition's namespace must match");
  });

  it('can name the namespace for a selector', async () => {
    const definition = core(
      'Pod',
      '',
      `{metadata: {namespace: '{{ "default" }}', labels: {app: '{{ .ObjectName }}'}}}`,
    );
    expect((await check([entry(definition, { objectSelector: {} })], objects)).message).toBe(
      'Compliant; notification - pods [a, b] found as specified in namespace default',
    );
  });

  it('can skip some objects, or a kind that is not served', async () => {
    const entries = [
      withValue('', '{{ eq .ObjectName "a" | skipObject }}blue', { objectSelector: {} }),
      entry(withoutNamespace(core('Widget', '{{ skipObject }}'))),
    ];
    expect((await check(entries, objects)).message).toBe(
      'Compliant; notification - pods [b] found as specified in namespace default; ' +
        'notification - All objects of kind Widget were skipped by the `skipObject` template function',
    );
  });
});

describe('object-templates-raw', () => {
  const text = (v) =>
    `- complianceType: MUSTHAVE\n  objectDefinition: ${JSON.stringify(withValue('a', v).objectDefinition)}`;

  it('is rendered once only', async () => {
    const { rows } = await check(policy({ 'object-templates-raw': text('{{ `{{ 1 }}` }}') }), objects);
    expect(rows[0].properties.diff).toContain("+  v: '{{ 1 }}'");
  });

  it('is still evaluated with templates disabled', async () => {
    const disabled = annotated(
      { 'object-templates-raw': text('{{ 1 }}') },
      { [ANNOTATIONS.disableTemplates]: 'true' },
    );
    expect((await check(disabled, objects)).rows[0].properties.diff).toContain("+  v: '{{ 1 }}'");
  });
});

describe('an encrypted value', () => {
  const [key, newer, iv] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2), Buffer.alloc(16, 3)];
  const spec = { 'object-templates': [withValue('a', encrypt('blue', { key, iv }))] };

  it.each([
    ['the key', [key], {}, 'Compliant'],
    ['the previous key', [newer, key], {}, 'Compliant'],
    ['templates disabled', [key], { [ANNOTATIONS.disableTemplates]: 'true' }, 'Compliant'],
    ['another key', [newer], {}, 'NonCompliant'],
    ['no key', [], {}, 'NonCompliant'],
  ])('with %s', async (_, keys, annotations, compliant) => {
    const subject = annotated(spec, { [ANNOTATIONS.encryptionIv]: iv.toString('base64'), ...annotations });
    expect(await check(subject, objects, { decryptionKeys: async () => keys })).toMatchObject({
      compliant,
      cannotBeApplied: compliant === 'NonCompliant',
    });
  });
});

describe('a secret with a newline, which OCM writes as a backslash and an n', () => {
  const keys = { key: Buffer.alloc(32, 1), iv: Buffer.alloc(16, 3) };
  const secret = encrypt('a\n$&b', keys);
  const [exact, spelt] = ['a\n$&b', 'a\\n$&b'];

  it.each([
    ['as it is', 'ConfigMap', { data: { k: secret } }, { data: { k: exact } }, 'Compliant'],
    ['as OCM left it', 'ConfigMap', { data: { k: secret } }, { data: { k: spelt } }, 'Compliant'],
    ['in stringData', 'Secret', { stringData: { k: secret } }, { data: { k: btoa(spelt) } }, 'Compliant'],
    [
      'among lines',
      'Pod',
      { spec: [{ v: `x\n${secret}` }] },
      { spec: [1, { v: `x\n${spelt}` }] },
      'Compliant',
    ],
    [
      'both ways',
      'ConfigMap',
      { data: { k: secret, l: secret } },
      { data: { k: spelt, l: exact } },
      'Compliant',
    ],
    ['changed', 'ConfigMap', { data: { k: secret } }, { data: { k: 'a\\nc' } }, 'NonCompliant'],
    ['beside no secret', 'Pod', { spec: [secret, 'x\ny'] }, { spec: [spelt, 'x\\ny'] }, 'NonCompliant'],
  ])('%s', async (_, kind, wanted, live, compliant) => {
    const subject = annotated(
      { 'object-templates': [entry({ ...core(kind, 'a'), ...wanted })] },
      { [ANNOTATIONS.encryptionIv]: keys.iv.toString('base64') },
    );
    const found = [{ ...core(kind, 'a'), ...live }];
    expect(await check(subject, found, { decryptionKeys: async () => [keys.key] })).toMatchObject({
      compliant,
    });
  });
});

describe.each([
  ['resolve', withValue('a', 'blue')],
  ['get', withValue('a', 'blue')],
  ['list', withValue('a', '{{ lookup "v1" "Pod" "" "" | len }}')],
  ['dryRunUpdate', withValue('a', 'red')],
])('when %s fails', (method, given) => {
  const failing = (error) => {
    const reader = Object.assign(clusterOf(objects), { [method]: () => Promise.reject(error) });
    return inspect(policy({ 'object-templates': [given] }), reader, options);
  };

  it('a refusal is a violation', async () => {
    expect(await failing(new Refusal('Forbidden', 'not for you'))).toMatchObject({
      compliant: 'NonCompliant',
      messages: expect.arrayContaining([expect.stringContaining('not for you')]),
    });
  });

  it('any other error is no verdict', async () => {
    const error =
      refusalFor({ status: 503, reason: 'ServiceUnavailable', message: 'later' }) ?? new Error('later');
    expect(await failing(error)).toEqual({
      outcome: 'interrupted',
      error,
      relatedObjects: [],
      precedents: [],
      writes: [],
    });
  });
});
