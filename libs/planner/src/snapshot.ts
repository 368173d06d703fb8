import type {
  Bookkeeping,
  Compliance,
  RolloutInput,
  RolloutOrders,
  RolloutReason,
  RolloutRecord,
} from '#api';
import type { Count } from './count.js';
import type { Strategy } from './strategy.js';

/** Everything that one rollout's decisions depend on. A Policy is a set of one. */
export interface Snapshot {
  /** The UID of the PolicyRollout. */
  recordUID: string;
  record?: RolloutRecord;
  orders: RolloutOrders;
  strategy: Strategy;
  fingerprint: Bookkeeping['fingerprint'];
  fleet: Fleet;
  /** The same clusters with the copies of the last Succeeded rollout. Needed only during a rollback. */
  restored?: Fleet;
  blockers: readonly Blocker[];
  /** Policies that depend on each other in a circle, as `namespace/name`. */
  cycle?: readonly string[];
  /** Replicas of this policy on clusters that it no longer reaches. */
  departures?: Departures;
  /** The position of the replica watch: every change up to this resourceVersion has been seen. */
  watchedVersion: number;
  /** Until then nobody is past a deadline, because agents could not reach the hub's API server. */
  quietUntilMs: number;
  /** Stored on the record as given. */
  facts: Pick<RolloutRecord, 'owners' | 'observedGeneration' | 'governedBy'> & {
    inputs?: RolloutInput[];
    clusterSets?: string[];
  };
}

export interface Fleet {
  /** In order, empty ones too. */
  waves: readonly Wave[];
  /** Clusters that hold a replica and dropped out only for being unreachable or unavailable. */
  offline: readonly Target[];
  /** Clusters that this rollout wrote to and no longer reaches. They count for nothing, but may return. */
  absent: readonly Target[];
}

export interface WaveName {
  name: string;
  group: string;
  mandatory: boolean;
}

export interface Wave extends WaveName {
  targets: readonly Target[];
}

export interface Target {
  name: string;
  uid: string;
  /** It matches `ignoreClusterRolloutStatus`. */
  ignored: boolean;
  reachable: boolean;
  /** When the hub last saw its lease renewed. */
  renewedAtMs?: number;
  /** The API server refuses the write that would release it. */
  refusal?: { sinceMs: number; message: string };
  /** One for each policy of the rollout that reaches it, in the set's order. */
  slots: readonly Slot[];
}

/** What one policy should be on one cluster, and what is there. */
export interface Slot {
  policy: string;
  revision: string;
  enforces: boolean;
  /** Why the copy could not be rendered. */
  error?: string;
  /** A policy that it depends on and that is not yet released on this cluster. */
  awaits?: string;
  /** In a restored fleet: the policy had no part in the last Succeeded rollout. */
  noWayBack?: boolean;
  /** In a restored fleet: the copy depends on nothing but the stored spec, so it is what it was then. */
  fixed?: boolean;
  /** The replica's metadata or strategy is behind, or someone edited it. */
  outdated?: boolean;
  replica?: Replica;
}

/** What the write that makes a replica records on it, so that no hub object grows with the fleet. */
export interface Release {
  /** The UID of the PolicyRollout that wrote it. */
  record: string;
  round: number;
  wave: string;
  /** The UID of the ManagedCluster. */
  cluster: string;
  /** The revision with which this cluster last finished a rollout. */
  good?: string;
  /** Written under a type other than All. */
  staged?: true;
  /** Released after a later wave had opened. */
  late?: true;
  /** Sent back to waiting by a halt, past its deadline. */
  timedOut?: true;
}

export type Outcome = 'Unreported' | 'Pending' | 'NonCompliant' | 'Failed' | 'Succeeded';

export interface Replica {
  revision: string;
  stampMs: number;
  waiting: boolean;
  /** Absent on a replica that Tranche did not write, or whose annotations someone changed. */
  release?: Release;
  /** Someone changed its spec. */
  edited?: boolean;
  version: number;
  /** What the report on this stamp says. */
  outcome: Outcome;
  /** When, and at which resourceVersion, this hub first saw the outcome. */
  outcomeAtMs: number;
  outcomeVersion: number;
  compliant?: Compliance;
  message?: string;
}

/** Something outside the rollout that keeps it from releasing anyone. */
export interface Blocker {
  reason: RolloutReason;
  message: string;
  /** It stops All too. */
  always?: boolean;
  /** The hub itself is about to lift it, so a cluster that is due at once should not be held first. */
  momentary?: boolean;
  /** When it lifts by itself. */
  untilMs?: number;
}

export interface Departures {
  leavers: readonly { cluster: string; leftAtMs: number }[];
  /** How many clusters keep the policy. */
  staying: number;
  graceMs: number;
  /** `maxRemovals`, if the policy prunes. */
  limit?: Count;
  /** Why other replicas stay on clusters that are not placed. */
  kept?: string;
}
