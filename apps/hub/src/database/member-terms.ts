import {
  CLUSTER_CONDITIONS,
  DEFAULT_LEASE_DURATION_SECONDS,
  findCondition,
  setCondition,
  SILENT_PERIODS,
} from '#api';
import type { Condition, ManagedCluster, ManagedClusterStatus } from '#api';
import type { Member, Terms } from '#database';
import type { Presence } from '#engine';
import { MEMBERSHIP, readMembership, usesGateway } from '#protocol/gateway';

const MAX_LEASE_SECONDS = 2 ** 31 - 1;

export type Admittance = Omit<Terms, 'sealedKeys' | 'sealedDigest'>;

/** What gateways are to know of a cluster. Undefined if they are not to let it in. */
export function admittanceOf(cluster: ManagedCluster | undefined): Admittance | undefined {
  if (!cluster?.spec?.hubAcceptsClient || cluster.metadata.deletionTimestamp || !usesGateway(cluster))
    return undefined;
  const { key, token } = readMembership(cluster);
  return {
    cluster: cluster.metadata.name,
    leaseSeconds: Math.min(
      cluster.spec.leaseDurationSeconds || DEFAULT_LEASE_DURATION_SECONDS,
      MAX_LEASE_SECONDS,
    ),
    key: key ?? null,
    token: token?.hash ?? null,
    tokenUntilMs: token?.untilMs ?? null,
  };
}

export function isMirrored(admittance: Admittance | undefined, member: Member | undefined): boolean {
  if (!admittance || !member) return !admittance && !member;
  return Object.entries(admittance).every(([field, value]) => member[field as keyof Admittance] === value);
}

/** The annotations that record a proposed key, if the ManagedCluster itself still has what vouches for it. */
export function recordingOf(
  cluster: ManagedCluster | undefined,
  member: Member | undefined,
): Record<string, string | null> | undefined {
  const admittance = admittanceOf(cluster);
  if (!admittance || !member?.proposedKey || !member.proposedBy) return undefined;
  const key = { [MEMBERSHIP.agentKey]: member.proposedKey };
  if (member.proposedBy === admittance.token) return { ...key, [MEMBERSHIP.joinToken]: null };
  return member.proposedBy === admittance.key && member.proposedKey !== admittance.key ? key : undefined;
}

/**
 * An agent on a gateway renews no Lease, so whatever does is a klusterlet.
 *
 * @param lease What the hub has seen of the cluster's Lease on the API server.
 */
export function hasKlusterlet(lease: Presence | undefined, leaseSeconds: number, nowMs: number): boolean {
  const renewedAtMs = lease?.renewedAtMs ?? Date.parse(lease?.renewTime ?? '');
  return nowMs - renewedAtMs < SILENT_PERIODS * leaseSeconds * 1000;
}

/** The part of an agent's word that no klusterlet has a say in. */
export function besideKlusterlet(
  status: ManagedClusterStatus = {},
  said: ManagedClusterStatus,
): ManagedClusterStatus {
  const { agentConflict, available } = CLUSTER_CONDITIONS;
  const conditions = [
    findCondition(status.conditions, available),
    findCondition(said.conditions, agentConflict),
  ];
  return { conditions: conditions.filter((condition) => condition !== undefined) };
}

/** A cluster's status with what its agent says. Of the conditions, an agent has a say in only two. */
export function withAgentsWord(
  status: ManagedClusterStatus = {},
  said: ManagedClusterStatus,
  nowMs: number,
): ManagedClusterStatus {
  const { capacity = status.capacity, allocatable = status.allocatable, version = status.version } = said;
  const { clusterClaims = status.clusterClaims } = said;
  const unlessEmpty = <T extends object>(value: T | undefined): T | undefined =>
    value && Object.keys(value).length > 0 ? value : undefined;
  return {
    ...status,
    capacity: unlessEmpty(capacity),
    allocatable: unlessEmpty(allocatable),
    clusterClaims: unlessEmpty(clusterClaims),
    version,
    conditions: withConditions(status.conditions, said.conditions, nowMs),
  };
}

function withConditions(
  held: Condition[] | undefined,
  said: Condition[] | undefined,
  nowMs: number,
): Condition[] | undefined {
  const { agentConflict, available } = CLUSTER_CONDITIONS;
  const conflict = findCondition(said, agentConflict);
  const conditions = conflict
    ? setCondition(
        held,
        { type: agentConflict, status: 'True', reason: 'TwoAgents', message: conflict.message },
        nowMs,
      )
    : held?.filter(({ type }) => type !== agentConflict);
  // The hub sets Available from signs of life. The agent only turns True into False, and takes that back.
  const [before, claimed] = [findCondition(held, available), findCondition(said, available)];
  const isDown = claimed?.status === 'False';
  if (before?.status !== (isDown ? 'True' : 'False')) return conditions;
  const update = isDown
    ? ({
        status: 'False',
        reason: 'ManagedClusterKubeAPIServerUnavailable',
        message: claimed.message,
      } as const)
    : ({
        status: 'True',
        reason: 'ManagedClusterAvailable',
        message: "The cluster's API server answers again.",
      } as const);
  return setCondition(conditions, { type: available, ...update }, nowMs);
}
