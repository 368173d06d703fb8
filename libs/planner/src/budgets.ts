import { isFailing, type ClusterProgress } from './cluster-progress.js';
import { resolveCount } from './count.js';
import { placedClusters, sizeOf, type FleetProgress, type WaveProgress } from './fleet-progress.js';
import { outcomeOf } from './slots.js';
import type { Strategy } from './strategy.js';

export interface Breach {
  /** The failures that broke the budget. */
  clusters: ClusterProgress[];
  allowed: number;
  /** Absent when the budget is the whole rollout's. */
  wave?: WaveProgress;
  /** Clusters past their deadline break it by themselves. */
  halts: boolean;
}

/** The worst way in which failures exceed what the strategy tolerates. */
export function findBreach(
  fleet: FleetProgress,
  strategy: Strategy,
  newcomersOnly: boolean,
): Breach | undefined {
  const judge = (clusters: readonly ClusterProgress[], wave?: WaveProgress): Breach[] => {
    const failing = clusters.filter(
      (progress) =>
        isFailing(progress) &&
        !progress.finished &&
        !progress.cluster.ignored &&
        !(strategy.movesOn && progress.overdue),
    );
    if (failing.length === 0) return [];
    const allowed = wave?.mandatory ? 0 : resolveCount(strategy.maxFailures, sizeOf(clusters, newcomersOnly));
    const halts = failing.filter(countsTowardHalt).length > allowed;
    return failing.length > allowed ? [{ clusters: failing, allowed, wave, halts }] : [];
  };
  const perWave = strategy.type === 'ProgressivePerGroup' || strategy.type === 'ManualPerGroup';
  const breaches = [
    ...fleet.waves.flatMap((wave) => (perWave || wave.mandatory ? judge(wave.clusters, wave) : [])),
    ...(perWave ? [] : judge(placedClusters(fleet))),
  ];
  return breaches.find(({ halts }) => halts) ?? breaches[0];
}

/** A copy that only informs has changed nothing. Its failure shows, and clears by itself. */
function countsTowardHalt({ overdue, released, cluster }: ClusterProgress): boolean {
  const silent = !released || !cluster.reachable;
  return (
    overdue &&
    cluster.slots.some((slot) => slot.enforces && (silent || outcomeOf(cluster, slot) !== 'Succeeded'))
  );
}
