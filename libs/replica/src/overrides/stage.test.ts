import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { apply as applyPatch } from 'json-p3';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { parseYaml, parseYamlDocuments } from '#templates/yaml';
import {
  cluster,
  configMap,
  copyOf,
  dataPolicy,
  mustHave,
  override,
  policy,
  rendererOf,
  template,
} from '../../test/builders.js';
import { overrideProblem } from '../index.js';
import { applyOperation } from './patch.js';

const EU = { on: cluster('eu-1', { region: 'eu' }) };
const deployment = (spec) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec } },
});
const set = (key, value) => ({ op: 'add', path: `/data/${key}`, value });

describe('the EU mirror example', () => {
  const file = new URL('../../../../examples/overrides/eu-mirror.yaml', import.meta.url);
  const example = parseYamlDocuments(readFileSync(file, 'utf8')).map(({ value }) => value);
  const podOf = async (spec, where = EU) => {
    const { objects, error } = await copyOf(policy([mustHave('web', deployment(spec))]), example, where);
    expect(error).toBeUndefined();
    return objects[0].spec.template.spec;
  };

  it.each([
    ['nginx', 'mirror.example.com/library/nginx'],
    ['nginx:1.27', 'mirror.example.com/library/nginx:1.27'],
    ['docker.io/library/nginx', 'mirror.example.com/library/nginx'],
    ['repo/app:1', 'mirror.example.com/repo/app:1'],
    ['mirror.example.com/repo/app:1', 'mirror.example.com/repo/app:1'],
  ])('pulls %s from the mirror', async (given, image) => {
    const containers = (each) => [{ image: each }, { name: 'no-image' }, { image: each }];
    expect(await podOf({ containers: containers(given), initContainers: containers(given) })).toEqual({
      containers: containers(image),
      initContainers: containers(image),
      imagePullSecrets: [{ name: 'mirror' }],
    });
  });

  it.each([
    [['other'], ['other', 'mirror']],
    [
      ['mirror', 'other'],
      ['mirror', 'other'],
    ],
  ])('turns the pull secrets %j into %j', async (given, expected) => {
    const pod = await podOf({
      containers: [{ image: 'nginx' }],
      imagePullSecrets: given.map((name) => ({ name })),
    });
    expect(pod.imagePullSecrets.map(({ name }) => name)).toEqual(expected);
  });

  it('leaves alone other regions, and workloads with no image', async () => {
    const pod = { containers: [{ image: 'nginx' }] };
    expect(await podOf(pod, { on: cluster('us-1', { region: 'us' }) })).toEqual(pod);
    expect(await podOf({ containers: [{ name: 'web' }] })).toEqual({ containers: [{ name: 'web' }] });
  });

  it('is traced rule by rule, after the hub templates that it patches', async () => {
    const root = policy([mustHave('web', deployment({ containers: [{ image: '{{hub "nginx" hub}}' }] }))], {
      remediationAction: 'inform',
    });
    const { changes } = await rendererOf(root, example).trace({ cluster: EU.on, enforce: true, after: 'db' });
    expect(changes.map(({ stage, rule }) => rule?.name ?? stage)).toEqual([
      'dependencies',
      'hub templates',
      'eu-mirror',
      'eu-pull-secret',
      'remediation',
    ]);
    expect(changes[2].before.spec.template.spec.containers).toEqual([{ image: 'nginx' }]);
  });
});

