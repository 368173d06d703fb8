import { CLUSTER_CONDITIONS, findCondition, setCondition } from '#api';
import type { Condition, ConditionUpdate, ManagedCluster } from '#api';

/** What the hub knows of an agent's lease: newly renewed, stopped for too long, or nothing new. */
export type LeaseVerdict = 'renewed' | 'stopped' | undefined;

const { accepted, joined, available } = CLUSTER_CONDITIONS;

const UPDATES = {
  accepted: {
    type: accepted,
    status: 'True',
    reason: 'HubClusterAdminAccepted',
    message: 'Accepted by the hub',
  },
  denied: {
    type: accepted,
    status: 'False',
    reason: 'HubClusterAdminDenied',
    message: 'spec.hubAcceptsClient is not true',
  },
  joined: { type: joined, status: 'True', reason: 'ManagedClusterJoined', message: 'Managed cluster joined' },
  renewed: {
    type: available,
    status: 'True',
    reason: 'ManagedClusterAvailable',
    message: 'Managed cluster is available',
  },
  stopped: {
    type: available,
    status: 'Unknown',
    reason: 'ManagedClusterLeaseUpdateStopped',
    message: 'The agent stopped renewing its lease',
  },
} satisfies Record<string, ConditionUpdate>;

export function availability(cluster: ManagedCluster): Condition['status'] | undefined {
  return findCondition(cluster.status?.conditions, available)?.status;
}

/** The conditions that a cluster should have, or undefined if it has them. */
export function changedConditions(
  cluster: ManagedCluster,
  lease: LeaseVerdict,
  nowMs: number,
): Condition[] | undefined {
  const current = cluster.status?.conditions;
  const wanted: ConditionUpdate[] = [];
  if (cluster.spec?.hubAcceptsClient) {
    wanted.push(UPDATES.accepted);
    if (lease === 'renewed' || availability(cluster) === 'True') wanted.push(UPDATES.joined);
    // False is the agent's own word on its API server, and a live lease says nothing against it.
    if (lease === 'renewed' && availability(cluster) !== 'False') wanted.push(UPDATES.renewed);
  } else if (findCondition(current, accepted)) {
    wanted.push(UPDATES.denied);
  }
  if (lease === 'stopped') wanted.push(UPDATES.stopped);

  const updates = wanted.filter(({ type, status }) => findCondition(current, type)?.status !== status);
  if (updates.length === 0) return undefined;
  return updates.reduce((conditions, update) => setCondition(conditions, update, nowMs), current ?? []);
}
