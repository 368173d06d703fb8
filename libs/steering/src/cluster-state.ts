// How a cluster stands with the hub, whatever its policies say.
import { CLUSTER_CONDITIONS, DEFAULT_LEASE_DURATION_SECONDS, findCondition, LABELS, TAINTS } from '#api';
import type { ManagedCluster } from '#api';
import { agentKindOf, lacking, type AgentProfile } from '#protocol';
import { isReachable } from '#targeting';
import type { Cluster } from './rest.js';

/** One whole renewal is missing by then. The cluster is unreachable after five periods. */
const PERIODS_UNTIL_OVERDUE = 2;

/** What is known of a cluster's Lease. */
export interface Signs {
  /** The last renewal that this hub saw happen, by its own clock. */
  renewedAtMs?: number;
  /** The Lease's own word, by the cluster's clock. */
  renewTime?: string;
  agent?: AgentProfile;
}

/** What such a cluster last reported is no verdict on the present. The hub ignores a deleted cluster's Lease. */
export function isOutOfTouch(cluster: ManagedCluster | undefined): boolean {
  return !cluster || cluster.metadata.deletionTimestamp !== undefined || !isReachable(cluster);
}

/** @param reporters The agents behind its replicas' reports. */
export function clusterView(
  cluster: ManagedCluster,
  signs: Signs | undefined,
  reporters: readonly AgentProfile[],
  nowMs: number,
): Cluster {
  const { metadata, status } = cluster;
  const heartbeatAtMs = lastHeartbeatMs(signs, nowMs);
  return {
    name: metadata.name,
    state: stateOf(cluster, signs, nowMs),
    available: metadata.deletionTimestamp ? 'Unknown' : (availabilityOf(cluster) ?? 'Unknown'),
    lastHeartbeatAt: heartbeatAtMs === undefined ? undefined : new Date(heartbeatAtMs).toISOString(),
    heartbeatClock: heartbeatAtMs === undefined ? undefined : signs?.renewedAtMs ? 'Hub' : 'Cluster',
    leaseDurationSeconds: leaseSecondsOf(cluster),
    agent: agentOf(signs, reporters),
    simulated: metadata.labels?.[LABELS.simulated] === 'true',
    labels: metadata.labels ?? {},
    kubernetesVersion: status?.version?.kubernetes,
  };
}

export function stateOf(cluster: ManagedCluster, signs: Signs | undefined, nowMs: number): Cluster['state'] {
  const { metadata, spec, status } = cluster;
  if (metadata.deletionTimestamp) return 'Deleting';
  if (!spec?.hubAcceptsClient) return 'NotAccepted';
  const available = availabilityOf(cluster);
  if (available === 'False' || spec.taints?.some(({ key }) => key === TAINTS.unavailable))
    return 'Unavailable';
  const hasJoined = findCondition(status?.conditions, CLUSTER_CONDITIONS.joined)?.status === 'True';
  if (available === undefined || (available === 'Unknown' && !hasJoined && !signs)) return 'NotJoined';
  if (!isReachable(cluster)) return 'Unreachable';
  const silentMs = nowMs - (lastHeartbeatMs(signs, nowMs) ?? nowMs);
  return silentMs > PERIODS_UNTIL_OVERDUE * leaseSecondsOf(cluster) * 1000 ? 'Overdue' : 'Available';
}

/** A Lease keeps its annotations after a cluster has gone back to OCM's agent, so that agent's report comes first. */
function agentOf(signs: Signs | undefined, reporters: readonly AgentProfile[]): Cluster['agent'] {
  const ocm = reporters.find((reporter) => agentKindOf(reporter) === 'OCM');
  if (ocm) return { kind: 'OCM', lacks: lacking(ocm) };
  const agent = signs?.agent ?? reporters[0];
  return agent && { kind: 'Tranche', version: agent.version || undefined, lacks: lacking(agent) };
}

/** A hub that has just started has seen no renewal, so it takes the Lease's word, though never for the future. */
function lastHeartbeatMs({ renewedAtMs, renewTime = '' }: Signs = {}, nowMs: number): number | undefined {
  return renewedAtMs ?? (Math.min(Date.parse(renewTime), nowMs) || undefined);
}

function availabilityOf({ status }: ManagedCluster): Cluster['available'] | undefined {
  return findCondition(status?.conditions, CLUSTER_CONDITIONS.available)?.status;
}

function leaseSecondsOf({ spec }: ManagedCluster): number {
  return spec?.leaseDurationSeconds || DEFAULT_LEASE_DURATION_SECONDS;
}
