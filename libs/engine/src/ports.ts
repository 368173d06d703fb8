import type {
  AuditRecord,
  ChangeFreeze,
  FleetStrategy,
  KubeObject,
  ManagedCluster,
  ManagedClusterSet,
  ManagedClusterSetBinding,
  ObjectMeta,
  Placement,
  PlacementBinding,
  PlacementDecision,
  PlacementRule,
  Policy,
  PolicyException,
  PolicyOverride,
  PolicyRollout,
  PolicySet,
  RolloutCheck,
  RolloutEvent,
  RolloutInput,
  RolloutOrders,
} from '#api';
import type { CopySource, Lookups } from '#replica';
import type { Clock } from '#scheduling';
import type { Rendering, Rollout } from '#targeting';
import type { ChangeListener, ReplicaTransport } from './transport.js';

/** All that the engine needs of the world. Keys are `namespace/name`, and writes fail with a `StoreError`. */
export interface Ports {
  clock: Clock;
  /** Spreads out retries. From 0 to 1. */
  random: () => number;
  log: { warn(fields: object, message: string): void };
  queue: Queue;
  contact: Contact;
  desired: DesiredStore;
  rendering: CopyRendering;
  records: RecordStore;
  revisions: RevisionStore;
  audits: AuditStore;
  /** For how long a closed audit record is kept, and how many of them in one namespace. */
  auditRetention: { ageMs: number; count: number };
  roots: RootStore;
  transport: ReplicaTransport;
  events: EventSink;
  prober: CheckProber;
  removalGraceMs: number;
}

/** A cache that may lag. It shows this hub's own writes at once. */
export interface Cached<T> {
  get(key: string): T | undefined;
  keys(): Iterable<string>;
  list(): readonly T[];
  inNamespace(namespace: string): readonly T[];
  onChange(listener: ChangeListener<T>): void;
}

export interface DesiredKinds {
  /** Roots only. */
  Policy: Policy;
  PolicySet: PolicySet;
  PolicyOverride: PolicyOverride;
  PlacementBinding: PlacementBinding;
  Placement: Placement;
  PlacementDecision: PlacementDecision;
  PlacementRule: PlacementRule;
  ManagedCluster: ManagedCluster;
  ManagedClusterSet: ManagedClusterSet;
  ManagedClusterSetBinding: ManagedClusterSetBinding;
  FleetStrategy: FleetStrategy;
  ChangeFreeze: ChangeFreeze;
  PolicyException: PolicyException;
  /** Only names and labels. */
  Namespace: KubeObject;
  /** Only names and UIDs. */
  CustomResourceDefinition: KubeObject;
}
export type DesiredKind = keyof DesiredKinds;

/** What users and the placement controller have written. A live read goes past every cache. */
export interface DesiredStore {
  /** Whether Tranche wrote the decisions. */
  builtinPlacement: boolean;
  cached: { [Kind in DesiredKind]: Cached<DesiredKinds[Kind]> };
  decisions: (namespace: string, placement: string) => readonly PlacementDecision[];
  readLive(kind: DesiredKind, key: string, signal: AbortSignal): Promise<ObjectMeta | undefined>;
  /** The namespace is empty for a kind that has none. */
  listLive(
    kind: Exclude<DesiredKind, 'Policy'>,
    namespace: string,
    signal: AbortSignal,
  ): Promise<ObjectMeta[]>;
}

export interface CopyRendering extends Rendering {
  /** Whether the objects that hub templates read are as the store holds them. */
  isCurrent(source: CopySource, inputs: readonly RolloutInput[]): Promise<boolean>;
  /** Runs when a policy's copies may have changed, other than through its root or the overrides. */
  onChange(listener: (namespace: string, policy: string) => void): void;
  forget(namespace: string, policy: string): void;
}

/** PolicyRollouts. */
export interface RecordStore extends Cached<PolicyRollout> {
  create(rollout: PolicyRollout, signal: AbortSignal): Promise<void>;
  /** Conditional on its resourceVersion. */
  saveStatus(rollout: PolicyRollout, signal: AbortSignal): Promise<PolicyRollout>;
  /** Adds to its orders. Conditional on its resourceVersion, as is `disown`. */
  order(rollout: PolicyRollout, orders: RolloutOrders, signal: AbortSignal): Promise<void>;
  /** Takes its owner references away, so that no garbage collector deletes it. */
  disown(rollout: PolicyRollout, signal: AbortSignal): Promise<void>;
  /** Conditional on its UID. */
  delete(rollout: PolicyRollout, signal: AbortSignal): Promise<void>;
  liveVersion(key: string, signal: AbortSignal): Promise<string | undefined>;
}

