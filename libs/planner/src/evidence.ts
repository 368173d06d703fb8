import type { Past } from './past.js';
import { outcomeOf, ownReplica } from './slots.js';
import type { FleetCluster, ReplicaOutcome } from './snapshot.js';

/** What the replicas of one cluster say together. */
export interface Evidence {
  /** The wave of its latest release. */
  wave: string;
  stampMs: number;
  outcome: ReplicaOutcome;
  /** When this hub first saw the outcome, and the resourceVersion since which it has seen no break. */
  outcomeAtMs: number;
  outcomeVersion: number;
  version: number;
  /** NaN unless every agent's report counts them. */
  breaks: number;
}

/** Best first. A cluster's outcome is the worst of its replicas'. */
const RANK: Record<ReplicaOutcome, number> = {
  Succeeded: 0,
  NotYetHealthy: 1,
  NonCompliant: 2,
  Pending: 3,
  Unreported: 4,
  Failed: 5,
};

/** Undefined unless the cluster holds a release that no finished rollout accounts for. */
export function evidenceOf(cluster: FleetCluster, past: Past): Evidence | undefined {
  const evidence: Evidence = {
    wave: '',
    stampMs: -Infinity,
    outcome: 'Succeeded',
    outcomeAtMs: 0,
    outcomeVersion: 0,
    version: 0,
    breaks: 0,
  };
  let unfinished = false;
  for (const slot of cluster.slots) {
    const outcome = outcomeOf(cluster, slot);
    if (RANK[outcome] > RANK[evidence.outcome]) evidence.outcome = outcome;
    const replica = ownReplica(cluster, slot);
    if (!replica || replica.waiting) continue;
    unfinished ||= !past.finished(cluster, slot);
    if (replica.stampMs > evidence.stampMs) {
      evidence.stampMs = replica.stampMs;
      evidence.wave = replica.release.wave;
    }
    evidence.outcomeAtMs = Math.max(evidence.outcomeAtMs, replica.outcomeAtMs);
    evidence.version = Math.max(evidence.version, replica.version);
    // No row of this record can vouch for a replica that another rollout wrote.
    const ours = replica.release.record === past.recordUID;
    evidence.outcomeVersion = Math.max(evidence.outcomeVersion, ours ? replica.outcomeVersion : Infinity);
    evidence.breaks += ours ? (replica.breaks ?? NaN) : NaN;
  }
  return unfinished ? evidence : undefined;
}
