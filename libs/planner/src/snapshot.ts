import type {
  Bookkeeping,
  Compliance,
  Health,
  Restraint,
  RolloutOrders,
  RolloutReason,
  RolloutRecord,
  RolloutStrategy,
} from '#api';
import type { AgentKind, Cause, Release } from '#protocol';
import type { Count } from './count.js';
import type { Strategy } from './strategy.js';

/** Everything that one rollout's decisions depend on. A Policy is a set of one. */
export interface Snapshot {
  /** The UID of the PolicyRollout. */
  recordUID: string;
  record?: RolloutRecord;
  orders: RolloutOrders;
  /** As the Policy or PolicySet carries it. */
  mark?: Mark;
  /** What a set had that has now let this policy go. */
  lostWithSet?: Bookkeeping['hasHad'];
  /** Whether the PolicyRollout with this UID still exists. */
  recordExists: (uid: string) => boolean;
  strategy: Strategy;
  /** Set while a Required FleetStrategy governs the rollout. */
  required?: Requirement;
  /** A digest of the owner's own `rolloutStrategy`. */
  ownStrategy?: string;
  writtenStrategy?: RolloutStrategy;
  /** Whether that FleetStrategy is as it was, and only the policy's labels keep it from being selected. */
  evades?(required: Requirement): boolean;
  /** When the next freeze or exception begins or ends. */
  restraintsChangeAtMs?: number;
  fingerprint: Bookkeeping['fingerprint'];
  /** A digest of the placements and bindings, which an approval is given for. */
  scope: string;
  fleet: Fleet;
  /** The same clusters, each with the copies of its last good revision. Needed only during a rollback. */
  restored?: Fleet;
  blockers: readonly Blocker[];
  /** Policies that depend on each other in a circle, as `namespace/name`. */
  cycle?: readonly string[];
  departures: Departures;
  /** The position of the replica watch: every change up to this resourceVersion has been seen. */
  watchedVersion: number;
  /** Until then nobody is past a deadline, because agents could not reach the hub's API server. */
  quietUntilMs: number;
  /** Stored on the record as given. */
  facts: Pick<RolloutRecord, 'owners' | 'observedGeneration' | 'governedBy' | 'inputs'> &
    Pick<Bookkeeping, 'clusterSets' | 'layout' | 'stagedUnder' | 'setsHave'>;
}

export type Requirement = NonNullable<Bookkeeping['required']>;

/** What must outlive a PolicyRollout. It is kept on the Policy or PolicySet, and so is saved and restored with it. */
export interface Mark {
  hasHad?: Bookkeeping['hasHad'];
  /** A revision is unfinished, paused, halted or rolled back. */
  held?: true;
}

export interface Fleet {
  /** In order, empty ones too. */
  waves: readonly Wave[];
  /** Clusters that this rollout wrote to and no longer reaches. They count for nothing, but may return. */
  absent: readonly FleetCluster[];
  /** Each with only its slots that are under an exception. In a set, its other slots stay in their wave. */
  excepted?: readonly (FleetCluster & Pick<WaveName, 'group'>)[];
}

export interface WaveName {
  name: string;
  group: string;
  /** The wave of a stage that it is, or that a placement's groups cut it from. Its pieces share one budget. */
  part?: string;
  mandatory: boolean;
}

export interface Wave extends WaveName {
  clusters: readonly FleetCluster[];
  /** Those that belong here, and dropped out only for being unreachable or unavailable. */
  offline: readonly FleetCluster[];
}

/** The API server refuses the write that would release a cluster. */
export interface RefusedWrite {
  sinceMs: number;
  message: string;
}

export interface FleetCluster {
  name: string;
  uid: string;
  /** It is released in its turn, and never waited for. */
  ignored: boolean;
  /** An order has made it `ignored` for this rollout. */
  skipped?: boolean;
  freeze?: Restraint;
  reachable: boolean;
  /** When the hub last had a sign of life that counts for a soak. */
  renewedAtMs?: number;
  /** As this hub has met it. The record remembers the rest. */
  refusal?: RefusedWrite;
  /** One for each policy of the rollout that reaches it, in the set's order. */
  slots: readonly Slot[];
}

