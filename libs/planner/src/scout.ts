import type { RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import { isReleased } from './slots.js';
import type { Strategy } from './strategy.js';

/**
 * The first stage of a FleetStrategy, if the change is enforced on none of its clusters and has passed nowhere else.
 * One cluster must then go alone, and may not fail.
 */
export function bypassedStage(
  waves: readonly { group: string; clusters: readonly ClusterProgress[] }[],
  { stages }: Strategy,
  { bookkeeping: { firstRound, round } }: RolloutRecord,
): string | undefined {
  const first = stages?.[0]?.name;
  if (first === undefined) return undefined;
  const isReached = ({ cluster }: ClusterProgress): boolean =>
    cluster.slots.some(
      (slot) =>
        slot.enforces &&
        (!isReleased(cluster, slot) || (slot.replica?.release?.round ?? 0) >= (firstRound ?? round)),
    );
  const isTried = waves.some(({ group, clusters }) =>
    clusters.some(
      (progress) =>
        (progress.passed || (group === first && !progress.cluster.ignored)) && isReached(progress),
    ),
  );
  return isTried ? undefined : first;
}
