import { enforces, isReplica, stampOf, type Policy } from '#api';
import { keyOf } from '#engine';
import { MemoryAgentLink, type MemoryStore } from '#engine/in-memory';
import { readStrategy } from '#planner';
import { receiptOf } from '#protocol';

export interface Mishaps {
  /** They report the change NonCompliant. */
  failing: ReadonlySet<string>;
  /** They report nothing. */
  offline: ReadonlySet<string>;
}

/** Stands in for every cluster's agent. Each answers a new stamp at once, and renews its lease as its soak ends. */
export class StandInAgents {
  /** By the UID of the PolicyRollout: the clusters that enforced its change. */
  readonly reached = new Map<string | undefined, Set<string>>();
  readonly stop: () => void;
  readonly #answered = new Map<string, string | undefined>();

  constructor(
    private readonly store: MemoryStore,
    private readonly mishaps: Mishaps,
  ) {
    this.stop = store.watch('Policy', (object, gone) => {
      if (!gone && isReplica(object)) this.#take(object as Policy);
    });
  }

  #take(replica: Policy): void {
    const { clock } = this.store;
    const { name, namespace: cluster = '' } = replica.metadata;
    const stamp = stampOf(replica);
    if (this.mishaps.offline.has(cluster) || this.#answered.get(keyOf(replica)) === stamp) return;
    this.#answered.set(keyOf(replica), stamp);
    const { record, cause } = receiptOf(replica.metadata) ?? {};
    const isChange = cause !== 'Rollback';
    const compliant = isChange && this.mishaps.failing.has(cluster) ? 'NonCompliant' : 'Compliant';
    const link = new MemoryAgentLink(this.store, cluster);
    const { soakMs } = readStrategy(replica.spec.rolloutStrategy);
    clock.after(0, () => link.report(name, { stamp, compliant }));
    if (soakMs > 0) clock.after(soakMs, () => link.renew());
    if (isChange && enforces(replica.spec))
      this.reached.set(record, (this.reached.get(record) ?? new Set<string>()).add(cluster));
  }
}
