import type { ReplicaIndex } from '#engine';
import { MapView, type ReplicaState } from '#targeting';

/** Of one replica in both stores, the one that counts. */
export type Choose = (
  object: ReplicaState | undefined,
  row: ReplicaState | undefined,
) => ReplicaState | undefined;

/** One policy's replicas in both stores: those whose removal is stated, or the others. It copies neither store. */
export class MergedReplicas extends MapView<ReplicaState> {
  constructor(
    private readonly stores: { kube: ReplicaIndex; rows: ReplicaIndex; choose: Choose },
    private readonly policy: string,
    private readonly part: 'of' | 'removing',
  ) {
    super();
  }

  /** It goes through the API server's replicas, which are the few. */
  get size(): number {
    const rows = this.stores.rows[this.part](this.policy);
    let size = rows.size;
    for (const cluster of this.#onApiServer()) size += Number(this.has(cluster)) - Number(rows.has(cluster));
    return size;
  }

  get(cluster: string): ReplicaState | undefined {
    const { kube, rows, choose } = this.stores;
    const chosen = choose(kube.held(this.policy, cluster), rows.held(this.policy, cluster));
    return Boolean(chosen?.removal) === (this.part === 'removing') ? chosen : undefined;
  }

  *entries(): MapIterator<[string, ReplicaState]> {
    for (const cluster of this.#onApiServer()) {
      const replica = this.get(cluster);
      if (replica) yield [cluster, replica];
    }
    for (const entry of this.stores.rows[this.part](this.policy))
      if (!this.stores.kube.held(this.policy, entry[0])) yield entry;
  }

  *#onApiServer(): Iterable<string> {
    yield* this.stores.kube.of(this.policy).keys();
    yield* this.stores.kube.removing(this.policy).keys();
  }
}
