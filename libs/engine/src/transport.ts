import type { Policy } from '#api';
import type { ReplicaState } from '#targeting';
import type { Presence } from './presence.js';

/** `write` is a change of this hub's own. One found in a `list` happened at an unknown time. */
export type ChangeSource = 'list' | 'watch' | 'write';

/** `next` is undefined for a deletion and `previous` for an addition. One made again is both, in turn. */
export type ChangeListener<T> = (next: T | undefined, previous: T | undefined, source: ChangeSource) => void;

/** The one way between the hub and its agents: assignments go out, and reports and signs of life come in. */
export interface ReplicaTransport {
  /** Every change up to this version has been seen. */
  readonly watchedVersion: number;
  /** For a store that `watchedVersion` does not count. Resolves once all that it held at the call has been seen. */
  catchUp?(): Promise<void>;
  /** By cluster, for a root named `namespace/name`. It may lag, but shows this hub's own writes at once. */
  of(policy: string): ReadonlyMap<string, ReplicaState>;
  /** The same for replicas whose removal is stated, which `of` leaves out. */
  removing(policy: string): ReadonlyMap<string, ReplicaState>;
  /** The roots that have a replica anywhere, or on one cluster. */
  policies(cluster?: string): string[];
  onChange(listener: ChangeListener<ReplicaState>): void;

  /** Whether this cluster's writes share a request with others that are begun at the same time. */
  batches?(cluster: string): boolean;
  /** Creates the replica, or replaces it if it still has the resourceVersion given. Its report stays. */
  write(replica: Policy, signal: AbortSignal): Promise<void>;
  /** Changes only these annotations, and only if it is still at this version. Null takes one away. */
  amend(
    replica: ReplicaState,
    annotations: Record<string, string | null>,
    signal: AbortSignal,
  ): Promise<void>;
  /** Only if it is still at this version. One that is already gone is no failure. */
  delete(replica: ReplicaState, signal: AbortSignal): Promise<void>;

  /** The whole replica, live, with the details of its report. */
  read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined>;
  /** The same for many, a page at a time. */
  readAll(selection: ReplicaSelection, signal?: AbortSignal): AsyncIterable<{ items: Policy[] }>;
  /** Brings one replica up to date in `of`, which may not yet show what another hub wrote. */
  refresh(policy: string, cluster: string, signal: AbortSignal): Promise<void>;
  /** Whether the store still has it at this version. `of` is left to the watch, which skips no report. */
  isCurrent(replica: ReplicaState, signal: AbortSignal): Promise<boolean>;

  /** Undefined if the cluster's agent has never shown itself. */
  presence(cluster: string): Presence | undefined;
  /** Runs at each sign of life. */
  onPresence(listener: (cluster: string) => void): void;
}

/** What it leaves out is not restricted. */
export interface ReplicaSelection {
  cluster?: string;
  /** Roots, as `namespace/name`. */
  policies?: readonly string[];
}

const NONE: ReadonlyMap<string, ReplicaState> = new Map();

/** One policy's replicas, by cluster. Two reads of one replica need not give the same object. */
export interface ReplicaShelf extends ReadonlyMap<string, ReplicaState> {
  set(cluster: string, replica: ReplicaState): this;
  delete(cluster: string): void;
}

/** Whether two reads found the replica in the same state, or both found none. */
export function isSameVersion(a: ReplicaState | undefined, b: ReplicaState | undefined): boolean {
  return a?.uid === b?.uid && a?.version === b?.version;
}

/** The part of a transport that answers from memory. A transport tells it of every change. */
export class ReplicaIndex implements Pick<ReplicaTransport, 'of' | 'removing' | 'policies' | 'onChange'> {
  readonly #assigned = new Map<string, ReplicaShelf>();
  readonly #removing = new Map<string, ReplicaShelf>();
  readonly #listeners: ChangeListener<ReplicaState>[] = [];

  constructor(private readonly makeShelf: () => ReplicaShelf = () => new Map()) {}

  of(policy: string): ReadonlyMap<string, ReplicaState> {
    return this.#assigned.get(policy) ?? NONE;
  }

  removing(policy: string): ReadonlyMap<string, ReplicaState> {
    return this.#removing.get(policy) ?? NONE;
  }

  /** Whether its removal is stated or not. */
  held(policy: string, cluster: string): ReplicaState | undefined {
    return this.of(policy).get(cluster) ?? this.removing(policy).get(cluster);
  }

  policies(cluster?: string): string[] {
    const all = [...this.#assigned, ...this.#removing];
    return [...new Set(all.flatMap(([policy, held]) => (!cluster || held.has(cluster) ? policy : [])))];
  }

  onChange(listener: ChangeListener<ReplicaState>): void {
    this.#listeners.push(listener);
  }

  protected changed(
    next: ReplicaState | undefined,
    previous: ReplicaState | undefined,
    source: ChangeSource,
  ): void {
    if (!next && !previous) return;
    const from = previous && this.#indexFor(previous);
    const to = next && this.#indexFor(next);
    if (previous && from !== to) {
      const held = from?.get(previous.policy);
      held?.delete(previous.cluster);
      if (held?.size === 0) from?.delete(previous.policy);
    }
    if (next) to?.set(next.policy, (to.get(next.policy) ?? this.makeShelf()).set(next.cluster, next));
    for (const listener of this.#listeners) listener(next, previous, source);
  }

  #indexFor({ removal }: ReplicaState): Map<string, ReplicaShelf> {
    return removal ? this.#removing : this.#assigned;
  }
}
