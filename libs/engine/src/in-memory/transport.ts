import { isReplica, LABELS, type Lease, type Policy } from '#api';
import { plainReplica, SEAL_ANNOTATION } from '#protocol';
import { readReplica, type ReplicaState } from '#targeting';
import { keyOf } from '../keys.js';
import { readPresence, type Presence } from '../presence.js';
import { StoreError } from '../store-error.js';
import { ReplicaIndex, type ReplicaSelection, type ReplicaTransport } from '../transport.js';
import { leaseKey, replicaKey } from './agent-link.js';
import { MemoryCache } from './cache.js';
import type { MemoryConnection } from './connection.js';
import { merged, type MemoryStore } from './store.js';

const kind = 'Replica';

/** Replicas and leases in a `MemoryStore`, in the form that they have on an API server. */
export class MemoryTransport extends ReplicaIndex implements ReplicaTransport {
  readonly #replicas: MemoryCache<Policy, ReplicaState>;
  readonly #leases: MemoryCache<Lease, Presence>;

  constructor(private readonly connection: MemoryConnection) {
    super();
    const { clock } = connection;
    this.#replicas = new MemoryCache<Policy, ReplicaState>(connection, 'Policy', {
      name: kind,
      selects: isReplica,
      transform: (replica, previous, listed) => readReplica(replica, previous, clock.now(), listed),
    });
    this.relist();
    this.#replicas.onChange((next, previous, source) => this.changed(next, previous, source));
    this.#leases = new MemoryCache<Lease, Presence>(connection, 'Lease', {
      transform: (lease, previous, listed) => readPresence(lease, previous, listed ? undefined : clock.now()),
    });
  }

  get watchedVersion(): number {
    return this.#replicas.watchedVersion;
  }

  /** Tells the listeners of every replica, as a cache does when it is first filled. */
  relist(): void {
    for (const replica of this.#replicas.list())
      this.changed(replica, this.held(replica.policy, replica.cluster), 'list');
  }

  async write(replica: Policy, signal: AbortSignal): Promise<void> {
    const key = keyOf(replica);
    const verb = replica.metadata.resourceVersion ? 'update' : 'create';
    const put = (store: MemoryStore): Policy => {
      const taken = verb === 'create' && store.get<Policy>('Policy', key);
      if (taken) this.#reclaim(store, taken);
      return store[verb](replica);
    };
    this.#replicas.absorb(await this.connection.send({ verb, kind, key }, put, signal));
  }

  async amend(
    { policy, cluster, version }: ReplicaState,
    changes: Record<string, string | null>,
    signal: AbortSignal,
  ): Promise<void> {
    const key = replicaKey(policy, cluster);
    const patch = (store: MemoryStore): Policy => {
      const live = store.get<Policy>('Policy', key);
      if (!live) throw new StoreError('Conflict', `Policy ${key} is gone`);
      const metadata = {
        ...live.metadata,
        annotations: merged(live.metadata.annotations, changes),
        resourceVersion: String(version),
      };
      return store.update({ ...live, metadata });
    };
    this.#replicas.absorb(await this.connection.send({ verb: 'update', kind, key }, patch, signal));
  }

  async delete({ policy, cluster, uid, version }: ReplicaState, signal: AbortSignal): Promise<void> {
    const key = replicaKey(policy, cluster);
    const drop = (store: MemoryStore): number => {
      store.delete('Policy', key, { uid, resourceVersion: String(version) });
      return store.version;
    };
    this.#replicas.forget(key, await this.connection.send({ verb: 'delete', kind, key }, drop, signal));
  }

  async read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined> {
    const key = replicaKey(policy, cluster);
    const live = await this.connection.send(
      { verb: 'get', kind, key },
      (store) => store.get<Policy>('Policy', key),
      signal,
    );
    return live && isReplica(live) ? plainReplica(live) : undefined;
  }

  async *readAll(
    { cluster, policies }: ReplicaSelection,
    signal?: AbortSignal,
  ): AsyncIterable<{ items: Policy[] }> {
    const request = { verb: 'list', kind, key: cluster ?? '' } as const;
    const all = await this.connection.send(request, (store) => store.list<Policy>('Policy', cluster), signal);
    const isWanted = ({ metadata }: Policy): boolean =>
      policies?.includes(metadata.name.replace('.', '/')) ?? true;
    yield { items: all.filter(isReplica).filter(isWanted).map(plainReplica) };
  }

  async refresh(policy: string, cluster: string, signal: AbortSignal): Promise<void> {
    const live = await this.read(policy, cluster, signal);
    if (live) this.#replicas.absorb(live);
  }

  async isCurrent({ policy, cluster, version }: ReplicaState, signal: AbortSignal): Promise<boolean> {
    return Number((await this.read(policy, cluster, signal))?.metadata.resourceVersion) === version;
  }

  presence(cluster: string): Presence | undefined {
    return this.#leases.get(leaseKey(cluster));
  }

  onPresence(listener: (cluster: string) => void): void {
    this.#leases.onChange((next, previous) => listener(((next ?? previous) as Presence).cluster));
  }

  #reclaim(store: MemoryStore, taken: Policy): void {
    const { name, labels, annotations } = taken.metadata;
    if (isReplica(taken)) this.#replicas.absorb(taken);
    else if (!annotations?.[SEAL_ANNOTATION])
      throw new StoreError(
        'Refused',
        `Policy ${keyOf(taken)} exists and is not a replica; rename or delete it`,
      );
    else
      store.update({
        ...taken,
        metadata: { ...taken.metadata, labels: { ...labels, [LABELS.rootPolicy]: name } },
      });
  }
}
