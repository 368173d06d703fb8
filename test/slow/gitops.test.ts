import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { isTracked, KINDS, LABELS, UNOBSERVED } from '#api';
import { nodeArgs } from '#sandbox';
import { argoHealth, HEALTH_PATCH } from '../support/argocd.js';
import { AGENT_NAMESPACE, install, runPod } from '../support/charts.js';
import { configMapPolicy, eventually, kubectl, object, perGroup, run } from '../support/index.js';
import { tranche, useWorld } from '../support/index.js';
import { LUA, SQUID } from '../support/programs.js';
import { BEHIND_PROXY, startSquid } from '../support/squid.js';
import { stage } from '../support/stage.js';

const world = useWorld({ controllers: [] });

/** The path of the admin's kubeconfig, with other fields. */
function kubeconfigWith({ cluster = {}, user = undefined }) {
  const config = parse(readFileSync(world.api.kubeconfig(), 'utf8'));
  Object.assign(config.clusters[0].cluster, cluster);
  config.users[0].user = user ?? config.users[0].user;
  const path = join(world.sandbox.newDirectory('config'), 'kubeconfig');
  writeFileSync(path, JSON.stringify(config));
  return path;
}

describe('a credential plug-in', () => {
  const list = (script, exec = {}) => {
    const answer = `echo '{"status":{"token":"'$token'"}}'`;
    const user = { exec: { command: 'sh', args: ['-c', `${script}; ${answer}`], ...exec } };
    return ['list', '--kubeconfig', kubeconfigWith({ user })];
  };

  it('shows its device code while it waits', async () => {
    const login = join(world.sandbox.newDirectory('login'), 'token');
    await run('mkfifo', [login]);
    const command = tranche(list(`echo 'Enter the code A1B2' >&2; read -r token <${login}`));
    await eventually(() => command.output.stderr === 'Enter the code A1B2\n');
    writeFileSync(login, `${world.api.token()}\n`);
    expect(await command).toMatchObject({ code: 0 });
  });

  it.skipIf(process.platform !== 'linux')('reads its answer from a terminal, and from no pipe', async () => {
    const script = `echo "$KUBERNETES_EXEC_INFO" >&2; read -r token`;
    const args = list(script, { interactiveMode: 'Always' });
    const stdin = `${world.api.token()}\n`;
    // script(1) runs a command on a terminal of its own.
    const line = [process.execPath, ...nodeArgs(), ...args].map((word) => `'${word}'`).join(' ');
    expect(await run('script', ['-qec', line, '/dev/null'], { stdin })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('"interactive":true'),
    });
    expect((await tranche(args, { stdin })).stderr).toContain('needs a terminal');
  });
});

describe.skipIf(!SQUID || !LUA)('with a hub behind a proxy', () => {
  let squid, kubeconfig, env;

  beforeAll(async () => {
    squid = await startSquid(world.sandbox);
    const server = world.api.url.replace('127.0.0.1', BEHIND_PROXY);
    kubeconfig = kubeconfigWith({ cluster: { server, 'tls-server-name': 'kubernetes' } });
    env = { HTTPS_PROXY: squid.url, NO_PROXY: 'example.com' };
    await world.startHub({ kubeconfig, env });
  });

  it('joins a cluster, and rolls out to an agent whose chart names the proxy', async () => {
    const fleet = await world.fleet({}, { placement: {} });
    const flags = ['--kubeconfig', kubeconfig, '--cluster-kubeconfig', world.api.kubeconfig()];
    const label = `${LABELS.clusterSet}=${fleet.namespace}`;
    expect(await tranche(['join', 'c1', '-l', label, ...flags], { env })).toMatchObject({ code: 0 });
    await world.apply(object(KINDS.Secret, `${AGENT_NAMESPACE}/proxy`, { stringData: { url: squid.url } }));
    await install(world.api, 'tranche-agent', { clusterName: 'c1', proxy: { urlSecret: 'proxy' } });
    const agent = await runPod(world, world.api, 'tranche-agent');

    await fleet.deployConfigMap('web', { version: 'v1' });
    const wait = ['wait', 'web', '-n', fleet.namespace, '--kubeconfig', kubeconfig];
    expect(await tranche(wait, { env })).toMatchObject({ code: 0 });
    expect(await fleet.get(KINDS.ConfigMap, 'web')).toMatchObject({ data: { version: 'v1' } });
    await agent.service.kill();
  });

  it('says that the proxy refused, and not its password', async () => {
    const HTTPS_PROXY = `http://me:wrong@${squid.address}`;
    const { stderr } = await tranche(['list', '--kubeconfig', kubeconfig], { env: { ...env, HTTPS_PROXY } });
    expect(stderr).toContain(`through the proxy ${squid.address}: the proxy answered 407`);
    expect(stderr).not.toContain('wrong');
  });

  it('is unfinished from its creation, and then tells kubectl and Argo CD the end', async (context) => {
    const fleet = await stage(world, context, { canary: 1 });
    await fleet.apply(object(KINDS.ConfigMap, 'argocd-cm'));
    const onHub = (...args) => kubectl(world.api, ['-n', fleet.namespace, ...args]);
    await onHub('patch', 'configmap', 'argocd-cm', '--patch-file', fileURLToPath(HEALTH_PATCH));
    const { data } = await fleet.get(KINDS.ConfigMap, 'argocd-cm');
    const set = object(KINDS.PolicySet, 'all', { spec: { policies: ['web'] } });

    for (const created of await fleet.apply(configMapPolicy('web', { version: 'v1' }), set)) {
      expect(created.status).toEqual(UNOBSERVED);
      expect(argoHealth(created, data)).toMatch(/^Progressing/);
    }
    await fleet.deploy(set);
    const roots = ['policy/web', 'policyset/all'];
    expect(await onHub('wait', '--for=condition=Ready', '--timeout=60s', ...roots)).toMatchObject({
      code: 0,
    });
    for (const root of [await fleet.root('web'), await fleet.get(KINDS.PolicySet, 'all')])
      expect(argoHealth(root, data)).toMatch(/^Healthy/);
  });

  it('takes tracking metadata off a replica that keeps an earlier revision', async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    const [, prod] = fleet.all;
    const metadata = {
      labels: { 'app.kubernetes.io/instance': 'policies', team: 'web' },
      annotations: { 'argocd.argoproj.io/tracking-id': 'policies' },
    };
    const deploy = (version, strategy) => {
      const root = configMapPolicy('web', { version }, perGroup({}, strategy));
      return fleet.deploy({ ...root, metadata: { ...root.metadata, ...metadata } });
    };
    await deploy('v1', {});
    await fleet.reaches('Succeeded');
    await deploy('v2', { waitingClusters: 'KeepPrevious', requireApproval: ['prod'] });
    await fleet.reaches('WaitingForApproval');
    const before = await fleet.replica('web', prod);
    expect([isTracked(before.metadata), before.metadata.labels.team]).toEqual([false, 'web']);

    // As an earlier release wrote it.
    await world.client.patch(KINDS.Policy, before.metadata, { metadata });
    await eventually(async () => {
      const { metadata: now, spec } = await fleet.replica('web', prod);
      const { labels, annotations } = before.metadata;
      expect([now.labels, now.annotations, spec]).toEqual([labels, annotations, before.spec]);
    });
    expect(fleet.enforced(prod)).toEqual(['v1']);
  });
});
