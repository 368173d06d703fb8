import { isFailing, type ClusterProgress } from './cluster-progress.js';
import { resolveCount, type Count } from './count.js';
import { sizeOf, type FleetProgress, type WaveProgress } from './fleet-progress.js';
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
  const judge = (waves: readonly WaveProgress[], budget: Count | undefined, isOverall = false): Breach[] => {
    if (!budget) return [];
    const failing = waves.flatMap(({ clusters }) =>
      clusters.filter((progress) => counts(progress, strategy)),
    );
    if (failing[0] === undefined) return [];
    const size = waves.reduce((sum, { clusters }) => sum + sizeOf(clusters, newcomersOnly), 0);
    const allowed = fleet.bypassedStage === undefined ? resolveCount(budget, size) : 0;
    const halts = failing.filter(countsTowardHalt).length > allowed;
    const wave = isOverall
      ? undefined
      : waves.find(({ clusters }) => clusters.includes(failing[0] as ClusterProgress));
    return failing.length > allowed ? [{ clusters: failing, allowed, wave, halts }] : [];
  };
  const breaches = [
    ...fleet.waves.flatMap((wave) => judge([wave], wave.pacing.maxFailures)),
    ...partsOf(fleet.waves).flatMap((pieces) => judge(pieces, pieces[0]?.pacing.partFailures)),
    ...judge(
      fleet.waves.filter(({ pacing }) => pacing.sharesBudget),
      strategy.maxFailures,
      true,
    ),
  ];
  return breaches.find(({ halts }) => halts) ?? breaches[0];
}

/** A stage's wave has one budget, or an author could multiply it by cutting the wave into groups. */
function partsOf(waves: readonly WaveProgress[]): WaveProgress[][] {
  const parts = new Map<string, WaveProgress[]>();
  for (const wave of waves) if (wave.part) parts.set(wave.part, [...(parts.get(wave.part) ?? []), wave]);
  return [...parts.values()];
}

function counts(progress: ClusterProgress, { movesOn }: Strategy): boolean {
  return (
    isFailing(progress) && !progress.finished && !progress.cluster.ignored && !(movesOn && progress.overdue)
  );
}

/** A copy that only informs has changed nothing. Its failure shows, and clears by itself. */
function countsTowardHalt({ overdue, released, cluster }: ClusterProgress): boolean {
  const silent = !released || !cluster.reachable;
  return (
    overdue &&
    cluster.slots.some((slot) => slot.enforces && (silent || outcomeOf(cluster, slot) !== 'Succeeded'))
  );
}
