// The whole demo runs in test/package, from an installed copy.
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { KINDS, LABELS } from '#api';
import { KubeClient } from '#kube';
import { resolveTools, Sandbox } from '#sandbox';
import { eventually, kubectl, tranche } from '../support/index.js';

let scratch, env;

beforeEach(() => {
  scratch = new Sandbox();
  env = { TMPDIR: scratch.newDirectory('tmp'), NO_COLOR: '1' };
});
afterEach(() => scratch.stop());

/** An environment in which these programs can be found, and none can be fetched. */
async function withOnly(tools) {
  const folder = scratch.newDirectory('bin');
  for (const [name, path] of Object.entries(await resolveTools(tools))) symlinkSync(path, join(folder, name));
  const emptyMirror = createServer((_request, response) => response.writeHead(404).end());
  await once(emptyMirror.listen(0, '127.0.0.1'), 'listening');
  scratch.defer(() => emptyMirror.close());
  const nowhere = {
    KUBEBUILDER_ASSETS: '',
    MAMBA_EXE: '',
    CONDA_EXE: '',
    TRANCHE_KUBERNETES_RELEASES: `http://127.0.0.1:${emptyMirror.address().port}`,
    no_proxy: '127.0.0.1',
  };
  return { ...env, ...nowhere, PATH: folder, TRANCHE_CACHE_DIR: scratch.newDirectory('cache') };
}

it('runs a simulated fleet with no Redis and no controller manager, until Ctrl-C removes it', async () => {
  const files = ['examples/fleet.yaml', 'examples/network-policy.yaml'];
  const sandbox = tranche(['sandbox', '--clusters', '0', '--simulated', '12', '-f', ...files], {
    env: await withOnly(['etcd', 'kube-apiserver']),
  });
  const { output } = sandbox;
  await eventually(() => expect(output.stdout + output.stderr).toContain('--watch'), { timeoutMs: 90_000 });
  const [, kubeconfig] = /Hub kubeconfig +(\S+)/.exec(output.stdout);
  const [, hubUrl, token] = /Dashboard +(\S+)\/#token=(\w+)/.exec(output.stdout);
  const client = KubeClient.fromKubeconfig({ kubeconfig, timeoutMs: 5000 });
  scratch.defer(() => client.close());

  expect(output.stdout).toContain('No Redis or Valkey');
  expect(output.stdout).toMatch(/No Pod will be made.*cannot find kube-controller-manager/);
  expect(readFileSync(kubeconfig, 'utf8')).toContain(token);
  expect(await client.list(KINDS.ManagedCluster, { labelSelector: `${LABELS.simulated}=true` })).toHaveLength(
    12,
  );
  await eventually(async () =>
    expect(await client.get(KINDS.Policy, { namespace: 'policies', name: 'isolate-payments' })).toMatchObject(
      {
        status: { rolloutStatus: 'Succeeded', summary: { succeeded: 12 } },
      },
    ),
  );

  sandbox.child.kill('SIGINT');
  expect(await sandbox).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(env.TMPDIR)).toEqual([]);
  for (const url of [hubUrl, client.server]) {
    await expect(fetch(url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  }
});

it('takes the hub and an agent offline and brings them back, after which the example makes Pods', async () => {
  const sandbox = tranche(['sandbox', '--clusters', '1'], { env });
  const { output } = sandbox;
  await eventually(() => expect(output.stdout + output.stderr).toContain('offline:'), { timeoutMs: 90_000 });
  const printed = (label) => new RegExp(`${label} +(\\S+)`).exec(output.stdout)[1];
  const [hub, canary] = ['Hub', 'canary'].map((name) => ({
    kubeconfig: () => printed(`${name} kubeconfig`),
  }));
  const flip = (...args) => tranche(['sandbox', ...args], { env: { KUBECONFIG: hub.kubeconfig() } });

  expect(await flip('stop', 'canary')).toMatchObject({ code: 0, stdout: 'Stopped agent-canary.\n' });
  expect(await flip('stop', 'hub')).toMatchObject({ code: 0, stdout: 'Stopped hub.\n' });
  expect(await flip('stop', 'mars')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('one of: hub, canary'),
  });
  await expect(fetch(printed('Dashboard'))).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  expect(output.stdout).toContain('agent-canary has stopped. To bring it back: tranche sandbox start canary');
  expect(await kubectl(hub, ['apply', '-f', 'examples/'])).toMatchObject({ code: 0 });

  expect(await flip('start', 'hub')).toMatchObject({ code: 0, stdout: 'Started hub.\n' });
  expect(await flip('start', 'canary')).toMatchObject({ code: 0, stdout: 'Started agent-canary.\n' });
  await eventually(async () =>
    expect((await kubectl(canary, ['get', 'deployments', '-n', 'shop'])).stdout).toMatch(/web +3\/3/),
  );

  sandbox.child.kill('SIGINT');
  expect(await sandbox).toMatchObject({ code: 0, stderr: '' });
  expect(await flip('start', 'hub')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no running sandbox'),
  });
});

it('leaves nothing behind when Ctrl-C comes while servers are starting', async () => {
  const demo = tranche(['demo'], { env });
  await eventually(() => expect(demo.output.stdout).toContain('Starting API servers'));
  demo.child.kill('SIGINT');
  expect(await demo).toMatchObject({ code: 130, stderr: '' });
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});
