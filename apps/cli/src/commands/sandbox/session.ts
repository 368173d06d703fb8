import { constants } from 'node:os';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Sandbox, type Playground } from '#sandbox';
import { paint } from '../../colour.js';
import { indent } from '../../output.js';
import { table } from '../../table.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Whether a signal is the expected way to end, and not an interruption. */
let idle = false;

export function say(line = ''): void {
  process.stdout.write(`${line}\n`);
}

export function sayStep(message: string): void {
  say(`  ${paint('faint', '·')} ${paint(undefined, message)}`);
}

/** The path of a file in the package's `examples/`, as short as it can be from here. */
export function examplePath(file = ''): string {
  const path = fileURLToPath(new URL(`../../../../../examples/${file}`, import.meta.url));
  const fromHere = relative(process.cwd(), path) || '.';
  return fromHere.startsWith('..') ? path : fromHere;
}

/** Runs `work` in a sandbox that is gone by the time the command ends, also when a signal ends it. */
export async function inSandbox(work: (sandbox: Sandbox) => Promise<void>): Promise<void> {
  const sandbox = new Sandbox();
  let leaving: Promise<never> | undefined;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      leaving ??= sandbox.stop().then(() => process.exit(idle ? 0 : 128 + constants.signals[signal]));
    });
  }
  try {
    await work(sandbox);
  } finally {
    // After a signal `work` fails only because its servers are gone, which is not worth reporting.
    await (leaving ?? sandbox.stop());
  }
}

/** Says how to reach the playground, then waits for a signal. Throws if one of its processes ends. */
export async function keepRunning(sandbox: Sandbox, playground: Playground): Promise<void> {
  idle = true;
  const { hub, hubCluster, clusters } = playground;
  const places = [
    ['Dashboard', `${hub.url}/#token=${hubCluster.token()}`],
    ['Hub kubeconfig', hubCluster.kubeconfig()],
    ...clusters.map((cluster) => [`${cluster.name} kubeconfig`, cluster.kubeconfig()]),
    ['Logs', sandbox.directory],
  ];
  say(paint('strong', 'The sandbox is up. Ctrl-C stops it and removes its files.'));
  say(`\n${indent(table([], places))}\n\nIn another terminal:\n`);
  const commands = [
    `export KUBECONFIG=${quoted(hubCluster.kubeconfig())}`,
    `kubectl apply -f ${quoted(examplePath())}`,
    'kubectl get policies -n policies --watch',
  ];
  say(indent(paint(undefined, commands.join('\n'))));

  const ended = await Promise.race(sandbox.services.map((service) => service.exited.then(() => service)));
  ended.assertRunning();
}

function quoted(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}
