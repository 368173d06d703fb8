import { constants } from 'node:os';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Sandbox, type Playground, type Service } from '#sandbox';
import { paint } from '../../colour.js';
import { indent } from '../../output.js';
import { table } from '../../table.js';
import { openSwitchboard } from './switchboard.js';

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

/** Says how to reach the playground, then waits for a signal. Throws if a server under it ends. */
export async function keepRunning(sandbox: Sandbox, playground: Playground): Promise<void> {
  idle = true;
  const { hub, hubCluster, clusters, agents, hasGateway } = playground;
  const stoppable = new Map([['hub', hub.service], ...agents]);
  const tellOfItsEnd = (name: string, service: Service): void =>
    void service.exited.then(({ code }) => {
      if (!sandbox.isOpen) return;
      const how = code ? `failed (see ${service.logFile})` : 'stopped';
      sayStep(`${service.name} has ${how}. To bring it back: tranche sandbox start ${name}`);
    });
  for (const [name, service] of stoppable) tellOfItsEnd(name, service);
  await openSwitchboard(sandbox, stoppable, (name, service) => {
    sayStep(`Starting ${service.name}`);
    tellOfItsEnd(name, service);
  });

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
    ...(hasGateway ? [`export TRANCHE_REST_URL=${hub.url}`] : []),
    `kubectl apply -f ${quoted(examplePath())}`,
    'kubectl get policies -n policies --watch',
  ];
  say(indent(paint(undefined, commands.join('\n'))));
  say(`\nTo take something offline: tranche sandbox stop ${[...stoppable.keys()].join('|')}\n`);

  const servers = sandbox.services.filter((service) => ![...stoppable.values()].includes(service));
  const ended = await Promise.race(servers.map((service) => service.exited.then(() => service)));
  ended.assertRunning();
}

function quoted(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}