/** What one policy should be on one cluster, and what is there. */
export interface Slot {
  policy: string;
  /** The UID of the root. */
  root: string;
  revision: string;
  enforces: boolean;
  /** It only informs, and the cluster has its templates that act on delivery as they are. It need not wait. */
  harmless?: boolean;
  /** Why the copy could not be rendered. */
  error?: string;
  /** A policy that it depends on and that is not yet released on this cluster. */
  awaits?: string;
  exception?: Restraint;
  /** Health counts, and the report is from before it did. */
  awaitsHealth?: boolean;
  /** The copy is an emptied one, whose release prunes all that the policy made. */
  removes?: RemovalCause;
  /** In a restored fleet: no stored revision has this policy, so the copy is the current one. */
  unstored?: boolean;
  /** In a fleet restored to a chosen revision: the cluster never had that one, so the copy is its own last good one. */
  fallsBack?: boolean;
  /**
   * In a restored fleet: what the templates read was not kept, so the copy may not be that revision's. `AsNow` is
   * the very copy of the change that is given up.
   */
  guess?: 'AsNow' | 'Other';
  /** The replica's metadata or strategy is behind, or someone edited it. */
  outdated?: boolean;
  /** The replica carries a next revision: this copy, or anything else. */
  next?: 'Current' | 'Stale';
  /** Undefined until the cluster has shown which it runs. */
  agent?: AgentKind;
  /** Its agent is not known to be Tranche's, and OCM's would change the cluster if it were given an inform copy. */
  cannotInform?: boolean;
  replica?: Replica;
}

export type ReplicaOutcome =
  'Unreported' | 'Pending' | 'NonCompliant' | 'NotYetHealthy' | 'Failed' | 'Succeeded';

export interface Replica {
  revision: string;
  stampMs: number;
  waiting: boolean;
  /** Absent on a replica that Tranche did not write, or whose annotations someone changed. */
  release?: Release;
  /** Someone changed its spec. */
  edited?: boolean;
  /** Losing the policy would delete objects, by what the cluster was last released. */
  prunes?: boolean;
  /** A digest of the templates that act on delivery, as the cluster was last released them. */
  delivered?: string;
  version: number;
  /** What the report on this stamp says. */
  outcome: ReplicaOutcome;
  /** When, and at which resourceVersion, this hub first saw the outcome. */
  outcomeAtMs: number;
  outcomeVersion: number;
  /** The agent's own count under this stamp, if it keeps one. */
  breaks?: number;
  compliant?: Compliance;
  /** Why it has not succeeded, and the template concerned if the message does not name it. */
  message?: string;
  template?: string;
  /** Why the report of OCM's agent is not fresh. */
  silence?: string;
  /** That report shows all the same that the cluster has this stamp. */
  received?: boolean;
  /** That report will be fresh once the agent has been asked to answer again. */
  needsAsking?: boolean;
  /** When the hub made the latest such request, if it is answered. */
  confirmedAtMs?: number;
  /** Absent unless it is released, enforces, and its strategy has health judged. */
  health?: Health;
  healthMessage?: string;
  /** Its agent keeps a journal. */
  undoes?: boolean;
  /** Its agent can evaluate a next revision beside the one in force. */
  previews?: boolean;
  /** The round in which it was given its next revision. */
  nextRound?: number;
  /** How many things an undo left alone. */
  leftovers?: number;
}

/** Something outside the rollout that keeps it from releasing anyone. */
export interface Blocker {
  reason: RolloutReason;
  message: string;
  /** It stops All too. */
  always?: boolean;
  /** No cluster is set to wait meanwhile: the hub is about to lift it, or any of them may be meant to stay as it is. */
  keepsReplicas?: boolean;
  /** When it lifts by itself. */
  untilMs?: number;
}

export type RemovalCause = Extract<Cause, 'Left' | 'Disabled' | 'Deleted'>;

/** A replica on a cluster that its policy no longer reaches. */
export interface Leaver {
  cluster: string;
  policy: string;
  cause: RemovalCause;
  /** When its grace period began. */
  leftAtMs: number;
  replica: Replica;
  /** Why it may have left by accident. */
  doubt?: string;
  /** A freeze or an exception that keeps the policy on the cluster. */
  heldBy?: Restraint;
  /** Where its removal must wait for its turn: the wave, and the cluster with this policy's slot alone. */
  staged?: { wave: string; cluster: FleetCluster };
}

export interface Departures {
  leavers: readonly Leaver[];
  /** How many clusters keep the policy. */
  staying: number;
  graceMs: number;
  /** `maxRemovals`. */
  limit?: Count;
  /** A digest of the UIDs of the CRDs that place a policy. A CRD that is made again has lost its objects. */
  crds?: string;
  /** Why other replicas stay on clusters that are not placed. */
  kept?: string;
}
