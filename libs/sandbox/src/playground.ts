import { KINDS, type ManagedCluster } from '#api';
import { startCluster, type Cluster } from './cluster.js';
import { pollUntil } from './poll.js';
import { isSelectable, registerCluster } from './registration.js';
import type { Sandbox } from './sandbox.js';
import { CLEANING_CONTROLLERS } from './servers/controller-manager.js';
import { startEtcd } from './servers/etcd.js';
import { startRedis } from './servers/redis.js';
import type { Service } from './service.js';
import { SimulatedAgents } from './simulation/agents.js';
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
const WITHOUT_REDIS = 'No Redis or Valkey is to be had, so the hub will use its embedded queue';
const WITHOUT_CONTROLLERS = 'No Pod will be made, so a rollout will wait in vain for a healthy workload';

type OnProgress = (message: string) => void;

export interface PlaygroundOptions {
  /** Real clusters: `canary`, `stage`, `prod`, `prod-2` and so on. */
  clusters: number;
  simulated?: number;
  port?: number;
  onProgress: OnProgress;
}

export interface Playground {
  hub: Hub;
  hubCluster: Cluster;
  clusters: Cluster[];
  /** By the cluster's name. */
  agents: Map<string, Service>;
}

/** A working hub and fleet. Resolves once every real cluster's agent has been heard from. */
export async function startPlayground(sandbox: Sandbox, options: PlaygroundOptions): Promise<Playground> {
  const { simulated = 0, port, onProgress } = options;
  await resolveTools(['etcd', 'kube-apiserver'], { onDownload: onProgress });
  const workloads = await isToBeHad('kube-controller-manager', WITHOUT_CONTROLLERS, onProgress);
  const redis = (await isToBeHad('redis', WITHOUT_REDIS, onProgress)) ? await startRedis(sandbox) : undefined;
  const etcd = await startEtcd(sandbox);
  onProgress(`Started etcd${redis ? ' and Redis' : ''}`);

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
    startHub(sandbox, { kubeconfig: hubCluster.kubeconfig('hub'), redisUrl: redis?.url, port }).then(
      (started) => {
        onProgress(`The hub is ready, with ${redis ? 'BullMQ on Redis' : 'its embedded queue'}`);
        return started;
      },
    ),
    ...clusters.map(async (cluster) => [cluster.name, await join(sandbox, hubCluster, cluster)] as const),
  ]);
  if (names.length > 0) onProgress(`Agents have joined from ${names.join(', ')}`);
  return { hub, hubCluster, clusters, agents: new Map(agents) };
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

async function join(sandbox: Sandbox, hubCluster: Cluster, { name, kubeconfig }: Cluster): Promise<Service> {
  const labels = { environment: name.replace(/-\d+$/, '') };
  await registerCluster(hubCluster.client, { name, labels, leaseDurationSeconds: LEASE_DURATION_SECONDS });
  const agent = await startAgent(sandbox, {
    clusterName: name,
    hubKubeconfig: hubCluster.kubeconfig('agent'),
    kubeconfig: kubeconfig('agent'),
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
