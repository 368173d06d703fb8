import { KINDS, type ManagedCluster } from '#api';
import { invitation } from '#protocol/gateway';
import { startCluster, type Cluster } from './cluster.js';
import { pollUntil } from './poll.js';
import { freePort, LOOPBACK } from './ports.js';
import { isSelectable, registerCluster } from './registration.js';
import type { Sandbox } from './sandbox.js';
import { CLEANING_CONTROLLERS } from './servers/controller-manager.js';
import { startEtcd } from './servers/etcd.js';
import { resolvePostgres, startPostgres } from './servers/postgres.js';
import { startRedis } from './servers/redis.js';
import type { Service } from './service.js';
import { SimulatedAgents } from './simulation/agents.js';
import { DiallingAgent, diallingAnnotations } from './simulation/dialling-agent.js';
import { addSimulatedClusters, simulatedClusters } from './simulation/fleet.js';
import { healthyCluster } from './simulation/report.js';
import type { ToolName } from './tools/catalog.js';
import { MissingToolsError, resolveTools } from './tools/resolve.js';
import { startAgent, startHub, type Hub } from './tranche.js';

const ENVIRONMENTS = ['canary', 'stage', 'prod'];
/** Simulated clusters answer at odd moments within this time, as a real fleet does. */
const SIMULATED_SPREAD_MS = 3000;
const PROGRESS_EVERY = 1000;
/** The hub calls a cluster unreachable after five of these, which is soon enough to watch. */
const LEASE_DURATION_SECONDS = 5;
const JOIN_MS = 3_600_000;
const WITHOUT_REDIS = 'No Redis or Valkey is to be had, so the hub will use its embedded queue';
const WITHOUT_CONTROLLERS = 'No Pod will be made, so a rollout will wait in vain for a healthy workload';

type OnProgress = (message: string) => void;

export interface PlaygroundOptions {
  /** Real clusters: `canary`, `stage`, `prod`, `prod-2` and so on. */
  clusters: number;
  /** How many of them, from the last, use a gateway. */
  gateway?: number;
  simulated?: number;
  /** More simulated clusters, each on a socket to the gateway. */
  simulatedGateway?: number;
  port?: number;
  onProgress: OnProgress;
}

export interface Playground {
  hub: Hub;
  hubCluster: Cluster;
  clusters: Cluster[];
  /** By the cluster's name. */
  agents: Map<string, Service>;
  hasGateway: boolean;
}

/** A working hub and fleet. Resolves once every real cluster's agent has been heard from. */
export async function startPlayground(sandbox: Sandbox, options: PlaygroundOptions): Promise<Playground> {
  const { simulated = 0, simulatedGateway = 0, port, onProgress } = options;
  await resolveTools(['etcd', 'kube-apiserver'], { onDownload: onProgress });
  const workloads = await isToBeHad('kube-controller-manager', WITHOUT_CONTROLLERS, onProgress);
  const redis = (await isToBeHad('redis', WITHOUT_REDIS, onProgress)) ? await startRedis(sandbox) : undefined;
  const etcd = await startEtcd(sandbox);
  onProgress(`Started etcd${redis ? ' and Redis' : ''}`);

  const gateway = options.gateway || simulatedGateway ? await prepareGateway(sandbox, onProgress) : undefined;
  const urlFor = (index: number): string | undefined =>
    gateway && index >= options.clusters - (options.gateway ?? 0) ? gateway.url : undefined;

  const names = Array.from(
    { length: options.clusters },
    (_, index) => ENVIRONMENTS[index] ?? `prod-${index - 1}`,
  );
  onProgress(`Starting API servers for ${['the hub', ...names].join(', ')}`);
  const [hubCluster, ...clusters] = await Promise.all([
    startCluster(sandbox, { name: 'hub', etcd, controllers: workloads ? CLEANING_CONTROLLERS : [] }),
    ...names.map((name) => startCluster(sandbox, { name, etcd, workloads })),
  ]);
  if (simulated > 0) await simulate(sandbox, hubCluster, simulated, onProgress);

  const [hub, ...agents] = await Promise.all([
    startHub(sandbox, { kubeconfig: hubCluster.kubeconfig('hub'), redisUrl: redis?.url, gateway, port }).then(
      (started) => {
        onProgress(`The hub is ready, with ${redis ? 'BullMQ on Redis' : 'its embedded queue'}`);
        return started;
      },
    ),
    ...clusters.map(
      async (cluster, index) =>
        [cluster.name, await join(sandbox, hubCluster, cluster, urlFor(index))] as const,
    ),
  ]);
  if (names.length > 0) onProgress(`Agents have joined from ${names.join(', ')}`);
  if (gateway && simulatedGateway > 0) {
    await simulateDialling(sandbox, hubCluster, simulatedGateway, gateway.url);
    onProgress(`Added ${simulatedGateway} simulated clusters that dial the gateway`);
  }
  return { hub, hubCluster, clusters, agents: new Map(agents), hasGateway: gateway !== undefined };
}

