import type { RolloutRecord } from '#api';
import type { Plan } from '#planner';
import type { StoredMember } from './ports.js';

/** Long enough for a rollout that has ended to have its root show that. */
const AWAITED_MS = 60_000;

export interface WriteFailure {
  sinceMs: number;
  attempts: number;
  retryAtMs: number;
  /** Set when the API server refuses to release the cluster, as opposed to failing for now. */
  refusal?: string;
}

/** By cluster. */
export class WriteFailures extends Map<string, WriteFailure> {
  get retryAtMs(): number {
    return [...this.values()].reduce((first, { retryAtMs }) => Math.min(first, retryAtMs), Infinity);
  }

  isDue(cluster: string, nowMs: number): boolean {
    return this.size === 0 || (this.get(cluster)?.retryAtMs ?? 0) <= nowMs;
  }

  /** Forgets the failures of clusters that need no write any more. */
  keepOnly(clusters: { has(cluster: string): boolean }): void {
    for (const cluster of this.keys()) if (!clusters.has(cluster)) this.delete(cluster);
  }
}

/** What this hub remembers of one rollout between passes. Losing it costs time, and never safety. */
export class RolloutMemory {
  /** A record that changed too little to be stored yet, and the resourceVersion that it follows. */
  unsaved?: { after: string | undefined; record: RolloutRecord };
  savedAtMs = 0;
  /** The record as this hub last wrote it. Any other version may come with replica writes that the cache lacks. */
  savedVersion?: string;
  passedAtMs = 0;
  /** When the latest report, heartbeat or timer called for a pass. */
  calledAtMs = 0;
  clusters = 0;
  /** Clusters in flight. The pass that follows the last one's report is not held back. */
  unreported = new Set<string>();
  /** Clusters whose soak is over, and whose next heartbeat will pass them. */
  silent = new Set<string>();
  /** Something happened that may close the gate, so the writes under way must stop. */
  interrupted = false;
  /** Until then its passes and views go ahead of routine ones. */
  awaitedUntilMs = 0;
  readonly failures = new WriteFailures();
  /** Of the writes that no plan asks for. */
  readonly upkeepFailures = new WriteFailures();
  /** The last good revision's members, and the occasion on which they were last found in the store. */
  good: readonly StoredMember[] = [];
  goodKeptFor?: string;
  /** What each member of each stored revision would prune, and the success after which that was read. */
  prunable?: { occasion: string; marks: Promise<{ member: string; marks: readonly string[] }[]> };
  #rolloutUID?: string;

  markAwaited(nowMs: number): void {
    this.awaitedUntilMs = nowMs + AWAITED_MS;
  }

  learn({ progress, record, writes, removals }: Plan, nowMs: number): void {
    this.clusters = record.summary?.clusters ?? 0;
    this.unreported = new Set();
    this.silent = new Set();
    for (const { cluster, released, status, soakEndsAtMs = Infinity } of progress.waves.flatMap(
      ({ awaited }) => awaited,
    )) {
      if (released && status === 'Progressing') this.unreported.add(cluster.name);
      if (soakEndsAtMs <= nowMs) this.silent.add(cluster.name);
    }
    if (this.#rolloutUID !== record.rolloutUID) this.failures.clear();
    this.#rolloutUID = record.rolloutUID;
    if (this.failures.size > 0)
      this.failures.keepOnly(
        new Set([...writes.map(({ cluster }) => cluster.name), ...removals.map(({ cluster }) => cluster)]),
      );
  }
}

export class Memories {
  readonly #rollouts = new Map<string, RolloutMemory>();
  /** By policy and cluster: when this hub found that the cluster had left. */
  readonly #departures = new Map<string, Map<string, number>>();

  of(key: string): RolloutMemory {
    let memory = this.#rollouts.get(key);
    if (!memory) this.#rollouts.set(key, (memory = new RolloutMemory()));
    return memory;
  }

  all(): Iterable<[string, RolloutMemory]> {
    return this.#rollouts;
  }

  forget(key: string): void {
    this.#rollouts.delete(key);
  }

  /** Starts the grace period if it is not running. */
  leftAtMs(policy: string, cluster: string, nowMs: number): number {
    const left = this.#departures.get(policy) ?? new Map<string, number>();
    const atMs = left.get(cluster) ?? nowMs;
    this.#departures.set(policy, left.set(cluster, atMs));
    return atMs;
  }

  /** Ends grace periods, so that the next departure gets a whole one. With no clusters, all the policy's. */
  forgetDepartures(policy: string, clusters?: Iterable<string>): void {
    const left = this.#departures.get(policy);
    if (!left) return;
    for (const cluster of clusters ?? left.keys()) left.delete(cluster);
    if (left.size === 0) this.#departures.delete(policy);
  }
}
