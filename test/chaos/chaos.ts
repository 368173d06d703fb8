import { setTimeout as sleep } from 'node:timers/promises';
import { Dice } from './dice.js';
import { FAULTS, LONG_OUTAGE } from './faults.js';
import { CLUSTERS, isReal, usesGateway, type Rig } from './rig.js';
import { PATIENCE_MS, type Fault } from './scene.js';
import { judge, type Verdict } from './watcher/judge.js';
import { Recorder, type Recording } from './watcher/recorder.js';
import { Rows } from './watcher/rows.js';
import { NAMESPACE, POLICIES, Workload } from './workload.js';

export const KINDS_OF_FAULT = Object.keys(FAULTS);
/** It leaves the hubs nothing to do for half a minute, so it comes only in every so many storms. */
const STORMS_PER_LONG_OUTAGE = 4;

export interface ChaosOptions {
  faults: number;
  seed: string;
  log: (line: string) => void;
}

export interface ChaosResult {
  /** Every broken promise, whether the watcher or the run itself saw it. */
  problems: string[];
  struck: string[];
  counts: Verdict['counts'];
  recording: Recording;
}

/** Each storm has every kind of fault once, in an order of its own. */
function planStorms(faults: number, dice: Dice): string[][] {
  const storms: string[][] = [];
  for (let left = faults; left > 0; left -= storms.at(-1)!.length) {
    const hasOutage = storms.length % STORMS_PER_LONG_OUTAGE === 0;
    storms.push(
      dice.shuffle(KINDS_OF_FAULT.filter((kind) => hasOutage || kind !== LONG_OUTAGE)).slice(0, left),
    );
  }
  return storms;
}

/**
 * Storms of overlapping faults, amid edits. After each storm the edits stop and every rollout must end, so that
 * no later fault or edit can wake one that is stuck. The seed fixes the faults and their order, not their timing.
 */
export async function runChaos(rig: Rig, { faults, seed, log }: ChaosOptions): Promise<ChaosResult> {
  const dice = new Dice(seed);
  const rows = new Rows(rig.postgres.url);
  const recorder = new Recorder(rig.witness, rig.managed, rows);
  const workload = new Workload(rig.witness, rows);
  const deletedByHand = new Set<string>();
  const problems: string[] = [];
  const struck: string[] = [];
  const turns = new Map<string, Promise<unknown>>();

  function launch(kind: string, { targets, strike }: Fault): Promise<unknown> {
    const name = `${kind} (${targets.join(', ')})`;
    const done = Promise.all(targets.map((target) => turns.get(target)))
      .then(() => log(`fault ${struck.push(kind)}: ${name}`))
      .then(strike)
      .catch((error: Error) => problems.push(`${name}: ${error.message}`));
    for (const target of targets) turns.set(target, done);
    return done;
  }

  async function storm(kinds: string[], stormDice: Dice): Promise<void> {
    const launched: Promise<unknown>[] = [];
    for (const kind of kinds) {
      await sleep(stormDice.between(200, 2500));
      launched.push(
        launch(kind, FAULTS[kind]!({ rig, workload, deletedByHand, dice: stormDice.fork(kind) })),
      );
    }
    await Promise.all(launched);
  }

  async function calm(): Promise<void> {
    const startMs = Date.now();
    const open = await workload.unfinishedAfter(PATIENCE_MS);
    problems.push(...open.map((line) => `a rollout did not end: ${line}`));
    for (const { service } of [...rig.hubs, ...rig.gateways, ...rig.agents]) service.assertRunning();
    for (const { name, url } of rig.hubs) {
      const readiness = await fetch(`${url}/readyz`);
      if (!readiness.ok) log(`${name} is not ready: ${await readiness.text()}`);
    }
    if (open.length === 0) log(`every rollout ended after ${Math.round((Date.now() - startMs) / 1000)} s`);
  }

  rig.world.sandbox.defer(() => recorder.stop());
  await recorder.start();
  await workload.deploy();
  await calm();
  for (const [index, kinds] of planStorms(faults, dice).entries()) {
    if (problems.length > 0) break;
    const over = new AbortController();
    await Promise.all([
      storm(kinds, dice.fork(index)).finally(() => over.abort()),
      workload.keepEditing(dice.fork(`edits ${index}`), over.signal),
    ]);
    await calm();
  }

  const recording = await recorder.finish();
  const verdict = judge(recording, {
    namespace: NAMESPACE,
    policies: POLICIES,
    realClusters: CLUSTERS.filter(isReal),
    gatewayClusters: CLUSTERS.filter(usesGateway),
    deletedByHand,
  });
  problems.push(...verdict.violations.map(({ rule, message }) => `${rule}: ${message}`));
  return { problems, struck, counts: verdict.counts, recording };
}
