import { describe, expect, it } from 'vitest';
import { parseYaml as y } from '#templates/yaml';
import { check, core, entry, policy, withoutNamespace } from '../../test/builders.js';
import { selectNamespaces } from './namespaces.js';

const namespaces = [
  core('Namespace', 'app-1', '{metadata: {labels: {env: prod}}}'),
  core('Namespace', 'app-b'),
  core('Namespace', 'going', '{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}}'),
];
const namesIn = ({ rows }) => rows.map(({ object }) => object.metadata.name);

describe('namespaceSelector', () => {
  it.each([
    ['{}', []],
    ['{exclude: [going]}', []],
    ['{include: ["*"], exclude: ["app-?"]}', ['going']],
    ['{include: ["app-[0-9]", absent]}', ['app-1']],
    ['{include: ["app-[^0-9]"]}', ['app-b']],
    ['{include: ["app.*"]}', []],
    ['{matchLabels: {env: prod}}', ['app-1']],
    ['{matchLabels: {}, terminatingInclusion: Never}', ['app-1', 'app-b']],
    ['{include: ["app-*"], matchExpressions: [{key: env, operator: DoesNotExist}]}', ['app-b']],
  ])('%s', (selector, names) => {
    expect(selectNamespaces(y(selector), namespaces)).toEqual(names);
  });

  it.each([
    ['one long pattern', ['['.repeat(1_000_000)]],
    ['many patterns', Array.from({ length: 50_000 }, (_, n) => `*${n}*`)],
  ])('refuses %s', (_name, include) => {
    expect(() => selectNamespaces({ include }, namespaces)).toThrow('too long or too many');
  });

  it('refuses a broken pattern', () => {
    expect(() => selectNamespaces({ include: ['app-['] }, namespaces)).toThrow(
      '"app-[" is not a valid pattern',
    );
  });

  it('yields to a literal namespace, and means nothing to a cluster-scoped kind', async () => {
    const entries = [
      entry(core('Pod', 'x')),
      entry(core('Namespace', 'app-b', '{metadata: {namespace: stray}}')),
    ];
    const spec = { namespaceSelector: { include: ['app-*'] }, 'object-templates': entries };
    expect((await check(policy(spec), namespaces)).message).toBe(
      'NonCompliant; violation - pods [x] not found in namespace default; notification - namespaces [app-b] found as specified',
    );
  });

  it('that picks nothing is a violation, even for mustnothave', async () => {
    const entries = [entry(withoutNamespace(core('Pod', 'x')), { complianceType: 'mustnothave' })];
    const result = await check(
      policy({ namespaceSelector: { include: ['none'] }, 'object-templates': entries }),
    );
    expect(result.status.compliancyDetails[0].conditions[0]).toMatchObject({
      reason: 'K8s missing namespace',
      message:
        'namespaced object x of kind Pod has no namespace specified from the policy namespaceSelector nor the object metadata',
    });
  });
});

describe('objectSelector', () => {
  const pods = [
    core('Pod', 'a', '{metadata: {labels: {app: web}}, spec: {v: 1}}'),
    core('Pod', 'b', '{metadata: {labels: {app: web}}, spec: {v: 2}}'),
    core('Pod', 'c', '{spec: {v: 1}}'),
  ];

  it.each([
    [
      'musthave',
      '',
      1,
      'web',
      'NonCompliant; violation - pods [b] found but not as specified in namespace default',
    ],
    ['mustnothave', '', 1, 'web', 'NonCompliant; violation - pods [a] found in namespace default'],
    [
      'mustnothave',
      '{{ .ObjectName }}',
      1,
      'web',
      'NonCompliant; violation - pods [a, b] found in namespace default',
    ],
    ['mustnothave', '', 3, 'web', 'Compliant; notification - pods missing as expected in namespace default'],
    [
      'musthave',
      '',
      1,
      'db',
      'Compliant; notification - No objects of kind Pod were matched from the policy objectSelector',
    ],
    ['musthave', 'c', 1, 'web', 'Compliant; notification - pods [c] found as specified in namespace default'],
  ])('%s, name "%s", v %i, app %s', async (complianceType, name, v, app, message) => {
    const fields = { complianceType, objectSelector: { matchLabels: { app } } };
    expect((await check([entry(core('Pod', name, `{spec: {v: ${v}}}`), fields)], pods)).message).toBe(
      message,
    );
  });
});

