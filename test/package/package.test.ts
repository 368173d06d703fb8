import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { KINDS, type Policy } from '#api';
import { KubeClient } from '#kube';
import { Sandbox } from '#sandbox';
import { REPOSITORY, run } from '../support/cli.js';
import { eventually } from '../support/polling.js';
import { install, nodeFolder, succeed, type Installation } from './installation.js';

const sandbox = new Sandbox();
afterAll(() => sandbox.stop());

const installed = {} as Record<'tarball' | 'git', Installation>;
const nodes = {} as Record<number, string>;

async function fromTarball() {
  const folder = sandbox.newDirectory('tarball');
  await succeed('npm', ['pack', '--pack-destination', folder]);
  installed.tarball = await install(join(folder, readdirSync(folder)[0]!), folder);
}

/** Of a repository that holds the working tree as one commit. npm clones it, installs the tools and builds. */
async function fromGit() {
  const repository = sandbox.newDirectory('repository');
  const git = (...args: string[]) => succeed('git', ['--git-dir', repository, ...args]);
  await git('init', '--bare');
  await git('--work-tree', REPOSITORY, 'add', '--all');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  await git('--work-tree', REPOSITORY, ...author, 'commit', '--no-verify', '--message', 'Test');
  installed.git = await install(`git+${pathToFileURL(repository).href}`, sandbox.newDirectory('git'));
}

async function fetchNodes() {
  for (const major of [20, 22, 24]) nodes[major] = await nodeFolder(major);
}

beforeAll(() => Promise.all([fromTarball(), fromGit(), fetchNodes()]));

describe.each([
  ['tarball', 20],
  ['tarball', 24],
  ['git', 22],
] as const)('installed from a %s, on Node %i', (source, major) => {
  const tranche = (...args: string[]) => installed[source].tranche(args, { nodeFolder: nodes[major] });
  const example = (name = '') => installed[source].file(`examples/${name}`);

  it('plans and checks with no server', async () => {
    expect((await run(join(nodes[major]!, 'node'), ['--version'])).stdout).toMatch(`v${major}.`);
    const [plan, check] = await Promise.all([
      tranche('plan', '-f', example(), '-f', example('offline/clusters.yaml'), '-o', 'json'),
      tranche('check', '-f', example('web.yaml'), '--objects', example('fleet.yaml'), '-o', 'json'),
    ]);
    expect(plan).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(plan.stdout).rollouts[0].waves[0]).toMatchObject({ name: 'canary' });
    expect(check).toMatchObject({ code: 1, stdout: expect.stringContaining('NonCompliant') });
  });

  it('runs a sandbox, whose hub serves the dashboard and whose agent enforces', async () => {
    const session = tranche('sandbox', '--clusters', '1', '-f', example());
    onTestFinished(() => void session.child.kill());
    const printed = (label: string) => new RegExp(`${label} +(\\S+)`).exec(session.output.stdout)?.[1];
    await eventually(() => Boolean(printed('Hub kubeconfig')) || session.child.exitCode !== null, {
      timeoutMs: 200_000,
    });
    expect(session.child.exitCode, session.output.stderr).toBeNull();

    const dashboard = printed('Dashboard')!;
    const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(dashboard)).text())![1]!;
    expect((await fetch(new URL(script, dashboard))).headers.get('content-type')).toContain('javascript');

    const kubeconfig = printed('Hub kubeconfig')!;
    const hub = KubeClient.fromKubeconfig({ kubeconfig });
    onTestFinished(() => hub.close());
    await eventually(async () => {
      const replica = await hub.get<Policy>(KINDS.Policy, { namespace: 'canary', name: 'policies.web' });
      expect(replica?.status?.compliant).toBe('Compliant');
    });
    // It reads the hub's rights from the packaged chart.
    expect(await tranche('doctor', '--kubeconfig', kubeconfig, '--hub-user', 'nobody')).toMatchObject({
      stdout: expect.stringContaining('nobody may not get policies'),
    });
    session.child.kill('SIGINT');
    expect(await session).toMatchObject({ code: 0 });
  });
});

it('installs the same files from either source', () => {
  // The dashboard's assets have hashes in their names. The sandbox's test loads them.
  const ignore = ['node_modules', 'dist/apps/dashboard/assets'];
  const files = ({ file }: Installation) => globSync('**', { cwd: file(''), ignore }).sort();
  expect(files(installed.git)).toEqual(files(installed.tarball));
});

it('runs the demo, where a good change passes every wave and a bad one halts', async () => {
  const TMPDIR = sandbox.newDirectory('tmp');
  const { code, stdout, stderr } = await installed.git.tranche(['demo'], { env: { TMPDIR } });

  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('BullMQ on Redis');
  expect(stdout).toMatch(/canary +✔ Passed[^]*stage +✔ Passed[^]*prod +✔ Passed[^]*canary +✘ Failed/);
  expect(stdout).toMatch(/prod +nginx:1.28, 3 replicas +(\d+) → \1 +untouched/);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
