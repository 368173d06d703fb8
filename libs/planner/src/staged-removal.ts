// A staged removal is the release of an emptied copy, so every gate holds for it. The replica goes afterwards.
import { compareNames, digest } from '#api';
import type { Past } from './past.js';
import { isReleased } from './slots.js';
import type { Fleet, FleetCluster, Leaver } from './snapshot.js';

/** The fleet with each staged leaver in its wave. A cluster that keeps other members of a set stays where it is. */
export function withLeavers(fleet: Fleet, leavers: readonly Leaver[]): Fleet {
  const leaving = new Map<string, { wave: string; cluster: FleetCluster }>();
  for (const { staged } of leavers) {
    if (!staged) continue;
    const known = leaving.get(staged.cluster.name);
    leaving.set(
      staged.cluster.name,
      known ? { ...known, cluster: joined(known.cluster, staged.cluster) } : staged,
    );
  }
  if (leaving.size === 0) return fleet;
  const absent = fleet.absent.filter(({ name }) => !leaving.has(name));
  const extended = (cluster: FleetCluster): FleetCluster => {
    const more = leaving.get(cluster.name);
    leaving.delete(cluster.name);
    return more ? joined(cluster, more.cluster) : cluster;
  };
  const staying = fleet.waves.map((wave) => ({
    ...wave,
    clusters: wave.clusters.map(extended),
    offline: wave.offline.map(extended),
  }));
  const waves = staying.map((wave) => {
    const added = [...leaving.values()]
      .filter((leaver) => leaver.wave === wave.name)
      // A cluster that is gone for good must not keep a deleted policy alive. A canary is waited for all the same.
      .map(({ cluster }) => (cluster.reachable || wave.mandatory ? cluster : { ...cluster, ignored: true }));
    return { ...wave, clusters: [...wave.clusters, ...added].sort((a, b) => compareNames(a.name, b.name)) };
  });
  return { ...fleet, waves, absent };
}

function joined(cluster: FleetCluster, { slots }: FleetCluster): FleetCluster {
  return { ...cluster, slots: [...cluster.slots, ...slots] };
}

/** Whether its replica may go now. A staged one stays to the end, as the record of its turn and its soak. */
export function isDueToGo({ staged }: Leaver, past: Past): boolean {
  if (!staged) return true;
  const { cluster } = staged;
  return cluster.slots.every((slot) => isReleased(cluster, slot) && past.finished(cluster, slot));
}

/** Tells one staged removal from another, so that no approval carries over to it. */
export function leaversDigest(leavers: readonly Leaver[], round: number): string | undefined {
  const names = leavers.flatMap(({ staged, policy, cluster }) => (staged ? `${policy} ${cluster}` : []));
  return names.length > 0 ? digest([round, names.sort()]).slice(0, 12) : undefined;
}
