import type { ClusterRolloutStatus, RolloutRecord } from '#api';
import type { Evidence } from './ledger.js';
import type { Outcome, Release, Replica, Slot, Target } from './snapshot.js';

type OwnReplica = Replica & { release: Release };

/** The replica, if Tranche wrote it for this very cluster and not for an earlier one of the same name. */
export function ownReplica(target: Target, slot: Slot): OwnReplica | undefined {
  return slot.replica?.release?.cluster === target.uid ? (slot.replica as OwnReplica) : undefined;
}

export function isReleased(target: Target, slot: Slot): boolean {
  const replica = ownReplica(target, slot);
  return replica !== undefined && !replica.waiting && replica.revision === slot.revision;
}

/** What the last Succeeded rollout says about clusters and their replicas. */
export class Past {
  readonly #round: number;
  readonly #tolerated: Map<string, ClusterRolloutStatus>;

  constructor(
    readonly recordUID: string,
    lastSucceeded: RolloutRecord['lastSucceeded'],
  ) {
    this.#round = lastSucceeded?.round ?? 0;
    this.#tolerated = new Map(lastSucceeded?.tolerated?.map(({ cluster, status }) => [cluster, status]));
  }

  /** How the cluster stood at the end, unless it had passed. Skip means that it was away and never finished. */
  tolerated(cluster: string): ClusterRolloutStatus | undefined {
    return this.#tolerated.size > 0 ? this.#tolerated.get(cluster) : undefined;
  }

  /** Whether the cluster finished a rollout with the replica that it holds. */
  finished(target: Target, slot: Slot): boolean {
    const replica = ownReplica(target, slot);
    if (!replica || replica.waiting || replica.release.record !== this.recordUID) return false;
    return replica.release.round <= this.#round && this.tolerated(target.name) !== 'Skip';
  }

  goodRevision(target: Target, slot: Slot): string | undefined {
    return this.finished(target, slot) ? slot.replica?.revision : ownReplica(target, slot)?.release.good;
  }
}

/** Best first. A cluster's outcome is the worst of its replicas'. */
const RANK: Record<Outcome, number> = { Succeeded: 0, NonCompliant: 1, Pending: 2, Unreported: 3, Failed: 4 };

export function outcomeOf(target: Target, slot: Slot): Outcome {
  const replica = ownReplica(target, slot);
  if (!replica || replica.waiting) return 'Unreported';
  return slot.error !== undefined && replica.revision === slot.revision ? 'Failed' : replica.outcome;
}

/** Undefined unless the cluster holds a release that no finished rollout accounts for. */
export function evidenceOf(target: Target, past: Past): Evidence | undefined {
  const evidence: Evidence = {
    cohort: '',
    stampMs: -Infinity,
    outcome: 'Succeeded',
    outcomeAtMs: 0,
    outcomeVersion: 0,
    version: 0,
  };
  let unfinished = false;
  for (const slot of target.slots) {
    const outcome = outcomeOf(target, slot);
    if (RANK[outcome] > RANK[evidence.outcome]) evidence.outcome = outcome;
    const replica = ownReplica(target, slot);
    if (!replica || replica.waiting) continue;
    unfinished ||= !past.finished(target, slot);
    if (replica.stampMs > evidence.stampMs) {
      evidence.stampMs = replica.stampMs;
      evidence.cohort = replica.release.wave;
    }
    evidence.outcomeAtMs = Math.max(evidence.outcomeAtMs, replica.outcomeAtMs);
    evidence.version = Math.max(evidence.version, replica.version);
    // The ledger cannot vouch for a replica that another rollout wrote.
    const outcomeVersion = replica.release.record === past.recordUID ? replica.outcomeVersion : Infinity;
    evidence.outcomeVersion = Math.max(evidence.outcomeVersion, outcomeVersion);
  }
  return unfinished ? evidence : undefined;
}