describe('tiers', () => {
  const first = override('a', { patch: [set('first', 'done')] });
  const follower = { match: [{ select: '$.data.first' }], patch: [set('second', 'done')] };
  const dataWith = async (...overrides) => (await copyOf(dataPolicy({}), overrides)).data;

  it('hide a rule from the others in its tier', async () => {
    expect(await dataWith(first, override('b', follower))).toEqual({ first: 'done' });
  });

  it('show a rule to later tiers, and never to earlier ones', async () => {
    expect(await dataWith(override('0', { ...follower, executionTier: 1 }), first)).toEqual({
      first: 'done',
      second: 'done',
    });
    expect(await dataWith(first, override('z', { ...follower, executionTier: -1 }))).toEqual({
      first: 'done',
    });
  });

  it('apply their rules in name order', async () => {
    const writing = (name) => override(name, { patch: [set('last', name)] });
    expect(await dataWith(writing('b'), writing('a'))).toEqual({ last: 'b' });
  });

  it('hold only the overrides for this policy', async () => {
    const naming = (name, policies) => override(name, { policies, patch: [set(name, 'yes')] });
    const foreign = { ...naming('foreign'), metadata: { name: 'foreign', namespace: 'other' } };
    expect(
      await dataWith(naming('all'), naming('it', ['web']), naming('db', ['db']), naming('none', []), foreign),
    ).toEqual({ all: 'yes', it: 'yes' });
  });
});

describe('a match', () => {
  const target = {
    ...configMap('web', {}),
    spec: { replicas: 3, ports: [80, 443], host: 'Shop.example.com' },
  };

  it.each([
    [{ select: '$.kind', matchValue: 'ConfigMap' }, true],
    [{ select: '$.kind', matchValue: 'Config' }, false],
    [{ select: '$.kind', matchValue: 'Secret', negate: true }, true],
    [{ select: '$.kind', matchValues: ['Secret', 'ConfigMap'] }, true],
    [{ select: '$.kind', matchValues: [] }, false],
    [{ select: '$.spec.replicas', matchValue: '3' }, true],
    [{ select: '$.spec.ports[*]', matchValue: 443 }, true],
    [{ select: '$.spec.ports[*]', matchValue: 443, negate: true }, false],
    [{ select: '$.spec.host', matchRegex: '(?i)^shop' }, true],
    [{ select: '$.spec[?match(@, "Shop")]' }, false],
    [{ select: '$.spec[?search(@, "Shop")]' }, true],
    [{ select: '$..replicas' }, true],
    [{ select: '$.spec.nope', negate: true }, true],
    [{ select: '$.constructor' }, false],
  ])('of %j is %s', async (match, holds) => {
    const { data, error } = await copyOf(policy([mustHave('web', target)]), [
      override('o', { match: [match], patch: [set('hit', 'yes')] }),
    ]);
    expect({ error, holds: 'hit' in data }).toEqual({ holds });
  });
});

