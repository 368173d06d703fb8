import { Injectable } from '@nestjs/common';
import { KINDS, rolloutOwner, type Policy, type PolicyRollout, type PolicySet } from '#api';
import { KubeClient } from '#kube';
import { HubCache } from '../cache/hub-cache.js';
import { Copies } from '../rendering/copies.js';
import { Catalog } from './catalog.js';
import { splitKey } from './keys.js';
import { LastGood } from './last-good.js';
import { Memories, type RolloutMemory } from './memory.js';
import { ownerUID, Records } from './records.js';
import { ReplicaStore } from './replica-store.js';
import { ReplicaWriter } from './replica-writer.js';

/** Removes what a deleted Policy or PolicySet leaves behind. */
@Injectable()
export class Cleanup {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly catalog: Catalog,
    private readonly copies: Copies,
    private readonly records: Records,
    private readonly lastGood: LastGood,
    private readonly replicas: ReplicaStore,
    private readonly writer: ReplicaWriter,
    private readonly memories: Memories,
  ) {}

  /** For a key that should have no rollout. Nothing goes before a live read confirms that. Says when to run again. */
  async run(key: string, memory: RolloutMemory, signal: AbortSignal): Promise<number> {
    const { namespace, name } = splitKey(key);
    const ref = rolloutOwner(name);
    const stored = this.cache.rollouts.get(key);
    const policy = ref?.kind === 'Policy' ? `${namespace}/${ref.name}` : '';
    if (ref && ((stored && ownerUID(stored)) || this.replicas.of(policy).size > 0)) {
      const live = await this.client.get<Policy | PolicySet>(
        KINDS[ref.kind],
        { namespace, name: ref.name },
        { signal },
      );
      const needsRollout =
        live && !live.metadata.deletionTimestamp && (ref.kind === 'Policy' || live.spec.rolloutStrategy);
      // Either the cache is behind and an event is on its way, or the namespace has become a cluster's.
      if (needsRollout) return Infinity;
      memory.keepFailures(this.replicas.of(policy));
      await this.writer.removeAll(policy, memory, signal);
      if (this.replicas.of(policy).size > 0) return memory.failures.size > 0 ? memory.retryAtMs : Date.now();
      if (stored && ownerUID(stored)) await this.deleteRecord(stored, signal);
    }
    if (ref?.kind === 'Policy') this.copies.forget(namespace, ref.name);
    this.#forget(key);
    return Infinity;
  }

  /** Of several hubs, only one runs a rollout's last pass. The others let go of it here. */
  forgetAllBut(keys: ReadonlySet<string>): void {
    for (const [key] of this.memories.all()) if (!keys.has(key)) this.#forget(key);
  }

  /** A garbage collector would take the revisions too, but a control plane need not have one. */
  async deleteRecord(stored: PolicyRollout, signal: AbortSignal): Promise<void> {
    if (stored.status?.lastSucceeded) await this.lastGood.prune(stored, undefined, signal);
    await this.records.delete(stored, signal);
  }

  #forget(key: string): void {
    this.memories.forget(key);
    this.catalog.forget(key);
  }
}
