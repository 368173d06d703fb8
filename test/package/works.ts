import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { KINDS, type Policy } from '#api';
import { KubeClient } from '#kube';
import { run } from '../support/cli.js';
import { eventually } from '../support/polling.js';
import { nodeFolder, type Installation } from './installation.js';

/** The tests that every installation must pass, on one major version of Node. */
export function itWorks(installed: () => Installation, major: number): void {
  let node: string;
  beforeAll(async () => void (node = await nodeFolder(major)));
  const tranche = (...args: string[]) => installed().tranche(args, { nodeFolder: node });
  const example = (name = '') => installed().file(`examples/${name}`);

  it('plans and checks with no server', async () => {
    expect((await run(join(node, 'node'), ['--version'])).stdout).toMatch(`v${major}.`);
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
}
