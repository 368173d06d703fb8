// Times `tranche plan --base` over 150 policies and 400 clusters, and a play of 500 clusters one at a time.
// Run with `npx tsx test/bench/plan.ts [runs]` after a build. It times the whole command, start-up included.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { KINDS } from '#api';
import { TRANCHE_BIN } from '#sandbox';
import { binding, mustHave, object, perGroup, placement, policy } from '../support/builders.js';

const runs = Number(process.argv[2] ?? 5);
const scratch = mkdtempSync(join(tmpdir(), 'tranche-bench-'));
const GROUPS = ['canary', 'stage', 'prod'];
const SETS = object(KINDS.ManagedClusterSetBinding, 'policies/global', { spec: { clusterSet: 'global' } });

function clusters(count: number): object[] {
  return Array.from({ length: count }, (_, index) => {
    const labels = { environment: GROUPS[Number(index >= 5) + Number(index >= 40)], region: `r${index % 4}` };
    return object(KINDS.ManagedCluster, `cluster-${index}`, {
      metadata: { labels },
      spec: { hubAcceptsClient: true },
    });
  });
}

/** Each has its own Placement and five objects. A third read a label, and five of those the cluster's name. */
function policyFile(index: number, version: string): object[] {
  const name = `policies/policy-${index}`;
  const field = index % 30 === 0 ? '.ManagedClusterName' : '.ManagedClusterLabels.region';
  const place = index % 3 === 0 ? `{{hub ${field} hub}}` : 'anywhere';
  const objects = [1, 2, 3, 4, 5].map((each) =>
    object(KINDS.ConfigMap, `app-${index}/settings-${each}`, { data: { version, place } }),
  );
  const strategy = perGroup({ mandatoryDecisionGroups: [{ groupName: 'canary' }], progressDeadline: '10m' });
  const root = policy(name, [mustHave(`policy-${index}`, objects)], strategy);
  return [root, placement(name, GROUPS), binding(root, root.metadata.name)];
}

function tree(name: string, files: object[][]): string {
  const path = join(scratch, name);
  mkdirSync(path);
  for (const [index, objects] of files.entries())
    writeFileSync(join(path, `${index}.yaml`), objects.map((each) => stringify(each)).join('---\n'));
  return path;
}

function repository(name: string, edited: number): string {
  const policies = Array.from({ length: 150 }, (_, index) => policyFile(index, index < edited ? 'v2' : 'v1'));
  return tree(name, [[SETS, ...clusters(400)], ...policies]);
}

function measure(title: string, args: string[]): void {
  const hook =
    'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.cpuUsage())))';
  const results = Array.from({ length: runs }, () => {
    const startMs = performance.now();
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      ['--import', hook, TRANCHE_BIN, 'plan', ...args],
      { encoding: 'utf8' },
    );
    if (status !== 0) throw new Error(stderr);
    const { user, system } = JSON.parse(stderr) as NodeJS.CpuUsage;
    return {
      wall: (performance.now() - startMs) / 1000,
      cpu: (user + system) / 1e6,
      lines: stdout.split('\n').length - 1,
    };
  });
  const median = (key: 'wall' | 'cpu' | 'lines'): number =>
    results.map((result) => result[key]).sort((a, b) => a - b)[Math.floor(runs / 2)] ?? NaN;
  console.log(
    `${title}: ${median('wall').toFixed(1)} s, ${median('cpu').toFixed(1)} s of CPU, ${median('lines')} lines`,
  );
}

try {
  const base = repository('base', 0);
  measure('--base, 10 policies edited', ['-f', repository('some', 10), '--base', base]);
  measure('--base --strict, all edited', ['-f', repository('all', 150), '--base', base, '--strict']);
  const strategy = { type: 'Progressive', progressive: { minSuccessTime: '1m' } } as const;
  const root = policy('policies/web', [], { rolloutStrategy: strategy });
  const single = [SETS, ...clusters(500), root, placement('policies/web', GROUPS), binding(root, 'web')];
  measure('--timeline, 500 clusters one at a time', ['-f', tree('single', [single]), '--timeline']);
} finally {
  rmSync(scratch, { recursive: true });
}
