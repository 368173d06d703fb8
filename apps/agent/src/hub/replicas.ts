import { enforces, isReplica, isWaiting, KINDS, type ManagedCluster, type Policy } from '#api';
import { isNotServed, type Informer } from '#kube';
import { HUB_CALL, type Context } from '../context.js';
import { versionOf } from '../policies/replica.js';
import { HAND_OVER_MS } from '../pruning/pruner.js';
import { WorkQueue } from '../work-queue.js';
import { reasonToKeep } from './absence.js';

/** How long a starting agent waits for the hub before it enforces its local copies. */
const START_PATIENCE_MS = 3000;
const RECHECK_MS = 5000;

/** A policy on this cluster. */
export interface Delivery {
  name: string;
  /** The spec in force. Absent if only its templates were found. */
  replica?: Policy;
  /** See `ORIGIN_ANNOTATION`. With none, the policy's objects are never pruned for its absence. */
  origin?: string;
  /** `unsettled`: the hub seems to have changed or dropped it, and nothing is written until that is known. */
  state: 'present' | 'unsettled' | 'removed';
  missingSinceMs?: number;
}

export interface HubCaches {
  policies: Informer<Policy>;
  cluster: Informer<ManagedCluster>;
}

/** Decides which spec is in force for each policy. The hub's cache suggests; only live reads are trusted. */
export class Replicas {
  readonly queue: WorkQueue;
  readonly #deliveries = new Map<string, Delivery>();
  #patientUntilMs = Infinity;

