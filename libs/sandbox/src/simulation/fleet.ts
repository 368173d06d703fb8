import { LABELS } from '#api';
import type { KubeClient } from '#kube';
import { markAvailable, registerCluster, type Registration } from '../registration.js';
import type { SimulatedAgents } from './agents.js';

const REGIONS = ['eu', 'us', 'ap'];
const CONCURRENCY = 16;
/** Bounds the load of a large fleet's renewals: 10,000 clusters get leases of 400 s. */
const RENEWALS_PER_SECOND = 25;

/** `count` clusters: 1% canary, 9% stage and the rest prod, with at least one of each from three on. */
export function simulatedClusters(count: number): Registration[] {
  const canaries = Math.ceil(count / 100);
  const stages = Math.ceil((count * 9) / 100);
  return Array.from({ length: count }, (_, index) => {
    const environment = index < canaries ? 'canary' : index < canaries + stages ? 'stage' : 'prod';
    return {
      name: `simulated-${String(index + 1).padStart(5, '0')}`,
      labels: { [LABELS.simulated]: 'true', environment, region: REGIONS[index % REGIONS.length] ?? '' },
      leaseDurationSeconds: Math.max(60, Math.ceil(count / RENEWALS_PER_SECOND)),
    };
  });
}

/** Registers clusters as Available, a few at a time, and connects each to `agents` if given. */
export async function addSimulatedClusters(
  hub: KubeClient,
  clusters: Registration[],
  { agents, onAdded }: { agents?: SimulatedAgents; onAdded?: (count: number) => void } = {},
): Promise<void> {
  const remaining = clusters.values();
  let added = 0;
  const work = async (): Promise<void> => {
    for (const cluster of remaining) {
      await registerCluster(hub, cluster);
      await markAvailable(hub, cluster.name);
      agents?.connect(cluster.name, cluster.leaseDurationSeconds);
      added++;
      onAdded?.(added);
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
}