describe('serviceAccountSelector', () => {
  const objects = [
    ...namespaces,
    core('ServiceAccount', 'ci', '{metadata: {namespace: app-1, labels: {trust: low}}}'),
    core('ServiceAccount', 'ci', '{metadata: {namespace: app-b, labels: {trust: low}}}'),
    core('Pod', 'runner', '{metadata: {namespace: app-1}, spec: {serviceAccountName: ci}}'),
    core('Pod', 'old-style', '{metadata: {namespace: app-b}, spec: {serviceAccount: ci}}'),
    core('Pod', 'spoof', '{metadata: {namespace: app-1, labels: {trust: low}}, spec: {}}'),
    core(
      'CronJob',
      'nightly',
      '{apiVersion: batch/v1, spec: {jobTemplate: {spec: {template: {spec: {serviceAccountName: ci}}}}}}',
    ),
    core('Deployment', 'web', '{apiVersion: apps/v1, spec: {template: {spec: {serviceAccountName: ci}}}}'),
    core('ConfigMap', 'settings'),
  ];
  const select = (apiVersion, kind, selector, rest = {}) =>
    check([entry({ apiVersion, kind, ...rest }, { serviceAccountSelector: y(selector) })], objects);

  it.each([
    ['v1', 'Pod', '{name: ci, namespace: app-1}', ['runner']],
    ['v1', 'Pod', '{name: default, namespace: app-1}', ['spoof']],
    [
      'v1',
      'Pod',
      '{labelSelector: {matchLabels: {trust: low}}, namespaceSelector: {}}',
      ['runner', 'old-style'],
    ],
    ['v1', 'Pod', '{labelSelector: {}, namespaceSelector: {matchLabels: {env: prod}}}', ['runner']],
    ['v1', 'Pod', '{name: ci, namespaceSelector: {matchLabels: {env: none}}}', []],
    ['batch/v1', 'CronJob', '{name: ci, namespace: default}', ['nightly']],
    ['apps/v1', 'Deployment', '{name: ci, namespace: default}', ['web']],
  ])('%s %s %s', async (apiVersion, kind, selector, names) => {
    const result = await select(apiVersion, kind, selector);
    expect([result.compliant, namesIn(result)]).toEqual(['Compliant', names]);
  });

  it("stays within the definition's namespace", async () => {
    const result = await select('v1', 'Pod', '{name: ci, namespaceSelector: {}}', {
      metadata: { namespace: 'app-b' },
    });
    expect(namesIn(result)).toEqual(['old-style']);
  });

  it.each([
    ['Pod', '{name: ci, namespace: app-1}', { metadata: { name: 'runner' } }, 'cannot be combined'],
    ['Pod', '{namespace: app-1}', {}, 'set name or labelSelector'],
    ['Pod', '{name: ci}', {}, 'has no namespace specified'],
    ['ConfigMap', '{name: ci, namespace: default}', {}, 'a ConfigMap has no pod spec'],
  ])('refuses %s %s %j', async (kind, selector, rest, text) => {
    expect(await select('v1', kind, selector, rest)).toMatchObject({
      cannotBeApplied: true,
      message: expect.stringContaining(text),
    });
  });
});

it('names a spec that is indented under metadata, which any object would otherwise satisfy', async () => {
  const misplaced = entry(core('Pod', 'x', '{metadata: {spec: {v: 2}}}'));
  const { message } = await check(policy({ 'object-templates': [misplaced] }), [core('Pod', 'x')]);
  expect(message).toContain('NonCompliant; violation - metadata.spec of the object template at index 0');
});
