import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort, LOOPBACK } from './ports.js';
import type { Sandbox } from './sandbox.js';
import { answersOk } from './servers/probes.js';
import type { Service } from './service.js';

export const TRANCHE_BIN = fileURLToPath(new URL('../../../bin/tranche.js', import.meta.url));

/** Node's arguments for the command. Tests set `SANDBOX_NODE_FLAGS` and `SANDBOX_BIN` to make short lives cheap. */
export function nodeArgs(bin: string = process.env.SANDBOX_BIN ?? TRANCHE_BIN): string[] {
  return [...(process.env.SANDBOX_NODE_FLAGS?.split(' ') ?? []), bin];
}

interface ProcessOptions {
  /** Another release's command. */
  bin?: string;
  /** More flags. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

export interface HubOptions extends ProcessOptions {
  kubeconfig: string;
  redisUrl?: string;
  /** Gives it a database, and a gateway on this port. */
  gateway?: { databaseUrl: string; port: number };
  port?: number;
  /** The path that must answer 200 before the start counts as done. Default `/readyz`. */
  readyPath?: string;
}

export interface Hub {
  url: string;
  service: Service;
}

export async function startHub(sandbox: Sandbox, options: HubOptions): Promise<Hub> {
  const { kubeconfig, redisUrl, gateway, args = [], readyPath = '/readyz' } = options;
  const listen = `${LOOPBACK}:${options.port ?? (await freePort())}`;
  const url = `http://${listen}`;
  const queue = redisUrl ? ['--redis-url', redisUrl] : [];
  const service = await sandbox.start({
    name: 'hub',
    command: process.execPath,
    args: [
      ...nodeArgs(options.bin),
      'hub',
      '--kubeconfig',
      kubeconfig,
      '--listen',
      listen,
      ...queue,
      ...(gateway ? ['--gateway-listen', `${LOOPBACK}:${gateway.port}`] : []),
      ...args,
    ],
    env: { ...withoutFlagTwins(), TRANCHE_DATABASE_URL: gateway?.databaseUrl, ...options.env },
    isReady: () => answersOk(url + readyPath),
  });
  return { url, service };
}

/** A gateway apart from the hub. It is ready once a hub has opened the database. */
export async function startGateway(
  sandbox: Sandbox,
  options: ProcessOptions & { databaseUrl: string },
): Promise<{ url: string; service: Service }> {
  const listen = `${LOOPBACK}:${await freePort()}`;
  const service = await sandbox.start({
    name: 'gateway',
    command: process.execPath,
    args: [...nodeArgs(options.bin), 'gateway', '--listen', listen, ...(options.args ?? [])],
    env: { ...withoutFlagTwins(), TRANCHE_DATABASE_URL: options.databaseUrl, ...options.env },
    isReady: () => answersOk(`http://${listen}/readyz`),
  });
  return { url: `ws://${listen}`, service };
}

export interface AgentOptions extends ProcessOptions {
  clusterName: string;
  hubKubeconfig: string;
  kubeconfig: string;
  /** Takes the place of `hubKubeconfig`. */
  gateway?: { url: string; token: string };
}

/** Resolves once the process runs. An agent opens no port, so only its lease shows that it works. */
export function startAgent(sandbox: Sandbox, options: AgentOptions): Promise<Service> {
  const { clusterName, hubKubeconfig, kubeconfig, gateway, args = [] } = options;
  const flags = ['--cluster-name', clusterName, '--kubeconfig', kubeconfig];
  if (gateway) {
    const file = join(sandbox.newDirectory('join'), 'token');
    writeFileSync(file, gateway.token);
    flags.push('--hub-url', gateway.url, '--join-token-file', file);
  } else flags.push('--hub-kubeconfig', hubKubeconfig);
  return sandbox.start({
    name: `agent-${clusterName}`,
    command: process.execPath,
    args: [...nodeArgs(options.bin), 'agent', ...flags, ...args],
    env: { ...withoutFlagTwins(), ...options.env },
  });
}

/** Unsets the shell's `TRANCHE_*` variables, which could point a sandboxed hub at a real Redis. */
export function withoutFlagTwins(): NodeJS.ProcessEnv {
  const twins = Object.keys(process.env).filter((name) => name.startsWith('TRANCHE_'));
  return Object.fromEntries(twins.map((name) => [name, undefined]));
}
