import { describe, expect, test } from 'vitest';
import { frozenSources } from '../test/sources.js';
import { lookupIn, object, render, renderField, renderRaw } from '../test/cluster.js';
import { checkTemplate, compileObject, compileText, hasTemplate, LookupRefusedError } from './index.js';

const roles = (...names: string[]) => ({
  labels: Object.fromEntries(names.map((name) => [`node-role.kubernetes.io/${name}`, ''])),
});
const lookup = lookupIn([
  object('ConfigMap', 'settings', { data: { count: '3', on: 'true', list: '[a, 1]', lines: 'one\ntwo\n' } }),
  object('ConfigMap', 'blank', {}, { labels: { spare: '' } }),
  object('ClusterClaim', 'region', { spec: { value: 'eu' } }),
  object('Node', 'n2', {}, roles('infra', 'worker')),
  object('Node', 'n1', {}, roles('infra')),
  object('Node', 'n3', {}, roles('infra', 'storage')),
]);
const setting = (key: string) => `fromConfigMap "ns" "settings" "${key}"`;

describe('a field of an object', () => {
  test.each([
    ['is a string if it starts with an action', `{{ ${setting('count')} }}`, '3'],
    ['is typed by YAML if it starts with text', '1{{ 2 }}', 12],
    ['keeps yes a string', 'y{{ "es" }}', 'yes'],
    ['is unquoted by toInt', `{{ ${setting('count')} | toInt }}`, 3],
    ['is unquoted by toBool', `{{ ${setting('on')} | toBool }}`, true],
    ['is unquoted by toLiteral', `{{ ${setting('list')} | toLiteral }}`, ['a', 1]],
    [
      'is unquoted by copyConfigMapData',
      '{{ copyConfigMapData "ns" "settings" }}',
      { count: '3', on: 'true', list: '[a, 1]', lines: 'one\ntwo\n' },
    ],
    ['is unquoted from a block', '{{ "7" | toInt }}\n', 7],
    ['is unquoted with trim markers', '{{- "7" | toInt -}}', 7],
    ['is unquoted with text after the action', '{{ "7" | toInt }}Mi', '7Mi'],
    ['is unquoted with a single quote in the action', `{{ "['a']" | toLiteral }}`, ['a']],
    ['is not unquoted by the call form', '{{ toInt "7" }}', '7'],
    ['folds a lone newline between quotes', '{{ "a\\nb\\n\\nc" }}', 'a b\nc'],
    ['keeps the lines of a block', 'a\n{{ 1 }}\n', 'a\n1\n'],
    ['keeps double quotes usable in a block with trailing spaces', 'a \n\t{{ "b" }}\n', 'a \n\tb\n'],
    ['lines up with autoindent', `a:\n  {{ ${setting('lines')} | autoindent }}\n`, 'a:\n  one\n  two\n'],
    ['lines up with indent', `{{ ${setting('lines')} | indent 2 }}\n`, 'one\ntwo\n'],
  ])('%s', async (_name, template, expected) => {
    expect(await renderField(template, 'managed', { lookup })).toEqual(expected);
  });

  test('is not unquoted in a list', async () => {
    expect((await render({ list: ['{{ 1 | toInt }}'] }, 'managed')).value).toEqual({ list: ['1'] });
  });

  test('sees the variables of the keys that sort before it', async () => {
    const { value } = await render({ b: '{{ $x }}', a: '{{ $x := "set" }}' }, 'managed');
    expect(value).toEqual({ a: '', b: 'set' });
  });

  test('may have a templated key', async () => {
    expect((await render({ '{{ "key" }}': 1 }, 'managed')).value).toEqual({ key: 1 });
  });
});