describe('a patch', () => {
  const patched = (data, ...patch) => copyOf(dataPolicy(data), [override('rule', { patch })], EU);

  it.each([
    [{ a: [1, null] }, { a: [1, null] }],
    ['3', '3'],
    ['{{ add 1 2 }}', '3'],
    ['{{ add 1 2 | toInt }}', 3],
    ['{{ eq .ManagedClusterName "eu-1" | toBool }}', true],
    ['{{ list 1 "a" | toJson | toLiteral }}', [1, 'a']],
    [{ '{{ .Target.kind }}': ['{{ .ManagedClusterLabels.region }}'] }, { ConfigMap: ['eu'] }],
    ['{{ "{{" }} .ObjectName }}', '{{ .ObjectName }}'],
  ])('takes the value %j', async (value, expected) => {
    expect((await patched({}, set('x', value))).data.x).toEqual(expected);
  });

  it('removes and inserts at every hit, although the list shifts', async () => {
    const each = { select: '$.data.list[?@ > 1]', path: '/data/list/#0' };
    expect((await patched({ list: [2, 1, 3, 4] }, { op: 'remove', ...each })).data.list).toEqual([1]);
    expect((await patched({ list: [2, 1, 3] }, { op: 'add', ...each, value: 0 })).data.list).toEqual([
      0, 2, 1, 0, 3,
    ]);
  });

  it('removes an item once, however many hits it holds', async () => {
    const remove = { op: 'remove', select: '$.data.list[*][?@ == "x"]', path: '/data/list/#0' };
    expect((await patched({ list: [['x', 'x'], ['y']] }, remove)).data.list).toEqual([['y']]);
  });

  it('keeps the text of a managed template', async () => {
    const image = 'docker.io/app:{{ fromClusterClaim "version" }}';
    const { data } = await patched(
      { image },
      {
        op: 'replace',
        select: '$.data.image',
        path: '/data/image',
        value: '{{ .SelectedItem | replace "docker.io" "mirror" }}',
      },
    );
    expect(data.image).toBe('mirror/app:{{ fromClusterClaim "version" }}');
  });

  it('applies to an object whose name is random', async () => {
    const root = policy([mustHave('web', configMap('job-{{hub randAlpha 5 hub}}', {}))]);
    expect((await copyOf(root, [override('o', { patch: [set('x', 'y')] })])).data).toEqual({ x: 'y' });
  });

  it('cannot change the root through a template', async () => {
    const root = dataPolicy({ a: '1' });
    await copyOf(root, [override('o', { patch: [set('x', '{{ set .Target.data "a" "2" | len }}')] })]);
    expect(root).toEqual(dataPolicy({ a: '1' }));
  });

  it.each([
    [{ op: 'replace', path: '/data/nope', value: 1 }, 'cannot replace /data/nope: /data/nope does not exist'],
    [{ op: 'add', path: '/nope/x', value: 1 }, '/nope does not exist'],
    [{ op: 'remove', path: '/data/list/1' }, 'is not in a list of 1'],
    [{ op: 'add', path: '/data/list/length', value: 0 }, 'is not in a list of 1'],
    [{ op: 'add', path: '/kind/x', value: 1 }, '/kind is neither a map nor a list'],
    [{ op: 'add', path: '/__proto__/polluted', value: 1 }, '"__proto__"'],
    [{ op: 'add', path: '/constructor/prototype/polluted', value: 1 }, '/constructor does not exist'],
    [{ op: 'add', path: '/data/x' }, 'add needs a value'],
    [{ op: 'remove', path: '/data/list/#0' }, 'needs a select'],
    [{ op: 'remove', select: '$.data', path: '/data/list/#0' }, 'passed through 0 list'],
    [{ op: 'remove', select: 'data[', path: '/data' }, 'JSONPath "data["'],
    [set('x', '{{ "many" | toInt }}'), 'not an integer'],
    [set('x', '{{ lookup "v1" "Secret" "" "s" }}'), 'lookup'],
    [set('x', '{{hub .ManagedClusterName hub}}'), 'without "hub"'],
  ])('fails the cluster on %j, and names the rule', async (patch, reason) => {
    const { error, data } = await patched({ list: [1] }, set('earlier', 'x'), patch);
    expect(error).toContain('PolicyOverride "rule" on ConfigMap policies/web: patch[1]: ');
    expect(error).toContain(reason);
    expect(data).toEqual({ list: [1] });
    expect({}.polluted).toBeUndefined();
  });

  it('agrees with another implementation of JSON Patch', () => {
    const key = fc.constantFrom('a', 'b', '0', '1', '2');
    const { json } = fc.letrec((tie) => ({
      json: fc.oneof(
        { maxDepth: 3 },
        fc.integer(),
        fc.array(tie('json'), { maxLength: 3 }),
        fc.dictionary(key, tie('json')),
      ),
    }));
    const outcome = (work) => {
      try {
        return JSON.stringify(work());
      } catch {
        return 'refused';
      }
    };
    const operations = fc.record({
      op: fc.constantFrom('add', 'replace', 'remove'),
      path: fc.array(key, { minLength: 1, maxLength: 3 }),
    });
    fc.assert(
      fc.property(fc.dictionary(key, json), operations, (document, { op, path }) => {
        const before = JSON.stringify(document);
        const ours = outcome(() => applyOperation(document, { op, path, value: 'new' }));
        expect(ours).toBe(
          outcome(() => applyPatch([{ op, path: `/${path.join('/')}`, value: 'new' }], JSON.parse(before))),
        );
        expect(JSON.stringify(document)).toBe(before);
      }),
      { seed: 6, numRuns: 500 },
    );
  });
});

