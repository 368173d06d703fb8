import { once, setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import { KubeClient, type ClientOptions } from '#kube';
import { sleep, systemClock as clock } from '#scheduling';
import { createLogger, type LogLevel } from '#telemetry/logger';
import { Agent } from './agent.js';
import type { Runtime } from './context.js';
import { serve, type Address } from './endpoints.js';
import type { GatewayWayOptions } from './gateway/gateway-way.js';
import type { Way } from './hub/way.js';
import { ClusterStatus } from './kubernetes/cluster-status.js';
import { kubeWay, type KubeWayOptions } from './kubernetes/kube-way.js';
import { managedCluster } from './kubernetes/managed-cluster.js';

/** It takes either `hubKubeconfig` or `hubUrl`. */
export interface AgentOptions extends Partial<KubeWayOptions>, Omit<GatewayWayOptions, 'hubUrl'> {
  clusterName: string;
  hubUrl?: string;
  /** Of the agent's own cluster. By default found as kubectl finds it, or else the pod's service account. */
  kubeconfig?: string;
  context?: string;
  listen?: Address;
  logLevel?: LogLevel;
}

/** Well within the 30 s that Kubernetes gives a pod. */
const DRAIN_MS = 5000;

/** Runs an agent until `stopping` aborts. Rejects with one line on what an operator has to mend. */
export async function runAgent(options: AgentOptions, stopping: AbortSignal): Promise<void> {
  const { clusterName, kubeconfig, context, listen } = options;
  setMaxListeners(0, stopping);
  // With nobody to read them, metrics are not worth their memory.
  const metrics = listen && (await import('./metrics.js')).createMetrics(() => agent.readings);
  const clientOptions = { userAgent: 'tranche-agent', onRequest: metrics?.onRequest };
  const client = KubeClient.fromKubeconfig({ kubeconfig, context, ...clientOptions });
  const log = createLogger({ name: 'agent', level: options.logLevel }).child({ cluster: clusterName });
  const count = metrics?.count ?? (() => undefined);
  const runtime = { clusterName, clock, random: Math.random, log, count, stopping };
  const way = await wayToHub(options, runtime, client, clientOptions);
  const { link } = way;
  const local = { name: 'local', client, log, stopping } as const;
  const { version } = createRequire(import.meta.url)('tranche/package.json') as { version: string };
  const status = new ClusterStatus(runtime, local, way.board, () => agent.readings);
  const cluster = managedCluster(local);
  const agent: Agent = new Agent({ ...runtime, link, cluster, version, onSeatChange: () => status.wake() });

  const server = listen && metrics && (await serve(listen, metrics.registry, () => agent.ready));
  if (server) log.info({ address: server.address() }, 'listening');
  const stopped: Promise<unknown> = stopping.aborted ? Promise.resolve() : once(stopping, 'abort');
  way.start?.(agent.context);
  try {
    const running = agent.start().then(() => status.start());
    await Promise.race([stopped, running.then(() => stopped)]);
  } finally {
    void status.queue.stop();
    const drained = new AbortController();
    await Promise.race([Promise.all([agent.stop(), way.stop?.()]), sleep(clock, DRAIN_MS, drained.signal)]);
    drained.abort();
    server?.close().closeAllConnections();
    await Promise.all([way.close?.(), client.close()]);
  }
  log.info('stopped');
}

async function wayToHub(
  options: AgentOptions,
  runtime: Runtime,
  local: KubeClient,
  client: ClientOptions,
): Promise<Way> {
  const { hubUrl, hubKubeconfig } = options;
  if (hubKubeconfig)
    return kubeWay({ ...options, hubKubeconfig }, runtime, { ...client, home: local.defaultNamespace });
  if (!hubUrl) throw new Error('say how to reach the hub: pass --hub-kubeconfig, or --hub-url for a gateway');
  return (await import('./gateway/gateway-way.js')).gatewayWay({ ...options, hubUrl }, runtime, local);
}
