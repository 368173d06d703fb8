import { expect, it } from 'vitest';
import { KINDS, kubeTime, type Lease } from '#api';
import { freePort } from '#sandbox';
import { install } from '../support/charts.js';
import { configMapPolicy, eventually, kubectl, object, tranche, useWorld } from '../support/index.js';

const world = useWorld({ users: { nobody: [] } });
const onHub = (...args: string[]) => tranche([...args, '--kubeconfig', world.api.kubeconfig()]);

/** Each check's findings, as lines. */
async function doctor(...args: string[]) {
  const { code, stdout } = await onHub('doctor', '-o', 'json', ...args);
  const lines: Record<string, string> = {};
  for (const { check, status, message, remedy } of JSON.parse(stdout).findings) {
    if (status === 'problem' || status === 'warning') expect(remedy).toBeTruthy();
    lines[check] = `${lines[check] ?? ''}${status}: ${message} ${remedy ?? ''}\n`;
  }
  return { code, ...lines };
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

it('says that there is no hub, and what it could not look at', async () => {
  expect(await doctor()).toMatchObject({
    code: 1,
    crds: saying(/^ok/),
    hub: saying(/^problem: Found no hub.*--hub-url/),
  });
  const { stdout } = await tranche(['doctor', '--kubeconfig', world.api.kubeconfig('nobody')]);
  expect(stdout).toMatch(/^skipped +crds .*forbidden/m);
});

it('finds each fault of an installation, and says how to mend it', async () => {
  await install(world.api, 'tranche-hub');
  await Promise.all(['absent', 'silent', 'early'].map((name) => onHub('join', name)));
  const lease = (cluster: string, aheadMs: number) =>
    object(KINDS.Lease, `${cluster}/managed-cluster-lease`, {
      spec: { renewTime: kubeTime(Date.now() + aheadMs).replace('Z', '.000000Z') },
    }) as Lease;
  const password = '{{hub fromSecret "" "database" "password" hub}}';
  await world.apply(
    lease('silent', 0),
    lease('early', 600_000),
    configMapPolicy('default/web', { password }),
  );
  await world.client.patch(KINDS.ManagedCluster, { name: 'silent' }, { spec: { leaseDurationSeconds: 1 } });
  await world.client.delete(KINDS.RoleBinding, { namespace: 'early', name: 'tranche-agent' });
  await world.client.delete(KINDS.RoleBinding, { namespace: 'tranche-system', name: 'tranche-hub' });
  await kubectl(world.api, ['delete', 'validatingadmissionpolicybinding', 'tranche-set-bindings']);
  await world.client.delete(KINDS.CustomResourceDefinition, { name: 'policyoverrides.tranche.dev' });
  await world.client.patch(
    KINDS.CustomResourceDefinition,
    { name: 'policysets.policy.open-cluster-management.io' },
    [
      {
        op: 'remove',
        path: '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/rolloutStrategy',
      },
    ],
  );

  const redisUrl = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  const found = await eventually(async () => {
    const findings = await doctor('--redis-url', redisUrl);
    expect(findings).toMatchObject({ heartbeats: saying(/ever reported for absent[^]*stopped from silent/) });
    return findings;
  });
  expect(found).toMatchObject({
    code: 1,
    crds: saying(/missing: PolicyOverride.*--group tranche.dev[^]*older.*PolicySet/),
    hub: saying(/^problem: No replica is ready/),
    'hub-rbac': saying(/may not get leases[^]*in default.*policyNamespaces/),
    admission: saying(/^warning: Nothing enforces tranche-set-bindings,/),
    redis: saying(/^problem.*ECONNREFUSED/),
    'agent-rbac': saying(/^problem: The account or roles of early/),
    agents: saying(/^warning: The agent of early and silent is older.* a dead cluster can pass a soak/),
    clocks: saying(/^warning.* early \((59|60)\d s ahead\)/),
  });
  expect(JSON.stringify(found)).not.toContain('hunter2');
});
