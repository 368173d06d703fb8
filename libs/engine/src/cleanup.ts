import { rolloutOwner, type Policy, type PolicyRollout } from '#api';
import { Restraints, type ReplicaState } from '#targeting';
import type { Auditor } from './audit/auditor.js';
import type { DesiredState } from './desired-state.js';
import { areCrdsIntact } from './crds.js';
import type { Freshness } from './freshness.js';
import { keyOf, splitKey } from './keys.js';
import type { LastGood } from './last-good.js';
import type { Memories, RolloutMemory } from './memory.js';
import type { Ports } from './ports.js';
import { ownerUID } from './records.js';
import type { Removals } from './removals.js';
import { SLICE_MS, type WriteSlices } from './write-slices.js';

/** How soon to look again while a CRD is being deleted or made again. */
const CRD_WAIT_MS = 2000;

/** A root as it was when this hub saw it go, and the UIDs of the replicas that it had then. */
interface Deletion {
  root: Policy;
  replicas: ReadonlySet<string>;
}

/** Removes what a deleted Policy or PolicySet leaves behind. */
export class Cleanup {
  /** By `namespace/name`. */
  readonly #deletions = new Map<string, Deletion>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly freshness: Freshness,
    private readonly lastGood: LastGood,
    private readonly removals: Removals,
    private readonly slices: WriteSlices,
    private readonly memories: Memories,
    private readonly auditor: Auditor,
  ) {}

  /** Call this as a root leaves the cache. */
  noteDeletion(root: Policy): void {
    const replicas = new Set(Array.from(this.ports.transport.of(keyOf(root)).values(), ({ uid }) => uid));
    if (replicas.size > 0) this.#deletions.set(keyOf(root), { root, replicas });
  }

  /** For a key that should have no rollout. Nothing goes before a live read confirms that. Says when to run again. */
  async run(key: string, memory: RolloutMemory, signal: AbortSignal): Promise<number> {
    const { records, transport, rendering } = this.ports;
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    const stored = records.get(key);
    const policy = owner?.kind === 'Policy' ? `${namespace}/${owner.name}` : '';
    if (owner && ((stored && ownerUID(stored)) || transport.of(policy).size > 0)) {
      // Otherwise the cache is behind and an event is on its way, or the namespace has become a cluster's.
      if (!(await this.#isAsCached(owner.kind, `${namespace}/${owner.name}`, signal))) return Infinity;
      const againAtMs = await this.#removeReplicas(policy, memory, signal);
      if (againAtMs !== undefined) return againAtMs;
      if (stored && ownerUID(stored)) await this.deleteRecord(stored, signal);
    }
    if (owner?.kind === 'Policy') rendering.forget(namespace, owner.name);
    if (transport.removing(policy).size === 0) this.#forget(key);
    return Infinity;
  }

  /** Of several hubs, only one runs a rollout's last pass. The others let go of it here. */
  forgetAllBut(keys: ReadonlySet<string>): void {
    const { transport, desired } = this.ports;
    for (const [key] of this.memories.all()) if (!keys.has(key)) this.#forget(key);
    for (const policy of this.#deletions.keys()) {
      if (transport.of(policy).size === 0 || desired.cached.Policy.get(policy))
        this.#deletions.delete(policy);
    }
  }

  /** A garbage collector would take the revisions too, but a control plane need not have one. */
  async deleteRecord(stored: PolicyRollout, signal: AbortSignal): Promise<void> {
    await this.auditor.secure(keyOf(stored));
    if (stored.status?.lastSucceeded) await this.lastGood.forget(stored, signal);
    await this.ports.records.delete(stored, signal);
  }

  /** Whether the owner is gone or going, or is a set that the cache rightly shows to need no rollout. */
  async #isAsCached(kind: 'Policy' | 'PolicySet', key: string, signal: AbortSignal): Promise<boolean> {
    const { desired } = this.ports;
    const cached = desired.cached[kind].get(key)?.metadata;
    const live = await desired.readLive(kind, key, signal);
    if (!live) return true;
    const isSame = live.uid === cached?.uid && live.generation === cached?.generation;
    return isSame && (kind === 'PolicySet' || live.deletionTimestamp !== undefined);
  }

  /** @returns When to go on; undefined once nothing more may be removed. */
  async #removeReplicas(
    policy: string,
    memory: RolloutMemory,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    const { clock, desired, transport, log } = this.ports;
    const deletion = this.#deletions.get(policy);
    const terminating = desired.cached.Policy.get(policy);
    const replicas = [...transport.of(policy).values()];
    const due = replicas.filter(
      (replica) => deletion?.replicas.has(replica.uid) || this.#wasBornHere(replica),
    );
    if (due.length === 0) {
      if (replicas.length > 0)
        log.warn(
          { policy, replicas: replicas.length },
          'replicas stay, since their root may yet be restored; to remove them, create the root and delete it',
        );
      this.#deletions.delete(policy);
      return undefined;
    }
    if (!(await areCrdsIntact(desired, signal))) return clock.now() + CRD_WAIT_MS;
    const { namespace, name } = splitKey(policy);
    if (!(await this.freshness.areRestraintsLive(namespace, signal))) return clock.now() + CRD_WAIT_MS;
    const restraints = new Restraints(this.desiredState.objects, namespace, clock.now());
    const free = due.filter(({ cluster }) => !restraints.onRemoval(name, cluster));
    if (free.length === 0) {
      // The root went before it had its finalizer, so no status is left to say this.
      const heldBy = restraints.onRemoval(name, due[0]?.cluster ?? '');
      log.warn(
        { policy, replicas: due.length, heldBy },
        'replicas of a deleted policy stay under a restraint',
      );
      return restraints.changeAtMs;
    }
    memory.failures.keepOnly(transport.of(policy));
    const writes = free.map((replica) =>
      this.removals.begin(replica, { cause: 'Deleted', root: terminating ?? deletion?.root }, signal),
    );
    const untilMs = Math.min(clock.now() + SLICE_MS, restraints.changeAtMs);
    await this.slices.run(
      { namespace, writes },
      memory.failures,
      () => !memory.interrupted && clock.now() < untilMs,
      signal,
    );
    return memory.failures.size > 0 ? memory.failures.retryAtMs : clock.now();
  }

  /**
   * A hub wrote this very object while its root existed, so a root that is missing now was deleted. A copy from
   * a backup proves nothing: its root may be next to be restored.
   */
  #wasBornHere({ release, restored, cluster }: ReplicaState): boolean {
    const clusterUID = this.ports.desired.cached.ManagedCluster.get(cluster)?.metadata.uid;
    return release !== undefined && !restored && (clusterUID ?? release.cluster) === release.cluster;
  }

  #forget(key: string): void {
    this.memories.forget(key);
    this.desiredState.forget(key);
  }
}
