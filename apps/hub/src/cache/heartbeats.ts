import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { CLUSTER_LEASE_NAME, KINDS, type Lease } from '#api';
import { readPresence, type Presence } from '#engine';
import type { Informer } from '#kube';
import { HubCache } from './hub-cache.js';

/** For this long after an outage, the watch is taken to be delivering what happened during it. */
const BACKLOG_MS = 1000;
/** A process that misses its pulse for this long was frozen, and its sockets hold a backlog too. */
const FROZEN_MS = 2000;
const PULSE_MS = 500;

/** When the hub last saw each cluster's agent renew its Lease, by the hub's clock. */
@Injectable()
export class Heartbeats implements OnModuleDestroy {
  readonly #leases: Informer<Lease, Presence>;
  readonly #pulse = setInterval(() => this.#takePulse(), PULSE_MS).unref();
  #pulseAtMs = Date.now();
  #thawedAtMs = 0;

  constructor(cache: HubCache) {
    this.#leases = cache.add<Lease, Presence>(KINDS.Lease, {
      fieldSelector: `metadata.name=${CLUSTER_LEASE_NAME}`,
      transform: (lease, previous, { listed }) =>
        readPresence(lease, previous, listed || this.#isCatchingUp() ? undefined : Date.now()),
    });
  }

  /**
   * It has no `renewedAtMs` until the hub has seen a renewal, or the Lease's creation, as it happened. One that it
   * finds in a list, or after an outage or a freeze, may be old, and so cannot show that the cluster outlived a soak.
   */
  of(cluster: string): Presence | undefined {
    return this.#leases.get({ namespace: cluster, name: CLUSTER_LEASE_NAME });
  }

  /** Runs when a Lease comes or goes, or is seen to be renewed or contested, except as the cache first fills. */
  onChange(listener: (cluster: string) => void): void {
    void this.#leases.synced.then(() =>
      this.#leases.onChange((next, previous) => {
        const heartbeat = next ?? previous;
        const changed =
          !next ||
          !previous ||
          next.renewedAtMs !== previous.renewedAtMs ||
          next.provenAtMs !== previous.provenAtMs ||
          next.contestedAtMs !== previous.contestedAtMs;
        if (heartbeat && changed) listener(heartbeat.cluster);
      }),
    );
  }

  onModuleDestroy(): void {
    clearInterval(this.#pulse);
  }

  #isCatchingUp(): boolean {
    // After a freeze, the backlog may be read before the timer runs.
    this.#takePulse();
    return Date.now() - Math.max(this.#leases.health.lastOutageEndedAtMs ?? 0, this.#thawedAtMs) < BACKLOG_MS;
  }

  #takePulse(): void {
    const nowMs = Date.now();
    if (nowMs - this.#pulseAtMs > FROZEN_MS) this.#thawedAtMs = nowMs;
    this.#pulseAtMs = nowMs;
  }
}
