import { compareNames } from '#api';
import type { ReplicaState } from '#targeting';

export type ReplicaReport = Pick<ReplicaState, 'cluster' | 'compliant' | 'waiting'>;

export interface Violations {
  /** In name order. */
  violating: string[];
  /** They neither violate nor have recovered: they have yet to report, or their report is a preview. */
  undecided: string[];
}

/** A cluster violates if any of its replicas does. */
export function findViolations(replicas: Iterable<ReplicaReport>, ignorePendingRollout = true): Violations {
  const violating = new Set<string>();
  const undecided = new Set<string>();
  for (const { cluster, compliant, waiting } of replicas) {
    if (!compliant || (waiting && ignorePendingRollout)) undecided.add(cluster);
    else if (compliant === 'NonCompliant') violating.add(cluster);
  }
  return {
    violating: [...violating].sort(compareNames),
    undecided: [...undecided].filter((cluster) => !violating.has(cluster)),
  };
}
