import { CLUSTER_LEASE_NAME, DEFAULT_LEASE_DURATION_SECONDS, KINDS } from '#api';
import type { Lease, Policy, PolicyStatus } from '#api';
import { isNotFound } from '#kube';
import { HUB_CALL, type Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import type { HubCaches } from './replicas.js';
import { Soaks } from './soaks.js';

/** Renewals that fall due closer together than this are made as one. */
const MIN_GAP_MS = 500;

export function newLease(clusterName: string): Lease {
  const { apiVersion, kind } = KINDS.Lease;
  const labels = { 'open-cluster-management.io/cluster-name': clusterName };
  return {
    apiVersion,
    kind,
    metadata: { name: CLUSTER_LEASE_NAME, namespace: clusterName, labels },
    // The hub goes by the change, not by the time, so a wrong clock here does no harm.
    spec: { holderIdentity: CLUSTER_LEASE_NAME, renewTime: new Date().toISOString().replace('Z', '000Z') },
  };
}

/** Renews the cluster's lease: every period, after each soak, and as soon as the hub is back. */
export class Heartbeat {
  readonly queue: WorkQueue;
  readonly #soaks = new Soaks();
  #renewedAtMs = -Infinity;
  #urgent = true;
  #failing = false;

  constructor(
    private readonly context: Context,
    private readonly caches: HubCaches,
  ) {
    this.queue = new WorkQueue(context.log, 'cannot renew the lease', () => this.#beat());
    this.#wake();
    caches.cluster.onChange((next, previous) => {
      this.#urgent ||= Boolean(next && !previous && this.#renewedAtMs > -Infinity);
      if (next?.metadata.generation !== previous?.metadata.generation) this.#wake();
    });
    caches.policies.onChange((next, previous) => {
      if (previous && !next) this.#soaks.forget(previous.metadata.name);
    });
    caches.policies.onHealthChange(({ connected }) => {
      this.#urgent ||= connected;
      this.#wake();
    });
  }

  noteReport(replica: Policy, report: PolicyStatus): void {
    const before = this.#dueAtMs();
    this.#soaks.note(replica, report, performance.now());
    if (this.#dueAtMs() < before) this.#wake();
  }

  #wake(): void {
    this.queue.add(CLUSTER_LEASE_NAME);
  }

  #dueAtMs(): number {
    const cluster = this.caches.cluster.get(this.context.clusterName);
    const periodMs = (cluster?.spec?.leaseDurationSeconds || DEFAULT_LEASE_DURATION_SECONDS) * 1000;
    const wantedMs = Math.min(this.#renewedAtMs + periodMs, this.#soaks.nextRenewalMs(this.#renewedAtMs));
    return Math.max(this.#urgent ? 0 : wantedMs, this.#renewedAtMs + MIN_GAP_MS);
  }

  async #beat(): Promise<number> {
    const startMs = performance.now();
    if (this.#dueAtMs() <= startMs) {
      const wasFailing = this.#failing;
      this.#failing = true;
      await this.#renew();
      this.#failing = false;
      // A watch may have gone silent in the outage, and would not be missed for up to a minute.
      if (wasFailing) for (const cache of [this.caches.policies, this.caches.cluster]) cache.reconnect();
      this.#renewedAtMs = startMs;
      this.#urgent = false;
    }
    return this.#dueAtMs() - performance.now();
  }

  async #renew(): Promise<void> {
    const { hub, clusterName } = this.context;
    const lease = newLease(clusterName);
    try {
      await hub.withoutReplies().patch(KINDS.Lease, lease.metadata, { spec: lease.spec }, HUB_CALL);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      await hub.create(KINDS.Lease, lease, HUB_CALL);
    }
  }
}