describe("OCM's functions", () => {
  test.each([
    ['(lookup "v1" "ConfigMap" "ns" "settings").data.count', '3'],
    ['lookup "v1" "ConfigMap" "ns" "absent"', 'map[]'],
    ['(lookup "v1" "ConfigMap" "ns" "absent").data.count', '<no value>'],
    ['range (lookup "v1" "ConfigMap" "ns" "").items }}{{ .metadata.name }};{{ end', 'blank;settings;'],
    ['len (lookup "v1" "ConfigMap" "ns" "" "spare").items', '1'],
    ['len (lookup "v1" "ConfigMap" "ns" "" "spare" "other").items', '0'],
    [setting('absent'), ''],
    [setting('constructor'), ''],
    ['fromClusterClaim "region"', 'eu'],
    ['lookupClusterClaim "absent"', ''],
    ['range (getNodesWithExactRoles "infra").items }}{{ .metadata.name }}{{ end', 'n1n2'],
    ['hasNodesWithExactRoles "infra" "storage" }} {{ hasNodesWithExactRoles "storage"', 'true false'],
    ['"a" | base64enc | base64dec', 'a'],
    ['toInt "x" }} {{ toBool "yes" }} {{ toBool "T"', '0 false true'],
    ['fromYAML "a: [yes, 010, 1.5]" | toJSON', '{"a":["yes",8,1.5]}'],
    [
      'fromJSON "{\\"b\\":[1,\\"on\\"],\\"a\\":1.5}" | toYaml | replace "\\n" "/"',
      'a: 1.5/b:/  - 1/  - "on"',
    ],
  ])('%s', async (action, expected) => {
    expect(await renderField(`{{ ${action} }}`, 'managed', { lookup })).toBe(expected);
  });

  test.each([
    ['fromConfigMap "ns" "absent" "k"', 'ConfigMap ns/absent was not found'],
    ['copySecretData "ns" "absent"', 'Secret ns/absent was not found'],
    ['fromClusterClaim "absent"', 'ClusterClaim absent was not found'],
    ['fromConfigMap "ns" "" "k"', 'the name of the ConfigMap is empty'],
    ['toLiteral "a\\nb"', 'has a newline'],
    ['toBool 1', 'expected string; got int'],
    ['fromYaml "a: ["', 'not valid YAML'],
    ['"a" | protect', 'works only in hub templates'],
    ['env "HOME"', 'function "env" is not supported'],
    ['getHostByName "a"', 'function "getHostByName" is not supported'],
    ['dateInZone "MST" 0 "Europe/Berlin"', 'not supported'],
    ['.Object.kind', '.Object is not available here'],
  ])('%s fails', async (action, message) => {
    await expect(renderField(`{{ ${action} }}`, 'managed', { lookup })).rejects.toThrow(message);
  });

  test('skipObject drops the object, whatever follows', async () => {
    expect(await render({ a: '{{ skipObject }}{{ fail "unreached" }}' }, 'managed')).toMatchObject({
      skipped: true,
      value: undefined,
    });
    expect(await render({ a: '{{ skipObject false }}' }, 'managed')).toMatchObject({
      skipped: false,
      value: { a: '' },
    });
    await expect(renderRaw('{{ skipObject }}')).rejects.toThrow(
      'works only in managed templates under object-templates',
    );
  });

  test('changing a looked-up object leaves the original alone', async () => {
    const action = '{{ $d := (lookup "v1" "ConfigMap" "ns" "settings").data }}{{ $_ := set $d "count" "9" }}';
    expect(
      await renderField(`${action}{{ $d.count }} {{ ${setting('count')} }}`, 'managed', { lookup }),
    ).toBe('9 3');
  });
});

describe('hub templates', () => {
  const context = {
    ManagedClusterName: 'c1',
    ManagedClusterLabels: { env: 'prod' },
    PolicyMetadata: { labels: {} },
  };

  test.each([
    ['{{ print "{{hub .ManagedClusterName hub}}" }}', '{{ print "c1" }}'],
    ['{{ "{{hub 1 hub}}" | toInt }}', '{{ "1" | toInt }}'],
    ['{{hub "1" | toInt hub}}', 1],
    ['{{hub .ManagedClusterLabels.absent hub}}', '<no value>'],
    ['{{hub index .ManagedClusterLabels "absent" hub}}{{hub index .PolicyMetadata.labels "absent" hub}}', ''],
    ['{{hub "a\\nb" | indent 2 hub}}\n', 'a\n        b\n'],
    ['{{hub "a\\nb" | autoindent hub}}\n', 'a\nb\n'],
  ])('%j', async (template, expected) => {
    expect(await renderField(template, 'hub', { context })).toEqual(expected);
  });

  test('unquote inside raw text, but never the raw text itself', async () => {
    const raw = `{{hub $n := "2" | toInt hub}}\n- count: '{{hub $n | toInt hub}}'\n`;
    expect((await render({ 'object-templates-raw': raw }, 'hub')).value).toEqual({
      'object-templates-raw': '\n- count: 2\n',
    });
  });

  test('report what they depend on', async () => {
    const fixed = await render({ a: '{{hub .ManagedClusterName hub}}' }, 'hub', { context });
    expect(fixed).toMatchObject({
      volatile: false,
      sensitive: false,
      encrypted: false,
      contextRead: new Set(['ManagedClusterName']),
    });
  });

  test.each([
    'now',
    'date "2006" "not a time"',
    'randAlpha 9',
    'randInt 0 1000000',
    'randBytes 9',
    'uuidv4',
    'shuffle "abcdefghij"',
  ])('%s is volatile, and repeatable with frozen sources', async (action) => {
    const [first, second] = await Promise.all(
      [1, 2].map(() => render({ a: `{{hub ${action} hub}}` }, 'hub', frozenSources())),
    );
    expect(first?.volatile).toBe(true);
    expect(first?.value).toEqual(second?.value);
  });
});

