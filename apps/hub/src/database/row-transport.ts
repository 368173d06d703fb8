import type { Policy } from '#api';
import { DatabaseError } from '#database';
import { StoreError, type ReplicaSelection } from '#engine';
import { plainReplica } from '#protocol';
import type { ReplicaState } from '#targeting';
import type { DatabaseCache } from './database-cache.js';
import { keyOf } from './row-replicas.js';

const CONFLICT = 'the replica has changed since it was read';

/** Reads and writes the replicas that are rows, by the rules of a `ReplicaTransport`. */
export class RowTransport {
  constructor(private readonly cache: DatabaseCache) {}

  async write(replica: Policy, signal: AbortSignal): Promise<void> {
    const written = await stored(this.cache.tables.replicas.put(replica, signal));
    if (!written) throw new StoreError('Conflict', CONFLICT);
    this.cache.replicas.absorb(written);
  }

  async amend(
    replica: ReplicaState,
    changes: Record<string, string | null>,
    signal: AbortSignal,
  ): Promise<void> {
    const live = await this.#stored(replica, signal);
    if (live?.metadata.resourceVersion !== String(replica.version))
      throw new StoreError('Conflict', CONFLICT);
    const merged = Object.entries({ ...live.metadata.annotations, ...changes });
    const annotations = Object.fromEntries(
      merged.flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
    );
    await this.write({ ...live, metadata: { ...live.metadata, annotations } }, signal);
  }

  async delete(replica: ReplicaState, signal: AbortSignal): Promise<void> {
    const { replicas } = this.cache.tables;
    const position = await stored(replicas.delete({ ...keyOf(replica), over: replica.version }, signal));
    if (position !== undefined) return this.cache.replicas.forget(replica, position);
    if (await this.read(replica.policy, replica.cluster, signal)) throw new StoreError('Conflict', CONFLICT);
    await stored(this.cache.catchUp());
  }

  async read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined> {
    const live = await this.#stored({ policy, cluster }, signal);
    return live && plainReplica(live);
  }

  async *readAll(selection: ReplicaSelection, signal?: AbortSignal): AsyncIterable<{ items: Policy[] }> {
    let after: string | undefined;
    do {
      signal?.throwIfAborted();
      const page = await this.readPage(selection, after);
      yield page;
      after = page.continue;
    } while (after);
  }

  async readPage(
    { cluster, policies }: ReplicaSelection,
    after?: string,
  ): Promise<{ items: Policy[]; continue?: string }> {
    const names = policies?.map((policy) => keyOf({ policy, cluster: '' }).policy);
    const page = await stored(this.cache.tables.replicas.page({ cluster, policies: names }, after));
    return { ...page, items: page.items.map(plainReplica) };
  }

  async isCurrent({ policy, cluster, version }: ReplicaState, signal: AbortSignal): Promise<boolean> {
    return Number((await this.read(policy, cluster, signal))?.metadata.resourceVersion) === version;
  }

  async #stored(
    replica: Pick<ReplicaState, 'policy' | 'cluster'>,
    signal?: AbortSignal,
  ): Promise<Policy | undefined> {
    return (await stored(this.cache.tables.replicas.read(keyOf(replica), signal))).replica;
  }
}

async function stored<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw error instanceof DatabaseError ? new StoreError('Unavailable', error.message) : error;
  }
}
