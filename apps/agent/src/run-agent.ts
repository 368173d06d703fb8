import { once, setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import { KubeClient, loadKubeConfig, type ClientOptions } from '#kube';
import { sleep, systemClock as clock } from '#scheduling';
import { createLogger, type LogLevel } from '#telemetry/logger';
import { Agent } from './agent.js';
import { serve, type Address } from './endpoints.js';
import { ClusterStatus } from './kubernetes/cluster-status.js';
import { managedCluster } from './kubernetes/managed-cluster.js';
import { ReplicaLink } from './kubernetes/replica-link.js';
import { TokenRenewal } from './kubernetes/token-renewal.js';

export interface AgentOptions {
  clusterName: string;
  hubKubeconfig: string;
  hubContext?: string;
  /** Renews the token of `hubKubeconfig`, and keeps it in this Secret on the agent's own cluster. */
  hubTokenSecret?: string;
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
  const { clusterName, listen } = options;
  setMaxListeners(0, stopping);
  // With nobody to read them, metrics are not worth their memory.
  const metrics = listen && (await import('./metrics.js')).createMetrics(() => agent.readings);
  const { hub, local, renewal } = connect(options, metrics?.onRequest);
  const log = createLogger({ name: 'agent', level: options.logLevel }).child({ cluster: clusterName });
  const count = metrics?.count ?? (() => undefined);
  const runtime = { clusterName, clock, random: Math.random, log, count, stopping };
  const servers = {
    hub: { name: 'hub', client: hub, log, stopping },
    local: { name: 'local', client: local, log, stopping },
  } as const;
  const link = new ReplicaLink(servers.hub, clusterName, clock);
  const { version } = createRequire(import.meta.url)('tranche/package.json') as { version: string };
  const status = new ClusterStatus(runtime, servers, link, () => agent.readings);
  const cluster = managedCluster(servers.local);
  const agent: Agent = new Agent({ ...runtime, link, cluster, version, onSeatChange: () => status.wake() });

  const server = listen && metrics && (await serve(listen, metrics.registry, () => agent.ready));
  if (server) log.info({ address: server.address() }, 'listening');
  const stopped: Promise<unknown> = stopping.aborted ? Promise.resolve() : once(stopping, 'abort');
  renewal?.start({ ...agent.context, hub, home: local.defaultNamespace });
  try {
    const running = agent.start().then(() => status.start());
    await Promise.race([stopped, running.then(() => stopped)]);
  } finally {
    void status.queue.stop();
    const drained = new AbortController();
    await Promise.race([
      Promise.all([agent.stop(), renewal?.stop()]),
      sleep(clock, DRAIN_MS, drained.signal),
    ]);
    drained.abort();
    server?.close().closeAllConnections();
    await Promise.all([hub.close(), local.close()]);
  }
  log.info('stopped');
}

function connect(
  { hubKubeconfig, hubContext, hubTokenSecret, kubeconfig, context }: AgentOptions,
  onRequest: ClientOptions['onRequest'],
): { hub: KubeClient; local: KubeClient; renewal?: TokenRenewal } {
  const userAgent = 'tranche-agent';
  const source = { kubeconfig: hubKubeconfig, context: hubContext };
  const renewal = hubTokenSecret ? new TokenRenewal(source, hubTokenSecret) : undefined;
  const hub = KubeClient.fromConfig(renewal?.config ?? loadKubeConfig(source), {
    userAgent,
    onRequest: (event) => {
      onRequest?.(event);
      renewal?.hear(event);
    },
  });
  return { hub, local: KubeClient.fromKubeconfig({ kubeconfig, context, userAgent, onRequest }), renewal };
}
