import { digest } from '#api';
import type { ManagedCluster } from '#api';
import type { Read } from './reads.js';

const traits = new WeakMap<ManagedCluster, string>();

const COVERED = /^(metadata(\/name|\/labels(\/.*)?)?|status(\/(clusterClaims|version)(\/.*)?)?|)$/;

/**
 * Labels, claims and version count whether or not they were read. Otherwise an edit on the hub that made
 * a template read one more label would pass for a change of the cluster, and start no new rollout.
 * The other fields change too often for that, and count only where they were read.
 */
export function clusterDigest(cluster: ManagedCluster, reads: readonly Read[]): string {
  let known = traits.get(cluster);
  if (known === undefined) {
    const { metadata, status } = cluster;
    known = digest([metadata.labels ?? {}, status?.clusterClaims ?? [], status?.version ?? {}]);
    traits.set(cluster, known);
  }
  const others = reads.filter(({ path }) => !COVERED.test(path.slice(1).join('/')));
  return others.length === 0 ? known : digest([known, others]);
}
