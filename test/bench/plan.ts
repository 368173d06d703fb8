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

/** Prints the CPU seconds of the whole process, and of its main thread, which a busy machine distorts less. */
const CPU_HOOK = `data:text/javascript,import { readFileSync } from "node:fs";
process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  const main = parseInt(readFileSync("/proc/self/schedstat", "utf8"));
  console.error(JSON.stringify({ cpu: (user + system) / 1e6, main: main / 1e9 }));
});`;

function measure(title: string, args: string[]): void {
  const results = Array.from({ length: runs }, () => {
    const startMs = performance.now();
    const { status, stderr } = spawnSync(
      process.execPath,
      ['--import', CPU_HOOK, TRANCHE_BIN, 'plan', ...args],
      { encoding: 'utf8' },
    );
    if (status !== 0) throw new Error(stderr);
    return {
      wall: (performance.now() - startMs) / 1000,
      ...(JSON.parse(stderr) as { cpu: number; main: number }),
    };
  });
  const median = (key: 'wall' | 'cpu' | 'main'): string | undefined => {
    const sorted = results.map((result) => result[key]).sort((a, b) => a - b);
    return sorted[Math.floor(runs / 2)]?.toFixed(1);
  };
  console.log(
    `${title}: ${median('wall')} s; ${median('cpu')} s of CPU, ${median('main')} s on the main thread`,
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
