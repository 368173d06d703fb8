// The whole demo runs in test/package, from an installed copy.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { KINDS, LABELS } from '#api';
import { KubeClient } from '#kube';
import { resolveTools, Sandbox } from '#sandbox';
import { eventually, tranche } from '../support/index.js';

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
  const nowhere = { KUBEBUILDER_ASSETS: '', MAMBA_EXE: '', CONDA_EXE: '' };
  return { ...env, ...nowhere, PATH: folder, TRANCHE_CACHE_DIR: scratch.newDirectory('cache') };
}

it('runs a simulated fleet with no Redis, until Ctrl-C removes it', async () => {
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

it('leaves nothing behind when Ctrl-C comes while servers are starting', async () => {
  const demo = tranche(['demo'], { env });
  await eventually(() => expect(demo.output.stdout).toContain('Starting API servers'));
  demo.child.kill('SIGINT');
  expect(await demo).toMatchObject({ code: 130, stderr: '' });
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});
