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
  const isReached = ({ cluster }: ClusterProgress, byRemoval: boolean): boolean =>
    cluster.slots.some(
      (slot) =>
        slot.enforces &&
        (slot.removes !== undefined) === byRemoval &&
        (!isReleased(cluster, slot) || (slot.replica?.release?.round ?? 0) >= (firstRound ?? round)),
    );
  // Taking the policy off a canary tries out nothing that other clusters are to get.
  const onlyRemoves = !waves.some(({ clusters }) =>
    clusters.some((progress) => !progress.finished && isReached(progress, false)),
  );
  const isTried = waves.some(({ group, clusters }) =>
    clusters.some(
      (progress) =>
        (progress.passed || (group === first && !progress.cluster.ignored)) &&
        isReached(progress, onlyRemoves),
    ),
  );
  return isTried ? undefined : first;
}
