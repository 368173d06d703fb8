import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, configMapPolicy, object, tranche, yaml } from '../support/index.js';

const FILES = ['-f', 'examples/', 'examples/overrides/'];
const render = (name, cluster, objects = [], ...flags) =>
  tranche(['render', name, '--cluster', cluster, ...FILES, '-', ...flags], {
    stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
  });

it('prints the replica as YAML, under what each rule changed', async () => {
  const { code, stdout } = await render('web', 'eu-1');
  expect(code).toBe(0);
  expect(stdout).toContain('# overrides, tier 0, eu-mirror: Deployment shop/web in template "web"');
  expect(stdout).toMatch(/^# +\+ +- image: mirror.example.com\/library\/nginx:1.28$/m);
  expect(stdout).toContain('# overrides, tier 1, eu-pull-secret');
  expect(yaml(stdout)).toMatchObject([{ metadata: { name: 'policies.web', namespace: 'eu-1' } }]);
});

it('follows bindings and looks up objects in the files, but prints no secret', async () => {
  const root = configMapPolicy(
    'policies/db',
    { password: '{{hub fromSecret "" "db" "password" hub}}' },
    { remediationAction: 'inform' },
  );
  const enforcing = binding(root, 'fleet', { bindingOverrides: { remediationAction: 'enforce' } });
  const secret = object(KINDS.Secret, 'policies/db', { stringData: { password: 'hunter2' } });
  const { stdout } = await render('db', 'us-1', [root, enforcing, secret], '-o', 'json');
  const [copy] = JSON.parse(stdout).copies;
  expect(copy).toMatchObject({ placed: true, replica: { spec: { remediationAction: 'enforce' } } });
  expect(stdout).toContain('$ocm_encrypted:');
  for (const form of ['hunter2', btoa('hunter2')]) expect(stdout).not.toContain(form);
});

it('exits 1 on a faulty copy, and 2 on a cluster that is not there', async () => {
  const faulty = configMapPolicy('policies/db', { size: '{{hub fromConfigMap "" "nope" "size" hub}}' });
  const [fault, unknown] = await Promise.all([render('db', 'us-1', [faulty]), render('web', 'mars-1')]);
  expect(fault).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Policy policies/db: template "db"'),
  });
  expect(unknown).toMatchObject({
    code: 2,
    stderr:
      'tranche: warning: stdin: there are no objects here\n' +
      'tranche: there is no ManagedCluster mars-1 in the files\n',
  });
});
