import { Inject, Injectable } from '@nestjs/common';
import { CLUSTER_LEASE_NAME, KINDS, type Lease, type ManagedCluster } from '#api';
import type { ReplicaTransport } from '#engine';
import { KubeClient } from '#kube';
import { usesGateway } from '#protocol/gateway';
import { HubCache } from '../cache/hub-cache.js';
import { HubContact } from '../cache/hub-contact.js';
import { TRANSPORT } from '../transport/transport.module.js';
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
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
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
    const presence = this.transport.presence(name);
    const seen = {
      availabilitySinceMs: nowMs,
      ...this.#memories.get(name),
      hasLease: presence !== undefined,
      renewedAtMs: presence?.renewedAtMs,
      watchingSinceMs: Math.max(this.#startedAtMs, this.contact.lastOutageEndedAtMs ?? 0),
    };
    return judgeLease(cluster, seen, nowMs);
  }

  async readIfDue(cluster: ManagedCluster, signal: AbortSignal): Promise<void> {
    const { name } = cluster.metadata;
    const memory = this.#memories.get(name);
    const { readAtMs, isSuspect } = this.judge(cluster, Date.now());
    if (!memory || readAtMs > Date.now()) return;

    const renewTime = await this.#liveRenewal(cluster, signal);
    const read = { atMs: Date.now(), renewTime };
    Object.assign(memory, isSuspect ? { secondRead: read } : { firstRead: read, secondRead: undefined });
  }

  async #liveRenewal(cluster: ManagedCluster, signal: AbortSignal): Promise<string | undefined> {
    const { name } = cluster.metadata;
    if (usesGateway(cluster) && this.transport.catchUp) {
      await this.transport.catchUp();
      return this.transport.presence(name)?.renewTime;
    }
    const ref = { namespace: name, name: CLUSTER_LEASE_NAME };
    return (await this.client.get<Lease>(KINDS.Lease, ref, { signal }))?.spec?.renewTime;
  }
}
