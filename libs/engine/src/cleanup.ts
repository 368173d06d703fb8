import { rolloutOwner, type PolicyRollout } from '#api';
import type { Catalog } from './catalog.js';
import { splitKey } from './keys.js';
import type { LastGood } from './last-good.js';
import type { Memories, RolloutMemory } from './memory.js';
import { ownerUID } from './records.js';
import type { ReplicaWriter } from './replica-writer.js';
import type { Ports } from './ports.js';

/** Removes what a deleted Policy or PolicySet leaves behind. */
export class Cleanup {
  constructor(
    private readonly ports: Ports,
    private readonly catalog: Catalog,
    private readonly lastGood: LastGood,
    private readonly writer: ReplicaWriter,
    private readonly memories: Memories,
  ) {}

  /** For a key that should have no rollout. Nothing goes before a live read confirms that. Says when to run again. */
  async run(key: string, memory: RolloutMemory, signal: AbortSignal): Promise<number> {
    const { namespace, name } = splitKey(key);
    const ref = rolloutOwner(name);
    const stored = this.ports.records.get(key);
    const policy = ref?.kind === 'Policy' ? `${namespace}/${ref.name}` : '';
    if (ref && ((stored && ownerUID(stored)) || this.ports.transport.of(policy).size > 0)) {
      const live = await this.ports.desired.readLive(ref.kind, `${namespace}/${ref.name}`, signal);
      const needsRollout =
        live && !live.metadata.deletionTimestamp && (ref.kind === 'Policy' || live.spec.rolloutStrategy);
      // Either the cache is behind and an event is on its way, or the namespace has become a cluster's.
      if (needsRollout) return Infinity;
      memory.keepFailures(this.ports.transport.of(policy));
      await this.writer.removeAll(policy, memory, signal);
      if (this.ports.transport.of(policy).size > 0)
        return memory.failures.size > 0 ? memory.retryAtMs : this.ports.clock.now();
      if (stored && ownerUID(stored)) await this.deleteRecord(stored, signal);
    }
    if (ref?.kind === 'Policy') this.ports.rendering.forget(namespace, ref.name);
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
    await this.ports.records.delete(stored, signal);
  }

  #forget(key: string): void {
    this.memories.forget(key);
    this.catalog.forget(key);
  }
}
