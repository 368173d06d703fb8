import { Injectable } from '@nestjs/common';
import { CLUSTER_LEASE_NAME, KINDS, type Lease, type ManagedCluster } from '#api';
import { KubeClient } from '#kube';
import { Heartbeats } from '../cache/heartbeats.js';
import { HubCache } from '../cache/hub-cache.js';
import { HubContact } from '../cache/hub-contact.js';
import { availability } from './conditions.js';
import { judgeLease, type LeaseJudgement, type Sightings } from './lease-timing.js';

type Memory = Pick<Sightings, 'availabilitySinceMs' | 'firstRead' | 'secondRead'>;

/** Gathers what `judgeLease` needs. It stores nothing, so a restart only gives every cluster more time. */
@Injectable()
export class LeaseMonitor {
  readonly #memories = new Map<string, Memory>();
  #startedAtMs = Date.now();

  constructor(
    private readonly client: KubeClient,
    private readonly heartbeats: Heartbeats,
    private readonly contact: HubContact,
    cache: HubCache,
  ) {
    void cache.synced.then(() => (this.#startedAtMs = Date.now()));
    cache.clusters.onChange((next, previous) => {
      if (!next) this.#memories.delete(previous?.metadata.name ?? '');
      else if (!previous || availability(next) !== availability(previous)) {
        this.#memories.set(next.metadata.name, { availabilitySinceMs: Date.now() });
      }
    });
  }

  judge(cluster: ManagedCluster, nowMs: number): LeaseJudgement {
    const { name } = cluster.metadata;
    const seen = {
      availabilitySinceMs: nowMs,
      ...this.#memories.get(name),
      hasLease: this.heartbeats.has(name),
      renewedAtMs: this.heartbeats.renewedAtMs(name),
      watchingSinceMs: Math.max(this.#startedAtMs, this.contact.lastOutageEndedAtMs ?? 0),
    };
    return judgeLease(cluster, seen, nowMs);
  }

  async readIfDue(cluster: ManagedCluster, signal: AbortSignal): Promise<void> {
    const { name } = cluster.metadata;
    const memory = this.#memories.get(name);
    const { readAtMs, isSuspect } = this.judge(cluster, Date.now());
    if (!memory || readAtMs > Date.now()) return;

    const lease = await this.client.get<Lease>(
      KINDS.Lease,
      { namespace: name, name: CLUSTER_LEASE_NAME },
      { signal },
    );
    const read = { atMs: Date.now(), renewTime: lease?.spec?.renewTime };
    Object.assign(memory, isSuspect ? { secondRead: read } : { firstRead: read, secondRead: undefined });
  }
}
