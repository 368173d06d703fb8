import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { stringifyYaml } from '#templates/yaml';
import { mustHave, object, policy, tranche, unique } from '../support/index.js';

const folder = mkdtempSync(join(tmpdir(), 'tranche-check-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(documents) {
  const path = join(folder, `${unique('f')}.yaml`);
  writeFileSync(path, documents.map((document) => stringifyYaml(document)).join('---\n'));
  return path;
}

const configMap = (name, data = {}) => object(KINDS.ConfigMap, `default/${name}`, { data });
const wants = (name, data = {}) => mustHave(name, [configMap('app', data)]);
const objects = file([configMap('app', { colour: 'blue' })]);
const check = (documents, ...args) =>
  tranche(['check', '-f', file(documents), '--objects', objects, ...args]);

async function verdicts(documents, ...args) {
  const { code, stdout, stderr } = await check(documents, '-o', 'json', ...args);
  expect(stdout, stderr).not.toBe('');
  const { compliant, templates } = JSON.parse(stdout);
  return {
    code,
    stderr,
    compliant,
    templates,
    states: templates.map((each) => `${each.name} ${each.compliant}`),
  };
}

describe('tranche check', () => {
  it('passes a bare policy, and passes over other documents', async () => {
    const placement = object(KINDS.Placement, 'all', { spec: {} });
    expect(await verdicts([wants('blue', { colour: 'blue' }).objectDefinition, placement])).toMatchObject({
      code: 0,
      compliant: 'Compliant',
      templates: [
        {
          name: 'blue',
          message: 'Compliant; notification - configmaps [app] found as specified in namespace default',
        },
      ],
    });
  });

  it('prints the diff, and keeps control characters from the terminal', async () => {
    const labelled = object(KINDS.Namespace, 'default', { metadata: { labels: { team: 'web' } } });
    const { code, stdout } = await check([
      policy('web', [mustHave('label', [labelled, configMap('\u001b[2J')])]),
    ]);
    expect([code, stdout]).toEqual([1, expect.stringContaining('+    team: web')]);
    expect(stdout).toContain('configmaps [\\u001b[2J] not found');
  });

  it('follows tiers and dependencies', async () => {
    const on = ({ apiVersion, kind }, name) => [{ apiVersion, kind, name, compliance: 'Compliant' }];
    const result = await verdicts([
      policy('web', [
        { ...wants('late'), executionTier: 1, extraDependencies: on(KINDS.ConfigurationPolicy, 'early') },
        { ...wants('early'), extraDependencies: on(KINDS.Policy, 'elsewhere') },
        { ...wants('blocked'), extraDependencies: on(KINDS.Policy, 'base') },
        { ...wants('excused'), extraDependencies: on(KINDS.Policy, 'base'), ignorePending: true },
        { ...wants('circular'), extraDependencies: on(KINDS.ConfigurationPolicy, 'circular') },
      ]),
      policy('base', [wants('red', { colour: 'red' })]),
    ]);
    expect(result.states).toEqual([
      'early Compliant',
      'blocked Pending',
      'excused Compliant',
      'circular Pending',
      'late Compliant',
      'red NonCompliant',
    ]);
    expect(result.stderr).toContain('early depends on Policy default.elsewhere, which is not checked here');
  });

  it('refuses an object whose kind is misspelt', async () => {
    const misspelt = file([{ ...configMap('app'), kind: 'Configmap' }]);
    expect(await check([wants('any').objectDefinition], '--objects', misspelt)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did you mean "ConfigMap"?'),
    });
  });

  describe('for one cluster', () => {
    const cluster = (name, colour) =>
      object(KINDS.ManagedCluster, name, {
        metadata: { labels: { colour } },
        spec: { hubAcceptsClient: true },
      });
    const fleet = [cluster('one', 'blue'), cluster('two', 'red')];
    const templated = policy('web', [
      wants('own', { colour: '{{hub .ManagedClusterLabels.colour | protect hub}}' }),
    ]);

    it.each([
      ['one', 0],
      ['two', 1],
    ])('renders hub templates for %s', async (name, code) => {
      const result = await verdicts([templated, ...fleet], '--cluster', name);
      expect([result.code, result.templates[0].message]).toEqual([
        code,
        expect.stringContaining('configmaps [app] found'),
      ]);
    });

    it('applies overrides', async () => {
      const patch = [{ op: 'replace', path: '/data/colour', value: 'blue' }];
      const override = object(KINDS.PolicyOverride, 'paint', { spec: { patch } });
      expect((await verdicts([policy('web', [wants('red', { colour: 'red' })]), override])).code).toBe(0);
    });

    it('asks which cluster is meant', async () => {
      expect(await check([templated, ...fleet])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('--cluster'),
      });
    });
  });

  it.each([
    [
      'a mistake inside a template',
      [policy('web', [mustHave('a', [], { pruneObjectBehaviour: 'None' })])],
      /\.yaml:\d+: Policy web: spec.policy-templates\[0\].objectDefinition.spec.pruneObjectBehaviour: .*"pruneObjectBehavior"/,
    ],
    [
      'two templates with one name',
      [policy('web', [wants('a'), wants('a')])],
      /\[1\].objectDefinition.metadata.name: /,
    ],
    ['files with nothing to check', [configMap('app')], /hold no ConfigurationPolicy/],
  ])('refuses %s', async (_, documents, message) => {
    expect(await check(documents)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});
