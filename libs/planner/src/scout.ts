import type { RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import { exceptedIn, isReleased } from './slots.js';
import type { Fleet } from './snapshot.js';
import type { Strategy } from './strategy.js';

/**
 * The first stage of a FleetStrategy, if the change is enforced on none of its clusters and has passed nowhere else.
 * One cluster must then go alone, and may not fail. A set's member that is excepted there is judged by itself too.
 */
export function bypassedStage(
  waves: readonly { group: string; clusters: readonly ClusterProgress[] }[],
  fleet: Fleet,
  { stages }: Strategy,
  { bookkeeping: { firstRound, round } }: RolloutRecord,
): string | undefined {
  const first = stages?.[0]?.name;
  if (first === undefined) return undefined;
  const isReached = ({ cluster }: ClusterProgress, byRemoval: boolean, member?: string): boolean =>
    cluster.slots.some(
      (slot) =>
        slot.enforces &&
        (member ?? slot.policy) === slot.policy &&
        (slot.removes !== undefined) === byRemoval &&
        (!isReleased(cluster, slot) || (slot.replica?.release?.round ?? 0) >= (firstRound ?? round)),
    );
  const isUnderWay = (byRemoval: boolean, member?: string): boolean =>
    waves.some(({ clusters }) =>
      clusters.some((progress) => !progress.finished && isReached(progress, byRemoval, member)),
    );
  const isTried = (member?: string): boolean => {
    // Taking the policy off a canary tries out nothing that other clusters are to get.
    const onlyRemoves = !isUnderWay(false, member);
    return waves.some(({ group, clusters }) =>
      clusters.some(
        (progress) =>
          (progress.passed || (group === first && !progress.cluster.ignored)) &&
          isReached(progress, onlyRemoves, member),
      ),
    );
  };
  const changed = exceptedIn(fleet, first).filter(
    (member) => isUnderWay(false, member) || isUnderWay(true, member),
  );
  const isAllTried = isTried() && changed.every((member) => isTried(member));
  return isAllTried ? undefined : first;
}
