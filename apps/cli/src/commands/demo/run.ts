import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS } from '#api';
import { readManifests } from '#manifests';
import { resolveTools, startPlayground, type Playground, type Sandbox } from '#sandbox';
import { paint } from '../../colour.js';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { indent } from '../../output.js';
import { table } from '../../table.js';
import { examplePath, inSandbox, keepRunning, say, sayStep } from '../sandbox/session.js';
import { createScreen } from './screen.js';
import { describeWorkload, observe, ROLLOUT, type View } from './observe.js';
import { faultOfBadChange, faultOfGoodChange, faultOfRollback, versionOf } from './verdicts.js';

export interface DemoOptions {
  keep?: boolean;
}

const FRAME_MS = 200;
const PATIENCE_MS = 90_000;

export async function run({ keep }: DemoOptions): Promise<void> {
  const start = Date.now();
  await inSandbox(async (sandbox) => {
    heading('1. Start a hub and three clusters, each on a real API server');
    // A sandbox can do without it, but the demo is about Pods.
    await resolveTools(['kube-controller-manager'], { onDownload: sayStep });
    const playground = await startPlayground(sandbox, { clusters: 3, onProgress: sayStep });

    heading('2. A good change goes through canary, stage and prod');
    const good = await applyAndWatch(sandbox, playground, examplePath());
    demand(faultOfGoodChange(good));

    heading('3. A bad change, an image that cannot be pulled, halts at the canary');
    const bad = await applyAndWatch(sandbox, playground, examplePath('changes/web-broken-image.yaml'));
    demand(faultOfBadChange(good, bad));
    say(`\n${indent(paint('warning', `Halted. ${bad.rollout?.halt?.message}`))}`);

    heading("4. Read Deployment shop/web from each cluster's own API server");
    say(indent(evidence(good, bad)));

    heading("5. Roll the bad change back, and read the canary's own API server again");
    const back = await rollBack(sandbox, playground, bad);
    demand(faultOfRollback(good, back));
    const [canary] = back.clusters;
    say(
      indent(
        `${canary?.name} runs ${canary && describeWorkload(canary)}. The Deployment's spec is as it was.`,
      ),
    );

    const seconds = Math.round((Date.now() - start) / 1000);
    const moral =
      'The good change reached every cluster in turn. The bad one never left the canary, and is undone.';
    say(`\n${paint('good', `✔ ${moral}`)} ${paint('faint', `(${seconds}s)`)}\n`);
    if (keep) await keepRunning(sandbox, playground);
    else say(paint('faint', 'Run it again with --keep to explore the clusters and the dashboard.'));
  });
}

/** Applies files as a user would, and shows the rollout until it succeeds or halts. */
async function applyAndWatch(sandbox: Sandbox, playground: Playground, path: string): Promise<View> {
  say(`  ${paint('faint', `apply -f ${path}`)}\n`);
  await playground.hubCluster.apply((await readManifests([path])).map(({ object }) => object));
  return watch(
    sandbox,
    playground,
    createScreen().show,
    ({ rollout }) => rollout?.rolloutStatus === 'Succeeded' || rollout?.halt !== undefined,
  );
}

/** Stores the order that `tranche rollback` does, and waits for its end. */
async function rollBack(sandbox: Sandbox, playground: Playground, { rollout }: View): Promise<View> {
  say(`  ${paint('faint', 'tranche rollback web -n policies')}\n`);
  const rollback = { rolloutUID: rollout?.rolloutUID, at: new Date().toISOString() };
  await playground.hubCluster.client.patch(KINDS.PolicyRollout, ROLLOUT, { spec: { rollback } });
  return watch(
    sandbox,
    playground,
    () => undefined,
    ({ rollout }) => rollout?.reason === 'RolledBack',
  );
}

async function watch(
  sandbox: Sandbox,
  playground: Playground,
  show: (view: View) => void,
  hasEnded: (view: View) => boolean,
): Promise<View> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    for (const service of sandbox.services) service.assertRunning();
    const view = await observe(playground);
    show(view);
    if (hasEnded(view)) return view;
    if (Date.now() > deadline) demand(`the rollout is stuck: ${view.rollout?.message ?? 'it never started'}`);
    await sleep(FRAME_MS);
  }
}

function evidence(before: View, after: View): string {
  const rows = after.clusters.map((cluster, index) => {
    const [then, now] = [versionOf(before.clusters[index]), versionOf(cluster)];
    const verdict =
      then === now
        ? ({ text: 'untouched', tone: 'good' } as const)
        : ({ text: 'changed', tone: 'bad' } as const);
    return [cluster.name, describeWorkload(cluster), `${then} → ${now}`, verdict];
  });
  return table(['CLUSTER', 'RUNS', 'RESOURCE VERSION', ''], rows);
}

function heading(text: string): void {
  say(`\n${paint('strong', text)}\n`);
}

function demand(fault: string | undefined): void {
  if (fault) throw new CliError(`the demo failed: ${fault}`, EXIT_FAILED);
}
