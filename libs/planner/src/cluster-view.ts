import type { ClusterRolloutStatus, Compliance } from '#api';
import type { Board } from './board.js';
import { complaintOf } from './messages.js';
import type { Standing } from './standing.js';
import { timeOf } from './words.js';

/** One cluster of a rollout, as people are shown it. */
export interface ClusterView {
  name: string;
  /** Empty for a cluster that is skipped. */
  wave: string;
  rolloutStatus: ClusterRolloutStatus;
  compliant?: Compliance;
  released: boolean;
  enforces: boolean;
  passed: boolean;
  releasedAt?: string;
  soakEndsAt?: string;
  deadlineAt?: string;
  message?: string;
}

/** Every cluster, in wave order, with the skipped ones last. */
export function clusterViews({ waves, skipped }: Board): ClusterView[] {
  return [...waves, { name: '', clusters: skipped }].flatMap(({ name, clusters }) =>
    clusters.map((standing) => viewOf(standing, name)),
  );
}

function viewOf(standing: Standing, wave: string): ClusterView {
  const { target, status, released, passed } = standing;
  const { slots } = target;
  return {
    name: target.name,
    wave,
    rolloutStatus: status,
    compliant: worstCompliance(slots.map(({ replica }) => replica?.compliant)),
    released,
    enforces: standing.enforces,
    passed,
    releasedAt: released ? timeOf(Math.max(...slots.map(({ replica }) => replica?.stampMs ?? 0))) : undefined,
    soakEndsAt: timeOf(standing.soakEndsAtMs),
    deadlineAt: timeOf(standing.deadlineAtMs),
    message: complaintOf(standing) ?? slots.find(({ replica }) => replica?.message)?.replica?.message,
  };
}

/** NonCompliant wins, then Pending, then no state. No states at all is no state. */
export function worstCompliance(states: readonly (Compliance | undefined)[]): Compliance | undefined {
  if (states.includes('NonCompliant')) return 'NonCompliant';
  if (states.includes('Pending')) return 'Pending';
  return states.includes(undefined) ? undefined : states[0];
}
