import { KINDS, type ManagedCluster } from '#api';
import { startCluster, type Cluster } from './cluster.js';
import { pollUntil } from './poll.js';
import { isSelectable, registerCluster } from './registration.js';
import type { Sandbox } from './sandbox.js';
import { startEtcd } from './servers/etcd.js';
import { startRedis, type Redis } from './servers/redis.js';
import { SimulatedAgents } from './simulation/agents.js';
import { addSimulatedClusters, simulatedClusters } from './simulation/fleet.js';
import { healthyCluster } from './simulation/report.js';
import { MissingToolsError, resolveTools } from './tools/resolve.js';
import { startAgent, startHub, type Hub } from './tranche.js';

const ENVIRONMENTS = ['canary', 'stage', 'prod'];
/** Simulated clusters answer at odd moments within this time, as a real fleet does. */
const SIMULATED_SPREAD_MS = 3000;
const PROGRESS_EVERY = 1000;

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
}

/** A working hub and fleet. Resolves once every real cluster's agent has been heard from. */
export async function startPlayground(sandbox: Sandbox, options: PlaygroundOptions): Promise<Playground> {
  const { simulated = 0, port, onProgress } = options;
  await resolveTools(['etcd', 'kube-apiserver'], { onDownload: onProgress });
  const redis = await startRedisIfAny(sandbox, onProgress);
  const etcd = await startEtcd(sandbox);
  onProgress(`Started etcd${redis ? ' and Redis' : ''}`);

  const names = Array.from(
    { length: options.clusters },
    (_, index) => ENVIRONMENTS[index] ?? `prod-${index - 1}`,
  );
  onProgress(`Starting API servers for ${['the hub', ...names].join(', ')}`);
  const [hubCluster, ...clusters] = await Promise.all([
    startCluster(sandbox, { name: 'hub', etcd }),
    ...names.map((name) => startCluster(sandbox, { name, etcd })),
  ]);
  if (simulated > 0) await simulate(sandbox, hubCluster, simulated, onProgress);

  const [hub] = await Promise.all([
    startHub(sandbox, { kubeconfig: hubCluster.kubeconfig('hub'), redisUrl: redis?.url, port }).then(
      (started) => {
        onProgress(`The hub is ready, with ${redis ? 'BullMQ on Redis' : 'its embedded queue'}`);
        return started;
      },
    ),
    ...clusters.map((cluster) => join(sandbox, hubCluster, cluster)),
  ]);
  if (names.length > 0) onProgress(`Agents have joined from ${names.join(', ')}`);
  return { hub, hubCluster, clusters };
}

async function startRedisIfAny(sandbox: Sandbox, onProgress: OnProgress): Promise<Redis | undefined> {
  try {
    await resolveTools(['redis'], { onDownload: onProgress });
  } catch (error) {
    if (!(error instanceof MissingToolsError)) throw error;
    onProgress('No Redis or Valkey is to be had, so the hub will use its embedded queue');
    return undefined;
  }
  return startRedis(sandbox);
}

async function join(sandbox: Sandbox, hubCluster: Cluster, { name, kubeconfig }: Cluster): Promise<void> {
  await registerCluster(hubCluster.client, { name, labels: { environment: name.replace(/-\d+$/, '') } });
  const agent = await startAgent(sandbox, {
    clusterName: name,
    hubKubeconfig: hubCluster.kubeconfig('agent'),
    kubeconfig: kubeconfig('agent'),
  });
  await pollUntil(`cluster ${name} to become available`, async () => {
    agent.assertRunning();
    return isSelectable(await hubCluster.client.get<ManagedCluster>(KINDS.ManagedCluster, { name }));
  });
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
