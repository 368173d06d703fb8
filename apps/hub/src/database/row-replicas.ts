import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Policy } from '#api';
import { rowKey, type Change, type Found, type Head, type ReplicaKey, type Replicas } from '#database';
import { DatabaseError } from '#database';
import { ReplicaIndex, type ChangeSource } from '#engine';
import { readReplica, type ReplicaState } from '#targeting';
import { Shelves } from './shelves.js';

const ROWS_AT_ONCE = 1000;

/** A hub's cache of the replicas in the database. It merges lists, the log and the hub's own writes. */
export class RowReplicas extends ReplicaIndex {
  /** Every change up to here is in the cache. */
  #cursor = 0;
  /** The positions of this hub's deletions that the log has yet to bring, by row. */
  readonly #deleted = new Map<string, number>();

  /** The rows that this hub has written since a list began, which that list may lack. */
  #writtenDuringList?: Set<string>;

  readonly #shelves: Shelves;

  constructor(private readonly rows: Replicas) {
    const shelves = new Shelves();
    super(() => shelves.make());
    this.#shelves = shelves;
  }

  get cursor(): number {
    return this.#cursor;
  }

  /** Takes in the reply to a write of this hub's own. */
  absorb(replica: Policy): void {
    const { namespace: cluster = '', name: policy } = replica.metadata;
    this.#writtenDuringList?.add(rowKey({ cluster, policy }));
    if (versionOf(replica) > this.#cursor) this.#take(replica, 'write', false);
  }

  forget(replica: ReplicaState, position: number): void {
    const held = this.held(replica.policy, replica.cluster);
    if (position > this.#cursor) this.#deleted.set(rowKey(keyOf(replica)), position);
    if (held && held.version < position) this.changed(undefined, held, 'write');
  }

  /**
   * Whatever the database holds is the truth, also where it has gone back. Only the rows whose versions differ from
   * the cache's are read, so a restart of the database costs little.
   */
  async relist(): Promise<void> {
    const written = (this.#writtenDuringList = new Set<string>());
    const drop = (key: ReplicaKey): void => {
      if (!written.has(rowKey(key))) this.changed(undefined, this.#heldAt(key), 'list');
    };
    const dropAllBut = (cluster: string, versions: Record<string, number>): void => {
      const keys = this.policies(cluster).map((policy) => keyOf({ policy, cluster }));
      for (const key of keys) if (!Object.hasOwn(versions, key.policy)) drop(key);
    };
    const unlisted = new Set(this.#shelves.clusters);
    this.#deleted.clear();
    for await (const manifests of this.rows.manifests()) {
      const differing: ReplicaKey[] = [];
      for (const { cluster, versions } of manifests) {
        if (unlisted.delete(cluster)) dropAllBut(cluster, versions);
        for (const [policy, version] of Object.entries(versions))
          if (this.#heldAt({ cluster, policy })?.version !== version) differing.push({ cluster, policy });
      }
      await this.#readEach(differing, (key, { replica }) => {
        const held = this.#heldAt(key);
        if (!replica) drop(key);
        else if (held?.version !== versionOf(replica)) this.#replace(replica, held, 'list', true);
      });
    }
    for (const cluster of unlisted) dropAllBut(cluster, {});
    this.#writtenDuringList = undefined;
  }

  async follow(changes: readonly Change[], cursor: number, { epoch }: Head): Promise<void> {
    await this.#readEach(this.#newsIn(changes), (key, { head, replica }) => {
      if (head.epoch !== epoch) throw new DatabaseError('the database was opened again');
      // A row that has changed twice may have held a worse report in between.
      if (replica) return this.#take(replica, 'watch', versionOf(replica) > key.first);
      const held = this.#heldAt(key);
      if (held && held.version <= head.position) this.changed(undefined, held, 'watch');
    });
    this.#cursor = cursor;
    for (const [key, position] of this.#deleted) if (position <= cursor) this.#deleted.delete(key);
  }

  /** The server reads the next rows while these are taken in. */
  async #readEach<Key extends ReplicaKey>(
    keys: readonly Key[],
    take: (key: Key, found: Found) => void,
  ): Promise<void> {
    let reading: Promise<Found[]> | undefined;
    const read = (from: number): Promise<Found[]> =>
      this.rows.readSummaries(keys.slice(from, from + ROWS_AT_ONCE));
    for (let from = 0; from < keys.length; from += ROWS_AT_ONCE) {
      const found = await (reading ?? read(from));
      if (from + ROWS_AT_ONCE < keys.length) {
        reading = read(from + ROWS_AT_ONCE);
        reading.catch(() => undefined);
        await nextTurn();
      }
      found.forEach((each, index) => take(keys[from + index] as Key, each));
    }
  }

  /** The rows that have changed since they were cached, each with the position of its first such change. */
  #newsIn(changes: readonly Change[]): (ReplicaKey & { first: number })[] {
    const news = new Map<string, ReplicaKey & { first: number }>();
    for (const { position, clusters, policies } of changes) {
      clusters.forEach((cluster, index) => {
        const policy = policies[index];
        if (!policy || position <= (this.#heldAt({ cluster, policy })?.version ?? 0)) return;
        const key = rowKey({ cluster, policy });
        if (!news.has(key)) news.set(key, { cluster, policy, first: position });
      });
    }
    return [...news.values()];
  }

  #take(replica: Policy, source: ChangeSource, missedChanges: boolean): void {
    const { namespace: cluster = '', name: policy } = replica.metadata;
    const held = this.#heldAt({ cluster, policy });
    const known = Math.max(held?.version ?? 0, this.#deleted.get(rowKey({ cluster, policy })) ?? 0);
    if (versionOf(replica) > known) this.#replace(replica, held, source, missedChanges);
  }

  #replace(
    replica: Policy,
    held: ReplicaState | undefined,
    source: ChangeSource,
    missedChanges: boolean,
  ): void {
    const previous = held?.uid === replica.metadata.uid ? held : undefined;
    if (held && !previous) this.changed(undefined, held, source);
    this.changed(readReplica(replica, previous, Date.now(), missedChanges), previous, source);
  }

  #heldAt({ cluster, policy }: ReplicaKey): ReplicaState | undefined {
    return this.held(policy.replace('.', '/'), cluster);
  }
}

export function keyOf({ policy, cluster }: Pick<ReplicaState, 'policy' | 'cluster'>): ReplicaKey {
  return { cluster, policy: policy.replace('/', '.') };
}

function versionOf({ metadata }: Policy): number {
  return Number(metadata.resourceVersion);
}
