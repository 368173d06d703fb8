import { CLUSTER_LEASE_NAME, DEFAULT_LEASE_DURATION_SECONDS, digest, ENCRYPTION_KEY_SECRET } from '#api';
import { isReplica, KINDS, sameJson, type Lease, type ManagedCluster, type Policy, type Secret } from '#api';
import { isConflict, isNotFound, type Informer } from '#kube';
import { leaseAnnotations, readSignOfLife, reportStatus, type Report, type SignOfLife } from '#protocol';
import type { Clock } from '#scheduling';
import type { HubEvent, HubLink, Keys, Offer } from '../hub/link.js';
import { offerOf } from '../hub/replica-offer.js';
import { follow, HUB_CALL, type Server } from './follow.js';
import { Klusterlet } from './klusterlet.js';

/** An evaluation waits for this read. */
const KEY_CALL = { timeoutMs: 2000 } as const;

/** The hub as its API server: assignments are replicas, reports their status, and signs of life a Lease. */
export class ReplicaLink implements HubLink {
  readonly cluster: Informer<ManagedCluster>;
  readonly klusterlet: Klusterlet;
  readonly #replicas: Informer<Policy>;
  readonly #key: Informer<Secret>;
  /** An older CRD drops fields that it does not know. What it made of a report counts as that report. */
  readonly #written = new Map<string, string>();
  /** As we last wrote it. */
  #lease?: Lease;
  #failing = false;

  constructor(
    private readonly hub: Server,
    private readonly namespace: string,
    private readonly clock: Clock,
  ) {
    this.cluster = follow(hub, KINDS.ManagedCluster, { fieldSelector: `metadata.name=${namespace}` });
    this.klusterlet = new Klusterlet(clock);
    this.#replicas = follow(hub, KINDS.Policy, { namespace });
    // The agent may read no other Secret on the hub, and RBAC allows a watch by name only through this selector.
    this.#key = follow(hub, KINDS.Secret, {
      namespace,
      fieldSelector: `metadata.name=${ENCRYPTION_KEY_SECRET}`,
    });
  }

  get synced(): boolean {
    return this.#replicas.hasSynced;
  }

  get connected(): boolean {
    return this.#replicas.health.connected;
  }

  get leaseDurationMs(): number {
    const seconds = this.cluster.get(this.namespace)?.spec?.leaseDurationSeconds;
    return (seconds || DEFAULT_LEASE_DURATION_SECONDS) * 1000;
  }

  start(listener: (event: HubEvent) => void): void {
    this.#replicas.onChange((next, previous) => {
      const policy = (next ?? previous)?.metadata.name ?? '';
      if (!next) this.#written.delete(policy);
      listener({ type: 'offer', policy });
    });
    void this.#replicas.synced.then(() => listener({ type: 'connected' }));
    this.#replicas.onHealthChange(({ connected }) => {
      if (connected && this.synced) listener({ type: 'connected' });
    });
    this.cluster.onChange((next, previous, source) => {
      // One that was made again has yet to hear from its agent.
      if (next && !previous && source === 'watch') listener({ type: 'connected' });
      else if (next?.metadata.generation !== previous?.metadata.generation)
        listener({ type: 'leaseDuration' });
    });
    this.#key.onChange((next) => {
      if (next?.data) listener({ type: 'keys', keys: next.data });
    });
    for (const cache of [this.cluster, this.#replicas, this.#key]) cache.start();
  }

  offered(name: string): Offer | undefined {
    return offerOf(this.#replicas.get({ namespace: this.namespace, name }));
  }

  offers(): Offer[] {
    return this.#replicas.list().flatMap((replica) => offerOf(replica) ?? []);
  }

  async confirm(name: string): Promise<Offer | undefined> {
    return offerOf(
      await this.hub.client.get<Policy>(KINDS.Policy, { namespace: this.namespace, name }, HUB_CALL),
    );
  }

  async report(name: string, report: Report): Promise<void> {
    const replica = this.#replicas.get({ namespace: this.namespace, name });
    const status = reportStatus(report);
    if (!replica || !isReplica(replica) || sameJson(replica.status, status)) return;
    if (this.#written.get(name) === digest([status, replica.status])) return;
    try {
      const patch = [{ op: 'add', path: '/status', value: status }];
      const stored = await this.hub.client.patchStatus<Policy>(
        KINDS.Policy,
        replica.metadata,
        patch,
        HUB_CALL,
      );
      this.#written.set(name, digest([status, stored.status]));
      this.#replicas.absorb(stored);
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }

  async renew(sign: SignOfLife, holder: string): Promise<SignOfLife> {
    const wasFailing = this.#failing;
    this.#failing = true;
    const wasCached = this.#lease !== undefined;
    const before = await this.#renew(sign, holder).catch((error: unknown) => {
      if (wasCached && (isConflict(error) || isNotFound(error))) return this.#renew(sign, holder);
      throw error;
    });
    this.#failing = false;
    // A watch may have gone silent in the outage, and would not be missed for up to a minute.
    if (wasFailing) for (const cache of [this.#replicas, this.cluster]) cache.reconnect();
    return before;
  }

  async contest(rival: string): Promise<void> {
    const patch = { metadata: { annotations: leaseAnnotations({ rival }) } };
    await this.hub.client.withoutReplies().patch(KINDS.Lease, this.#leaseRef, patch, HUB_CALL);
  }

  async keys(): Promise<Keys | undefined> {
    const ref = { namespace: this.namespace, name: ENCRYPTION_KEY_SECRET };
    return (await this.hub.client.get<Secret>(KINDS.Secret, ref, KEY_CALL))?.data;
  }

  get #leaseRef(): { namespace: string; name: string } {
    return { namespace: this.namespace, name: CLUSTER_LEASE_NAME };
  }

  /** An agent's role lets it patch its Lease, and has no `get`. An empty patch stores nothing. */
  async #readLease(): Promise<Lease | undefined> {
    try {
      return await this.hub.client.patch<Lease>(KINDS.Lease, this.#leaseRef, {}, HUB_CALL);
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** One request while nobody else writes the Lease, since the write is conditional on our last one. */
  async #renew(sign: SignOfLife, holder: string): Promise<SignOfLife> {
    const { client } = this.hub;
    const ref = this.#leaseRef;
    const cached = this.#lease;
    this.#lease = undefined;
    const lease = cached ?? (await this.#readLease());
    if (lease) this.klusterlet.noteLease(lease);
    const before = lease ? readSignOfLife(lease) : {};
    if ((before.instance ?? holder) !== holder) return before;

    // The hub goes by the change, not by the time, so a wrong clock here does no harm.
    const renewTime = new Date(this.clock.now()).toISOString().replace('Z', '000Z');
    const spec = { holderIdentity: CLUSTER_LEASE_NAME, renewTime };
    if (lease) {
      const annotations = leaseAnnotations({ ...sign, rival: before.rival && '' });
      const metadata = { annotations, resourceVersion: lease.metadata.resourceVersion };
      this.#lease = await client.patch<Lease>(KINDS.Lease, ref, { metadata, spec }, HUB_CALL);
    } else {
      const { apiVersion, kind } = KINDS.Lease;
      const labels = { 'open-cluster-management.io/cluster-name': this.namespace };
      const metadata = { ...ref, labels, annotations: leaseAnnotations(sign) };
      this.#lease = await client.create<Lease>(KINDS.Lease, { apiVersion, kind, metadata, spec }, HUB_CALL);
    }
    return before;
  }
}
