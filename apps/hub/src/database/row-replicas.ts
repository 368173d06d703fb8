import type { Policy } from '#api';
import { rowKey, type Change, type Head, type ReplicaKey, type Replicas } from '#database';
import { DatabaseError } from '#database';
import { ReplicaIndex, type ChangeSource } from '#engine';
import { readReplica, type ReplicaState } from '#targeting';
import { Shelves } from './shelves.js';

const ROWS_AT_ONCE = 2000;

/** A hub's cache of the replicas in the database. It merges lists, the log and the hub's own writes. */
export class RowReplicas extends ReplicaIndex {
  /** Every change up to here is in the cache. */
  #cursor = 0;
  /** The positions of this hub's deletions that the log has yet to bring, by row. */
  readonly #deleted = new Map<string, number>();

  /** The rows that this hub has written since a list began, which that list may lack. */
  #writtenDuringList?: Set<string>;

  constructor(
    private readonly rows: Replicas,
    private readonly shelves = new Shelves(),
  ) {
    super(() => shelves.make());
  }

  get cursor(): number {
    return this.#cursor;
  }

  /** Takes in the reply to a write of this hub's own. */
  absorb(replica: Policy): void {
    this.#writtenDuringList?.add(`${replica.metadata.namespace}/${replica.metadata.name}`);
    if (versionOf(replica) > this.#cursor) this.#take(replica, 'write', false);
  }

  forget(replica: ReplicaState, position: number): void {
    const held = this.held(replica.policy, replica.cluster);
    if (position > this.#cursor) this.#deleted.set(rowKey(keyOf(replica)), position);
    if (held && held.version < position) this.changed(undefined, held, 'write');
  }

  /**
   * Whatever the database holds is the truth, also where it has gone back. The list is in the order of clusters, so
   * what one lacks is known as the next begins, and nothing need be remembered for each row.
   */
  async relist(): Promise<void> {
    const written = (this.#writtenDuringList = new Set<string>());
    const unlisted = new Set(this.shelves.clusters);
    const listed = new Map<string, Set<string>>();
    const dropMissing = (cluster: string): void => {
      for (const policy of unlisted.delete(cluster) ? this.policies(cluster) : []) {
        const key = keyOf({ policy, cluster });
        if (listed.get(cluster)?.has(key.policy) || written.has(rowKey(key))) continue;
        this.changed(undefined, this.held(policy, cluster), 'list');
      }
      listed.delete(cluster);
    };
    this.#deleted.clear();
    for await (const page of this.rows.list({}, 'summaries')) {
      for (const replica of page) {
        const { namespace: cluster = '', name } = replica.metadata;
        if (!listed.has(cluster)) for (const before of listed.keys()) dropMissing(before);
        listed.set(cluster, (listed.get(cluster) ?? new Set<string>()).add(name));
        const held = this.#heldFor(replica);
        if (held?.version !== versionOf(replica)) this.#replace(replica, held, 'list', true);
      }
    }
    for (const cluster of unlisted) dropMissing(cluster);
    this.#writtenDuringList = undefined;
  }

  async follow(changes: readonly Change[], cursor: number, { epoch }: Head): Promise<void> {
    const news = this.#newsIn(changes);
    for (let from = 0; from < news.length; from += ROWS_AT_ONCE) {
      const some = news.slice(from, from + ROWS_AT_ONCE);
      const found = await this.rows.readSummaries(some);
      some.forEach(({ cluster, policy, first }, index) => {
        const { head, replica } = found[index] as (typeof found)[number];
        if (head.epoch !== epoch) throw new DatabaseError('the database was opened again');
        // A row that has changed twice may have held a worse report in between.
        if (replica) return this.#take(replica, 'watch', versionOf(replica) > first);
        const held = this.held(policy.replace('.', '/'), cluster);
        if (held && held.version <= head.position) this.changed(undefined, held, 'watch');
      });
    }
    this.#cursor = cursor;
    for (const [key, position] of this.#deleted) if (position <= cursor) this.#deleted.delete(key);
  }

  /** The rows that have changed since they were cached, each with the position of its first such change. */
  #newsIn(changes: readonly Change[]): (ReplicaKey & { first: number })[] {
    const news = new Map<string, ReplicaKey & { first: number }>();
    for (const { position, clusters, policies } of changes) {
      clusters.forEach((cluster, index) => {
        const policy = policies[index];
        if (!policy || position <= (this.held(policy.replace('.', '/'), cluster)?.version ?? 0)) return;
        const key = rowKey({ cluster, policy });
        if (!news.has(key)) news.set(key, { cluster, policy, first: position });
      });
    }
    return [...news.values()];
  }

  #take(replica: Policy, source: ChangeSource, missedChanges: boolean): void {
    const { namespace: cluster = '', name: policy } = replica.metadata;
    const held = this.#heldFor(replica);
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

  #heldFor({ metadata: { name, namespace = '' } }: Policy): ReplicaState | undefined {
    return this.held(name.replace('.', '/'), namespace);
  }
}

export function keyOf({ policy, cluster }: Pick<ReplicaState, 'policy' | 'cluster'>): ReplicaKey {
  return { cluster, policy: policy.replace('/', '.') };
}

function versionOf({ metadata }: Policy): number {
  return Number(metadata.resourceVersion);
}
