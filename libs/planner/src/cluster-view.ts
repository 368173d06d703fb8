import type { ClusterRolloutStatus, Compliance, Health, Restraint } from '#api';
import { placedClusters, type FleetProgress } from './fleet-progress.js';
import { healthOf } from './health.js';
import { complaintOf } from './messages.js';
import type { ClusterProgress } from './cluster-progress.js';
import { describeRestraint, restraintOn } from './restraints.js';
import { shownStatus } from './summary.js';
import { timeOf } from './words.js';

/** One cluster of a rollout, as people are shown it. */
export interface ClusterView {
  name: string;
  /** Empty for a cluster that is skipped. */
  wave: string;
  rolloutStatus: ClusterRolloutStatus;
  compliant?: Compliance;
  health?: Health;
  /** It is offline, so its compliance and health are the last that it sent. */
  old: boolean;
  released: boolean;
  enforces: boolean;
  passed: boolean;
  releasedAt?: string;
  soakEndsAt?: string;
  deadlineAt?: string;
  heldBy?: Restraint;
  message?: string;
}

/** Every cluster, or only the one named, in wave order, with the skipped ones last. */
export function clusterViews({ waves, skipped }: FleetProgress, only?: string): ClusterView[] {
  return [...waves, { name: '', clusters: skipped }].flatMap(({ name, clusters }) =>
    clusters
      .filter(({ cluster }) => (only ?? cluster.name) === cluster.name)
      .map((progress) => viewOf(progress, name)),
  );
}

/** A cluster of a set is found twice if only some members are under an exception there. */
export function progressOn(fleet: FleetProgress, name: string): ClusterProgress[] {
  return [...placedClusters(fleet), ...fleet.skipped, ...fleet.excepted].filter(
    ({ cluster }) => cluster.name === name,
  );
}

function viewOf(progress: ClusterProgress, wave: string): ClusterView {
  const { cluster, released, passed } = progress;
  const heldBy = restraintOn(progress);
  const { slots } = cluster;
  return {
    name: cluster.name,
    wave,
    rolloutStatus: shownStatus(progress),
    compliant: worstCompliance(slots.map(({ replica }) => replica?.compliant)),
    health: healthOf(cluster),
    old: !cluster.reachable,
    released,
    enforces: progress.enforces,
    passed,
    releasedAt: released ? timeOf(Math.max(...slots.map(({ replica }) => replica?.stampMs ?? 0))) : undefined,
    soakEndsAt: timeOf(progress.soakEndsAtMs),
    deadlineAt: timeOf(progress.deadlineAtMs),
    heldBy,
    message:
      (heldBy && describeRestraint(heldBy, 'it')) ??
      complaintOf(progress) ??
      slots.find(({ replica }) => replica?.message)?.replica?.message,
  };
}

/** NonCompliant wins, then Pending, then no state. No states at all is no state. */
export function worstCompliance(states: readonly (Compliance | undefined)[]): Compliance | undefined {
  if (states.includes('NonCompliant')) return 'NonCompliant';
  if (states.includes('Pending')) return 'Pending';
  return states.includes(undefined) ? undefined : states[0];
}