describe('object-templates-raw', () => {
  const rule = override('rule', { patch: [set('added', 'yes')] });
  const raw = (value) =>
    policy([
      template('web', {
        'object-templates-raw': `- complianceType: musthave\n  objectDefinition:\n    kind: ConfigMap\n    data:\n      value: ${value}\n`,
      }),
    ]);

  it.each([
    ['plain', 'c1'],
    ['with hub templates', '{{hub .ManagedClusterName hub}}'],
  ])('is patched when %s', async (_, value) => {
    const [{ spec }] = (await copyOf(raw(value), [rule])).definitions;
    expect(parseYaml(spec['object-templates-raw'])[0].objectDefinition.data).toEqual({
      value: 'c1',
      added: 'yes',
    });
  });

  it('fails the selected clusters when it holds managed templates', async () => {
    const root = raw('{{ fromClusterClaim "name" }}');
    const forEu = override('rule', { ...rule.spec, clusterSelector: { matchLabels: { region: 'eu' } } });
    expect((await copyOf(root, [forEu], EU)).error).toMatch(
      /PolicyOverride "rule" cannot be applied: object-templates-raw/,
    );
    expect((await copyOf(root, [forEu])).error).toBeUndefined();
  });
});

describe('limits', () => {
  // The processor's clock stands still, or on a slow machine its limit would come before the one under test.
  let clock;
  beforeEach(() => {
    clock = vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: 0, system: 0 });
    return () => clock.mockRestore();
  });

  const nested = (depth) => (depth === 0 ? 'leaf' : { a: nested(depth - 1), b: 'leaf' });
  const errorOf = async (data, spec) =>
    (await copyOf(dataPolicy(data), [override('o', { patch: [set('x', 'y')], ...spec })])).error;

  it('stop a JSONPath that multiplies its work', async () => {
    expect(await errorOf(nested(40), { match: [{ select: '$..[?$..[?$..[?$..[?$..x]]]]' }] })).toContain(
      'JSONPath steps',
    );
  });

  it('stop a patch that multiplies the size', async () => {
    const patch = [
      { op: 'add', select: '$.data.list[*]', path: '/data/list/-', value: '{{ repeat 10000 "x" }}' },
    ];
    expect(await errorOf({ list: Array(200).fill(0) }, { patch })).toContain('bytes of added values');
  });

  it('refuse regexes that are short to write and large to compile', async () => {
    const matching = (matchRegex) => Array(100).fill({ select: '$.kind', matchRegex });
    for (const match of [matching('a{1000}'.repeat(145)), matching('a{1000}')]) {
      const problem = overrideProblem(override('o', { match, patch: [set('x', 'y')] }));
      expect(problem).toContain('more than 10000 instructions');
      expect(await errorOf({}, { match })).toContain(problem);
    }
  });

  it('count the templates in all values together', async () => {
    const patch = Array(10).fill(set('x', '{{ range until 50000 }}{{ end }}'));
    expect(await errorOf({}, { patch })).toContain('steps for the templates in their values');
  });

  it('stop regexes that read the whole text for each match, though no one of them is too slow', async () => {
    const value = '{{ regexFindAll "a*b|a" (repeat 2000 "a") -1 | len }}';
    let user = 0;
    clock.mockImplementation((since) => ({ user: (user += 200) - (since?.user ?? 0), system: 0 }));
    expect(await errorOf({}, { patch: Array(40).fill(set('x', value)) })).toContain(
      'more than 1 s on one object',
    );
  });

  it('stop many small patches to one large map', async () => {
    const map = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`k${n}`, '']));
    expect(await errorOf(map, { patch: Array(100).fill(set('x', 'y')) })).toContain('replace a large one');
  });

  it('are not needed for a regex that would make others backtrack', async () => {
    const match = [{ select: '$.data[?match(@, "(a+)+b")]', matchRegex: '(a+)+b' }];
    expect(await errorOf({ text: 'a'.repeat(5000) }, { match })).toBeUndefined();
  });
});

it('shows a malformed selector on every cluster, not on none', async () => {
  const clusterSelector = { matchExpressions: [{ key: 'region', operator: 'In' }] };
  const malformed = override('o', { clusterSelector, patch: [set('x', 'y')] });
  expect(overrideProblem(malformed)).toContain('clusterSelector');
  expect((await copyOf(dataPolicy({}), [malformed])).error).toContain(overrideProblem(malformed));
});