describe('raw text', () => {
  test.each([
    ['with no action is a manifest', '- a: yes', [{ a: true }]],
    ['with an action keeps yes a string', '- a: yes{{ "" }}', [{ a: 'yes' }]],
    ['may be empty', '{{ if false }}- a{{ end }}\n', null],
    [
      'is unquoted from single quotes only',
      `- a: '{{ 1 | toInt }}' # one\n  b: "{{ 1 | toInt }}"`,
      [{ a: 1, b: '1' }],
    ],
    [
      'may print unindented lines between quotes',
      `- a:\n    b: '{{ "x\\ny" }}'\n    c: {{ list 1 | toPrettyJson }}`,
      [{ a: { b: 'x y', c: [1] } }],
    ],
  ])('%s', async (_name, text, expected) => {
    expect((await renderRaw(text)).value).toEqual(expected);
  });
});

describe('errors', () => {
  test('name the field and its line', async () => {
    const value = { spec: { items: [{ 'app.conf': 'one\ntwo {{ fail "stop" }}\n' }] } };
    await expect(render(value, 'managed')).rejects.toThrow(
      'spec.items[0]["app.conf"], line 2: error calling fail: stop',
    );
    expect(checkTemplate({ a: 1, b: '{{ nosuch }}' }, 'managed')).toMatchObject({
      kind: 'syntax',
      place: { field: 'b', line: 1 },
    });
    expect(checkTemplate('a\n\n{{ if 1 }}\n', 'managed')?.message).toBe('line 3: this if has no end');
  });

  test('say where the result stops being YAML', async () => {
    await expect(renderField(`{{ printf "it%cs" 39 }}`, 'managed')).rejects.toMatchObject({
      kind: 'output',
      message: expect.stringContaining("field: 'it's'"),
    });
  });

  const failures = {
    'at once': (error: Error) => () => {
      throw error;
    },
    later: (error: Error) => () => Promise.reject(error),
  };
  test.each(Object.entries(failures))("tell a refusal from a port's failure %s", async (_name, failWith) => {
    const template = compileObject({ a: '{{ lookup "v1" "Pod" "ns" "p" }}' }, 'managed');
    const [refusal, outage] = [new LookupRefusedError('not allowed'), new Error('connection reset')];
    await expect(template.render({ lookup: { ...lookup, get: failWith(outage) } })).rejects.toBe(outage);
    await expect(template.render({ lookup: { ...lookup, get: failWith(refusal) } })).rejects.toMatchObject({
      message: 'a, line 1: error calling lookup: not allowed',
      cause: refusal,
    });
  });

  test('a managed check passes over hub actions', () => {
    expect(checkTemplate({ a: '{{ eq {{hub .N hub}} 1 }}' }, 'managed')).toBeUndefined();
    expect(checkTemplate({ a: '{{hub if hub}}' }, 'hub')?.kind).toBe('syntax');
  });
});

test('one template renders for many contexts at once', async () => {
  const template = compileObject({ a: { b: `{{ $n := .N }}{{ ${setting('count')} }}{{ $n }}` } }, 'managed');
  const results = await Promise.all(['x', 'y'].map((N) => template.render({ lookup, context: { N } })));
  expect(results.map(({ value }) => value)).toEqual([{ a: { b: '3x' } }, { a: { b: '3y' } }]);
});

test('plain text takes any delimiters, and has no look-ups', () => {
  expect(compileText('<< .A | upper ->> {{ b }}', { delimiters: ['<<', '>>'] }).render({ A: 'a' })).toBe(
    'A{{ b }}',
  );
  expect(() => compileText('{{ lookup "v1" "Pod" "" "" }}')).toThrow('function "lookup" not defined');
  expect(() => compileText('{{ .constructor }}').render({})).toThrow('.constructor is not available here');
});

test('hasTemplate looks in keys and values', () => {
  expect(
    [{ a: ['{{ x }}'] }, { '{{hub x hub}}': 1 }, { a: '{ {' }].map((value) => [
      hasTemplate(value, 'hub'),
      hasTemplate(value, 'managed'),
    ]),
  ).toEqual([
    [false, true],
    [true, true],
    [false, false],
  ]);
});