/** Finds or fetches a program that the sandbox can do without. If there is none, it says what follows. */
async function isToBeHad(tool: ToolName, otherwise: string, onProgress: OnProgress): Promise<boolean> {
  try {
    await resolveTools([tool], { onDownload: onProgress });
    return true;
  } catch (error) {
    if (!(error instanceof MissingToolsError)) throw error;
    onProgress(`${otherwise}: ${error.message}`);
    return false;
  }
}

async function prepareGateway(
  sandbox: Sandbox,
  onProgress: OnProgress,
): Promise<{ databaseUrl: string; port: number; url: string }> {
  await resolvePostgres(onProgress);
  const { url } = await startPostgres(sandbox);
  onProgress('Started PostgreSQL');
  const port = await freePort();
  return { databaseUrl: url, port, url: `ws://${LOOPBACK}:${port}` };
}

async function simulateDialling(
  sandbox: Sandbox,
  { client }: Cluster,
  count: number,
  url: string,
): Promise<void> {
  const clusters = simulatedClusters(count).map((cluster) => {
    const name = cluster.name.replace('simulated', 'dialling');
    return { ...cluster, name, annotations: diallingAnnotations() };
  });
  await addSimulatedClusters(client, clusters);
  const agents = clusters.map(({ name }) => new DiallingAgent(url, name));
  sandbox.defer(() => agents.forEach((agent) => agent.stop()));
}

/** @param url Of the gateway, for a cluster that is to use it. */
async function join(
  sandbox: Sandbox,
  hubCluster: Cluster,
  { name, kubeconfig }: Cluster,
  url?: string,
): Promise<Service> {
  const labels = { environment: name.replace(/-\d+$/, '') };
  const invited = url === undefined ? undefined : { url, ...invitation(Date.now() + JOIN_MS) };
  await registerCluster(hubCluster.client, {
    name,
    labels,
    annotations: invited?.annotations,
    leaseDurationSeconds: LEASE_DURATION_SECONDS,
  });
  const agent = await startAgent(sandbox, {
    clusterName: name,
    hubKubeconfig: hubCluster.kubeconfig('agent'),
    kubeconfig: kubeconfig('agent'),
    gateway: invited,
  });
  await pollUntil(`cluster ${name} to become available`, async () => {
    agent.assertRunning();
    return isSelectable(await hubCluster.client.get<ManagedCluster>(KINDS.ManagedCluster, { name }));
  });
  return agent;
}

async function simulate(
  sandbox: Sandbox,
  { client }: Cluster,
  count: number,
  onProgress: OnProgress,
): Promise<void> {
  const agents = new SimulatedAgents(client, {
    script: (replica) => ({ ...healthyCluster(replica), afterMs: Math.random() * SIMULATED_SPREAD_MS }),
  });
  sandbox.defer(() => agents.stop());
  await addSimulatedClusters(client, simulatedClusters(count), {
    agents,
    onAdded(added) {
      if (added % PROGRESS_EVERY === 0 || added === count)
        onProgress(`Added ${added} of ${count} simulated clusters`);
    },
  });
}