/** One member of one Succeeded rollout. */
export interface StoredMember {
  revision: string;
  round: number;
  source: CopySource;
  /** It is never stored with the rest, since it may hold Secrets. Absent if it is not known. */
  lookups?: Lookups;
}

/** Where a `StoredMember` is kept. */
export interface RevisionEntry {
  name: string;
  revision: string;
  round: number;
  /** Its templates looked something up, which is stored apart under the same name. */
  looksUp: boolean;
}

/** What Succeeded rollouts were made from. It lasts as long as their PolicyRollout. */
export interface RevisionStore {
  /** Does nothing if that policy is already stored under that revision. */
  save(owner: PolicyRollout, member: StoredMember, signal: AbortSignal): Promise<void>;
  read(owner: PolicyRollout): Promise<StoredMember[]>;
  list(owner: PolicyRollout, signal: AbortSignal): Promise<RevisionEntry[]>;
  delete(owner: PolicyRollout, entry: RevisionEntry, signal: AbortSignal): Promise<void>;
}

/** Audit records. They are many and seldom read, so there is no cache of them. */
export interface AuditStore {
  read(key: string, signal: AbortSignal): Promise<AuditRecord | undefined>;
  /** Creates it, or replaces it if it still has the resourceVersion given. */
  save(record: AuditRecord, signal: AbortSignal): Promise<void>;
  /** An empty namespace is all of them, one after the other. */
  list(namespace: string, signal: AbortSignal): AsyncIterable<ObjectMeta>;
  /** Conditional on its resourceVersion. */
  delete(record: ObjectMeta, signal: AbortSignal): Promise<void>;
}

export type Root = Policy | PolicySet;

/** What the hub writes on a user's own object. Every write is conditional on its resourceVersion. */
export interface RootStore {
  saveStatus(root: Root, signal: AbortSignal): Promise<void>;
  /** Null takes an annotation away. `finalizers` is the whole list. */
  amend(
    root: Root,
    change: { annotations?: Record<string, string | null>; finalizers?: string[] },
    signal: AbortSignal,
  ): Promise<void>;
}

/** A step of a rollout, once it is stored. */
export interface Step {
  event: RolloutEvent;
  rollout: Rollout;
  record: KubeObject;
  /** When the report, sign of life, timer or order came that led to it. 0 if unknown. */
  calledAtMs: number;
}

export interface EventSink {
  /** Never throws, and is not waited for. */
  announce(step: Step): void;
}

/** What a check measures. It fills the placeholders, and is the body of a POST. */
export interface CheckSubject {
  namespace: string;
  /** The Policy, or the PolicySet. */
  policy: string;
  rollout: string;
  rolloutUID: string;
  wave: string;
  group: string;
  /** Those of the wave that have been released. */
  clusters: readonly string[];
}

export interface CheckProber {
  /** Rejects only for a fault of the hub's own, which is no verdict. */
  probe(
    check: RolloutCheck,
    subject: CheckSubject,
    signal: AbortSignal,
  ): Promise<{ passed: boolean; message: string }>;
}

export interface QueueHandler {
  /** One pass over a key. A throw is retried. */
  reconcile(key: string, signal: AbortSignal): Promise<{ wakeAtMs?: number } | void>;
  /** What a sweep enqueues. */
  keys(): Iterable<string>;
  concurrency?: number;
}

/** A key never runs twice at once, and only its earliest wake-up is kept. */
export interface Queue {
  register(kind: string, handler: QueueHandler): void;
  enqueue(kind: string, key: string): void;
  enqueueAt(kind: string, key: string, timeMs: number): void;
  /** Where hubs share the queue, has any of them run the key after the delay. Gives the function that cancels this. */
  backUp?(kind: string, key: string, delayMs: number): (() => void) | undefined;
}

/** Whether the hub can see its store. What it could not see must not be held against a cluster. */
export interface Contact {
  readonly connected: boolean;
  readonly lastOutageEndedAtMs: number | undefined;
}
