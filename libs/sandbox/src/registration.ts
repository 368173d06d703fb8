import {
  CLUSTER_CONDITIONS,
  DEFAULT_LEASE_DURATION_SECONDS,
  findCondition,
  KINDS,
  LABELS,
  setCondition,
  type ManagedCluster,
} from '#api';
import { isAlreadyExists, type KubeClient } from '#kube';
import { MEMBERSHIP } from '#protocol/gateway';

export interface Registration {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  leaseDurationSeconds?: number;
}

/** Creates an accepted ManagedCluster and unless it uses a gateway, its namespace on the hub. */
export async function registerCluster(hub: KubeClient, registration: Registration): Promise<void> {
  const { name, labels, annotations, leaseDurationSeconds = DEFAULT_LEASE_DURATION_SECONDS } = registration;
  const writer = hub.withoutReplies();
  const isInDatabase = annotations?.[MEMBERSHIP.transport] === 'gateway';
  if (!isInDatabase)
    await writer
      .create(KINDS.Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
      .catch((error: unknown) => {
        if (!isAlreadyExists(error)) throw error;
      });
  const { apiVersion, kind } = KINDS.ManagedCluster;
  const cluster: ManagedCluster = {
    apiVersion,
    kind,
    metadata: { name, labels: { [LABELS.clusterSet]: 'default', ...labels }, annotations },
    spec: { hubAcceptsClient: true, leaseDurationSeconds },
  };
  await writer.create(KINDS.ManagedCluster, cluster);
}

/** Does at once what the hub does when it sees a cluster's lease renewed. */
export async function markAvailable(hub: KubeClient, name: string): Promise<void> {
  const available = {
    type: CLUSTER_CONDITIONS.available,
    status: 'True',
    reason: 'ManagedClusterAvailable',
    message: 'Managed cluster is available',
  } as const;
  const status = { conditions: setCondition([], available, Date.now()) };
  await hub.withoutReplies().patchStatus(KINDS.ManagedCluster, { name }, { status });
}

/** Whether a Placement with no tolerations may select it. */
export function isSelectable(cluster: ManagedCluster | undefined): boolean {
  const available = findCondition(cluster?.status?.conditions, CLUSTER_CONDITIONS.available);
  return available?.status === 'True' && !cluster?.spec?.taints?.length;
}
