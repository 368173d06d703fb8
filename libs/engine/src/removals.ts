import { remediates, type Policy } from '#api';
import { can, type Cause } from '#protocol';
import { amendedAnnotations, type Amendment, type ReplicaState } from '#targeting';
import type { DesiredState } from './desired-state.js';
import { splitKey } from './keys.js';
import type { RolloutMemory } from './memory.js';
import type { Ports } from './ports.js';
import { droppedBy, type Reservations } from './reservations.js';
import { StoreError } from './store-error.js';
import { SLICE_MS, type ClusterWrite, type WriteSlices } from './write-slices.js';

interface Grounds {
  cause: Cause;
  /** As it is, or as it last was. Undefined if this hub never saw that. */
  root: Policy | undefined;
  /** A staged removal has released an emptied copy, which a cluster that was away may never have seen. */
  emptied?: boolean;
}

/**
 * A removal is stated on the replica with its terms, the agent acknowledges it, and only then does the replica go.
 * An agent that knows no such thing, and a cluster that is gone, can be told only by deleting the replica.
 */
export class Removals {
  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly reservations: Reservations,
    private readonly slices: WriteSlices,
  ) {}

  begin(replica: ReplicaState, grounds: Grounds, signal: AbortSignal): ClusterWrite {
    const run = async (): Promise<void> => {
      await this.confirmDeparture(replica.cluster, grounds.cause, signal);
      if (!this.#understands(replica)) return this.ports.transport.delete(replica, signal);
      const removal = { prune: this.#prunes(replica, grounds), done: false };
      const reserved = await this.reservations.of(replica, droppedBy({ ...replica, removal }));
      await this.#amend(replica, { cause: grounds.cause, removal, reserved }, signal);
    };
    return { cluster: replica.cluster, run };
  }

  /** A decision can drop a cluster that was made again before the cache shows that it was, and so holds its removal. */
  async confirmDeparture(cluster: string, cause: Cause | undefined, signal: AbortSignal): Promise<void> {
    if (cause !== 'Left') return;
    const { desired } = this.ports;
    const known = desired.cached.ManagedCluster.get(cluster)?.metadata.uid;
    const live = await desired.readLive('ManagedCluster', cluster, signal);
    if (live && live.uid !== known) throw new StoreError('Conflict', 'the ManagedCluster was made again');
  }

  /**
   * Makes the writes that a policy's replicas need apart from any plan: it deletes those whose removal is over, and
   * reserves objects. None has a cluster prune more than it was already told to.
   *
   * @returns When to go on.
   */
  async keepUp(
    policy: string,
    { upkeepFailures: failures }: RolloutMemory,
    signal: AbortSignal,
  ): Promise<number> {
    const { clock } = this.ports;
    const writes = await this.#upkeep(policy, signal);
    failures.keepOnly(new Set(writes.map(({ cluster }) => cluster)));
    if (writes.length === 0) return Infinity;
    const untilMs = clock.now() + SLICE_MS;
    const batch = { namespace: splitKey(policy).namespace, writes };
    await this.slices.run(batch, failures, () => clock.now() < untilMs, signal);
    return clock.now() < untilMs ? failures.retryAtMs : clock.now();
  }

  async #upkeep(policy: string, signal: AbortSignal): Promise<ClusterWrite[]> {
    const { transport, desired } = this.ports;
    const writes: ClusterWrite[] = [];
    const dropping: ReplicaState[] = [];
    for (const replica of transport.removing(policy).values()) {
      if (this.#isOver(replica))
        writes.push({ cluster: replica.cluster, run: () => transport.delete(replica, signal) });
      else dropping.push(replica);
    }
    // Amending vouches for a replica, so one that may have been restored before its root is left alone.
    for (const replica of desired.cached.Policy.get(policy) ? transport.of(policy).values() : []) {
      if (replica.release?.dropped && !replica.edited) dropping.push(replica);
    }
    this.reservations.track(policy, dropping);
    for (const replica of dropping) {
      const before = new Set(replica.release?.reserved);
      const keys = await this.reservations.of(replica, droppedBy(replica));
      if (keys.every((key) => before.has(key))) continue;
      const reserved = [...new Set([...before, ...keys])].sort();
      writes.push({ cluster: replica.cluster, run: () => this.#amend(replica, { reserved }, signal) });
    }
    return writes;
  }

  /** An agent that was put back to an older release answers a removal as it would a release. */
  #isOver(replica: ReplicaState): boolean {
    const misunderstood = replica.compliant !== undefined && !can(replica.agent, 'removal');
    return replica.removal?.done === true || misunderstood || !this.#understands(replica);
  }

  #understands({ cluster, agent }: ReplicaState): boolean {
    const { desired, transport } = this.ports;
    const exists = desired.cached.ManagedCluster.get(cluster) !== undefined;
    return exists && (can(agent, 'removal') || can(transport.presence(cluster)?.agent, 'removal'));
  }

  /** By what the cluster was last given. A switch to inform that has yet to reach it counts too. */
  #prunes(replica: ReplicaState, { root, emptied }: Grounds): boolean {
    const { policy, edited, enforces, waiting, release, prunes, prunable } = replica;
    if (edited || !(enforces || waiting || emptied)) return false;
    // It may stand in for a lost replica that pruned, and neither `removal: Staged` nor `maxRemovals` has counted it.
    if (waiting && !prunes && prunable.length > 0) return false;
    if (!root || remediates(root.spec) || release?.overridden) return true;
    const { namespace, name } = splitKey(policy);
    return this.desiredState
      .targeting(namespace)
      .reach(name)
      .routes.some(({ enforce }) => enforce);
  }

  #amend(replica: ReplicaState, amendment: Amendment, signal: AbortSignal): Promise<void> {
    const annotations = amendedAnnotations(replica, amendment, this.ports.clock.now());
    return this.ports.transport.amend(replica, annotations, signal);
  }
}