  constructor(
    private readonly context: Context,
    private readonly caches: HubCaches,
    private readonly onChange: (name: string) => void,
  ) {
    this.queue = new WorkQueue(context.log, 'cannot check a replica on the hub', (name) => this.#check(name));
    caches.policies.onChange((next, previous) => this.#hear((next ?? previous)?.metadata.name ?? ''));
    caches.cluster.onChange((next, previous) => {
      if (next && !previous) this.#checkAll();
    });
    void caches.policies.synced.then(() => this.#checkAll());
  }

  start(): void {
    this.#patientUntilMs = performance.now() + START_PATIENCE_MS;
    this.queue.start();
  }

  get(name: string): Delivery | undefined {
    return this.#deliveries.get(name);
  }

  list(): Delivery[] {
    return [...this.#deliveries.values()];
  }

  /** What the hub's cache holds, which may not be in force yet. */
  offered(name: string): Policy | undefined {
    const policy = this.caches.policies.get({ namespace: this.context.clusterName, name });
    return policy && isReplica(policy) ? policy : undefined;
  }

  /** Whether this spec is still the one to act on. */
  isCurrent(replica: Policy): boolean {
    const delivery = this.get(replica.metadata.name);
    return (
      delivery?.state === 'present' &&
      !!delivery.replica &&
      versionOf(delivery.replica) === versionOf(replica)
    );
  }

  /** Takes in what was found on the cluster: a local copy, or a template that names its policy. */
  restore(found: Pick<Delivery, 'name' | 'replica' | 'origin'>): void {
    const known = this.get(found.name);
    if (known && (known.replica || !found.replica)) return;
    this.#deliveries.set(found.name, { ...found, state: 'unsettled' });
    this.queue.add(found.name);
  }

  /** Someone deleted the local copy of a policy that the hub does not show. That ends it, pruning nothing. */
  abandon(name: string): void {
    const delivery = this.get(name);
    if (!delivery || delivery.state === 'removed' || this.offered(name)) return;
    this.#set(delivery, { state: 'removed', origin: undefined });
  }

  /** Call it once nothing of the policy is left on the cluster. One that the hub has sent again stays. */
  forget(name: string): void {
    if (this.get(name)?.state === 'removed' || !this.offered(name)) this.#deliveries.delete(name);
  }

  #checkAll(): void {
    for (const name of this.#deliveries.keys()) this.queue.add(name);
  }

  /** Runs as the event arrives, so that an evaluation under way makes no further write. */
  #hear(name: string): void {
    const offered = this.offered(name);
    const delivery = this.get(name);
    if (!offered && (!delivery || delivery.state === 'removed')) return;
    if (!delivery) this.#deliveries.set(name, { name, state: 'unsettled' });
    else if (!offered || !this.isCurrent(offered)) delivery.state = 'unsettled';
    this.queue.add(name);
  }

  async #check(name: string): Promise<number | undefined> {
    const delivery = this.get(name);
    if (!delivery || delivery.state === 'removed') return undefined;
    if (!this.caches.policies.hasSynced) {
      const leftMs = this.#patientUntilMs - performance.now();
      return leftMs > 0 ? leftMs : this.#set(delivery, { state: 'present' });
    }
    const offered = this.offered(name);
    const origin = this.caches.cluster.get(this.context.clusterName)?.metadata.uid ?? delivery.origin;
    if (offered && !needsLiveRead(delivery, offered, origin)) return this.#accept(delivery, offered, origin);
    if (!offered && !delivery.origin) return this.#set(delivery, { state: 'present' });
    try {
      const live = await this.#read(name);
      if (offered !== this.offered(name)) return undefined;
      if (!live) return await this.#miss(delivery, offered);
      this.#accept(delivery, live, origin);
      // No event would tell of the end of a replica that the cache lacks.
      return offered ? undefined : RECHECK_MS;
    } catch (error) {
      // Cut off, the agent goes on as before, but never enforces past a downgrade that it has heard of.
      const latest = this.offered(name);
      const replica = latest && !changesCluster(latest) ? latest : delivery.replica;
      if (this.get(name)?.state !== 'removed')
        this.#set(delivery, { state: 'present', replica, missingSinceMs: undefined });
      throw error;
    }
  }

  async #read(name: string): Promise<Policy | undefined> {
    const { hub, clusterName: namespace } = this.context;
    try {
      const live = await hub.get<Policy>(KINDS.Policy, { namespace, name }, HUB_CALL);
      return live && isReplica(live) ? live : undefined;
    } catch (error) {
      const origin = this.get(name)?.origin;
      if (isNotServed(error) && origin && (await reasonToKeep(this.context, origin))) return undefined;
      throw error;
    }
  }

  /** A replica is gone once a sound hub has lacked it twice, far enough apart for it to have been put back. */
  async #miss(delivery: Delivery, offered: Policy | undefined): Promise<number | undefined> {
    const reason = delivery.origin
      ? await reasonToKeep(this.context, delivery.origin)
      : 'no hub delivered it';
    if (offered !== this.offered(delivery.name) || delivery.state === 'removed') return undefined;
    if (reason) {
      this.context.log.warn({ policy: delivery.name, reason }, 'keeping a policy that the hub no longer has');
      this.#set(delivery, { state: 'present', origin: undefined, missingSinceMs: undefined });
      // While the cache and the live read disagree, either may be the one that is wrong.
      return offered && RECHECK_MS;
    }
    delivery.state = 'unsettled';
    delivery.missingSinceMs ??= performance.now();
    const leftMs = delivery.missingSinceMs + HAND_OVER_MS - performance.now();
    return leftMs > 0 ? leftMs : this.#set(delivery, { state: 'removed', missingSinceMs: undefined });
  }

  #accept(delivery: Delivery, replica: Policy, origin: string | undefined): undefined {
    return this.#set(delivery, { replica, origin, state: 'present', missingSinceMs: undefined });
  }

  #set(delivery: Delivery, change: Partial<Delivery>): undefined {
    Object.assign(delivery, change);
    this.onChange(delivery.name);
  }
}

function changesCluster(replica: Policy): boolean {
  return !isWaiting(replica) && enforces(replica.spec);
}

/**
 * A watch that resumes after an outage replays history, in which a release may since have been taken back.
 * And a stale cache must not make a policy of the old hub pass for one of a hub that was rebuilt.
 */
function needsLiveRead({ replica, origin }: Delivery, offered: Policy, offeredOrigin?: string): boolean {
  if (replica && origin !== offeredOrigin) return true;
  if (replica && versionOf(replica) === versionOf(offered)) return false;
  const isOlder =
    replica?.metadata.uid === offered.metadata.uid &&
    Number(offered.metadata.resourceVersion) < Number(replica?.metadata.resourceVersion);
  return isOlder || changesCluster(offered);
}
