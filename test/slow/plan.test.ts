import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { perGroup, placement, tranche, useHub } from '../support/index.js';

const FLEET = [
  '-f',
  'examples/fleet.yaml',
  'examples/offline/clusters.yaml',
  '-f',
  '-',
  '--start',
  '2026-03-02T10:00:00Z',
];
const WEB = readFileSync('examples/web.yaml', 'utf8');

/** The example policy, with its strategy replaced. */
const web = (strategy) =>
  WEB.replace(
    / {2}rolloutStrategy:[^]*?(?= {2}policy-templates)/,
    `  rolloutStrategy: ${JSON.stringify(strategy)}\n`,
  );

async function planned(stdin, ...args) {
  const { code, stdout, stderr } = await tranche(['plan', ...FLEET, '-o', 'json', ...args], { stdin });
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout).rollouts[0];
}

describe('from files', () => {
  it('gives the waves and the shortest duration', async () => {
    expect(await planned(WEB)).toMatchObject({
      name: 'policy-web',
      namespace: 'policies',
      shortestSeconds: 9,
      warnings: [],
      waves: [
        { name: 'canary', clusters: ['canary-1'], gates: ['mandatory'] },
        { name: 'stage', clusters: ['stage-1', 'stage-2'] },
        { name: 'prod', clusters: ['prod-1', 'prod-2', 'prod-3'] },
      ],
    });
  });

  it('shows how far a bad change gets', async () => {
    const { stdout } = await tranche(['plan', ...FLEET, '--fail', 'stage-2'], { stdin: WEB });
    expect(stdout).toMatch(/\+5m3s +Halted +Wave 2 of 3 \(stage\) has 1 failure \(stage-2\)/);
    expect(stdout).toContain('The change reaches 3 of 6 clusters: canary-1, stage-1 and stage-2');
  });

  it('plays a rollback to the end', async () => {
    const { rolloutStrategy } = perGroup({ progressDeadline: '5m' }, { onFailure: 'Rollback' });
    const { outcome } = await planned(web(rolloutStrategy), '--fail', 'canary-1');
    expect(outcome).toMatchObject({ reason: 'RolledBack', afterSeconds: 300, reached: ['canary-1'] });
  });

  it('warns of a strategy with no canary or deadline, on which an offline cluster waits for ever', async () => {
    const stray = `---\n${JSON.stringify(placement('policies/fleet', ['canary', 'stage']))}`;
    const { warnings, outcome } = await planned(
      web({ type: 'ProgressivePerGroup' }) + stray,
      '--offline',
      'canary-1',
    );
    expect(warnings.map(({ code }) => code)).toEqual(['NoCanary', 'NoDeadline', 'Ungrouped']);
    expect(outcome).toMatchObject({ reason: 'WaitingForClusters', reached: [], cutShort: false });
  });

  it('takes as long as it says under Progressive, and waits for approvals, checks and windows', async () => {
    const progressive = {
      minSuccessTime: '10m',
      maxConcurrency: 2,
      mandatoryDecisionGroups: [{ groupName: 'canary' }],
    };
    const plain = await planned(web({ type: 'Progressive', progressive }), '--timeline');
    expect([plain.shortestSeconds, plain.outcome.afterSeconds]).toEqual([2400, 2400]);

    const windows = [{ schedule: '0 22 * * *', duration: '2h', groups: ['prod'] }];
    const checks = [{ name: 'up', interval: '5m', http: { url: 'http://probe' } }];
    const gated = await planned(
      web({ type: 'Progressive', progressive, windows, checks, requireApproval: ['prod'] }),
      '--timeline',
    );
    expect(gated.waves[2].gates).toEqual([
      'approval',
      'window "0 22 * * *" UTC',
      'closed until 2026-03-02T22:00:00.000Z',
      'check up',
    ]);
    expect(gated.outcome).toMatchObject({ reason: 'Succeeded', afterSeconds: 12 * 3600 + 1200 });
  });

  it('names an unknown group and a dependency cycle', async () => {
    const needs = (name) =>
      `  dependencies: [{apiVersion: policy.open-cluster-management.io/v1, kind: Policy, name: ${name}, compliance: Compliant}]\n  disabled:`;
    const text = WEB.replace('groupName: canary', 'groupName: canry');
    const other = text.replaceAll('name: web', 'name: db').replace('  disabled:', needs('web'));
    const { warnings } = await planned(`${text.replace('  disabled:', needs('db'))}---\n${other}`);
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining('Mandatory group canry is unknown'),
      'Dependencies form a cycle: policies/db -> policies/web -> policies/db',
    ]);
  });

  it('names each policy that leaves clusters, and none whose Placement is only missing', async () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const named = (name) => WEB.replaceAll('name: web', `name: ${name}`);
    const folder = mkdtempSync(join(tmpdir(), 'tranche-plan-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'base.yaml'), names.map(named).join('---\n'));
    const stdin = named('a').replace('name: fleet', 'name: flete');
    const { stdout } = await tranche(['plan', ...FLEET, '--base', folder, 'examples/fleet.yaml'], { stdin });
    expect(stdout.match(/^\S+(?= .*leaves 6 clusters)/gm)).toEqual(
      names.slice(1).map((name) => `policies/${name}`),
    );
    expect(stdout).toContain('Placement flete is bound but does not exist');
  });

  it.each([
    [WEB, ['--fail', 'canary-9'], 'there is no ManagedCluster "canary-9"'],
    [
      web({ windows: [{ schedule: '0 25 * * *', duration: '1h' }] }),
      [],
      'Policy policies/web: spec.rolloutStrategy.windows[0].schedule',
    ],
  ])('refuses bad input in one line (%#)', async (stdin, args, complaint) => {
    const { code, stderr } = await tranche(['plan', ...FLEET, ...args], { stdin });
    expect([code, stderr.trimEnd().split('\n')]).toEqual([2, [expect.stringContaining(complaint)]]);
  });
});

describe('from a live hub', () => {
  const world = useHub({ users: { reader: ['system:masters'] }, audit: true });

  it('gives the waves, and writes nothing', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
    const { stdout } = await tranche([
      'plan',
      '--kubeconfig',
      world.api.kubeconfig('reader'),
      '-n',
      fleet.namespace,
      '-o',
      'json',
    ]);
    expect(JSON.parse(stdout).rollouts[0].waves.map(({ clusters }) => clusters)).toEqual([
      fleet.clusters.canary,
      fleet.clusters.prod,
    ]);
    expect(world.api.audit.writesBy('reader')).toEqual([]);
  });
});
