import type { Release } from '#protocol';
import type { Fleet, FleetCluster, Replica, ReplicaOutcome, Slot } from './snapshot.js';

export type OwnReplica = Replica & { release: Release };

/** The replica, if Tranche wrote it for this very cluster and not for an earlier one of the same name. */
export function ownReplica(
  { uid }: Pick<FleetCluster, 'uid'>,
  { replica }: Pick<Slot, 'replica'>,
): OwnReplica | undefined {
  return replica?.release?.cluster === uid ? (replica as OwnReplica) : undefined;
}

/** The digest of what acts on delivery there. A cluster that took over a name may have that, or not. */
export function deliveredTo(uid: string | undefined, replica: Replica | undefined): string | undefined {
  return replica?.delivered && replica.release && replica.release.cluster !== uid
    ? 'unknown'
    : replica?.delivered;
}

export function isReleased(cluster: FleetCluster, slot: Slot): boolean {
  const replica = ownReplica(cluster, slot);
  return replica !== undefined && !replica.waiting && replica.revision === slot.revision;
}

/** Whether the copy must wait for the cluster's turn. */
export function isGated({ enforces, harmless }: Slot): boolean {
  return enforces && !harmless;
}

export function isHeld(cluster: FleetCluster, slot: Slot): boolean {
  return isGated(slot) && !isReleased(cluster, slot);
}

/** Whether the cluster may never have seen its replica. */
export function isSilent({ replica }: Slot): boolean {
  return replica?.outcome === 'Unreported' && !replica.edited && !replica.received;
}

export function outcomeOf(cluster: FleetCluster, slot: Slot): ReplicaOutcome {
  const replica = ownReplica(cluster, slot);
  if (!replica || replica.waiting) return 'Unreported';
  if (slot.error !== undefined && replica.revision === slot.revision) return 'Failed';
  return slot.awaitsHealth ? 'NotYetHealthy' : replica.outcome;
}

export function everyCluster({ waves, absent }: Fleet): FleetCluster[] {
  return ([] as FleetCluster[]).concat(
    ...waves.flatMap(({ clusters, offline }) => [clusters, offline]),
    absent,
  );
}

/** The policies that are under an exception on some cluster of the group. */
export function exceptedIn({ excepted = [] }: Fleet, group: string): string[] {
  const slots = excepted.flatMap((cluster) => (cluster.group === group ? cluster.slots : []));
  return [...new Set(slots.map(({ policy }) => policy))];
}

export function mapClusters(fleet: Fleet, change: (cluster: FleetCluster) => FleetCluster): Fleet {
  const waves = fleet.waves.map((wave) => ({
    ...wave,
    clusters: wave.clusters.map(change),
    offline: wave.offline.map(change),
  }));
  return { ...fleet, waves };
}
