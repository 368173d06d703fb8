import type { ReplicaShelf } from '#engine';
import { MapView, type ReplicaState } from '#targeting';
import { PackedReplicas, Packing } from './packed-replicas.js';

/** Enough for two rollouts to 100,000 clusters, in about 150 MB. */
const UNPACKED_REPLICAS = 200_000;

/**
 * Keeps every replica packed. A pass goes through a policy's replicas several times, so those of the policies that
 * were last gone through are also kept as objects. Dropping those loses nothing.
 */
export class Shelves {
  readonly #packing = new Packing();
  /** The least recently used first. */
  readonly #unpacked = new Set<Shelf>();

  constructor(private readonly unpackedReplicas = UNPACKED_REPLICAS) {}

  /** All that have had a replica here. */
  get clusters(): readonly string[] {
    return this.#packing.names;
  }

  make(): ReplicaShelf {
    return new Shelf(new PackedReplicas(this.#packing), (shelf) => this.#makeRoomFor(shelf));
  }

  #makeRoomFor(used: Shelf): void {
    this.#unpacked.delete(used);
    let held = [...this.#unpacked].reduce((sum, { size }) => sum + size, used.size);
    for (const shelf of this.#unpacked) {
      if (held <= this.unpackedReplicas && shelf.size > 0) continue;
      held -= shelf.size;
      shelf.unpacked = undefined;
      this.#unpacked.delete(shelf);
    }
    this.#unpacked.add(used);
  }
}

class Shelf extends MapView<ReplicaState> implements ReplicaShelf {
  unpacked?: Map<string, ReplicaState>;

  constructor(
    private readonly packed: PackedReplicas,
    private readonly onUse: (shelf: Shelf) => void,
  ) {
    super();
  }

  get size(): number {
    return this.packed.size;
  }

  get(cluster: string): ReplicaState | undefined {
    return (this.unpacked ?? this.packed).get(cluster);
  }

  override has(cluster: string): boolean {
    return this.packed.has(cluster);
  }

  set(cluster: string, replica: ReplicaState): this {
    this.packed.set(replica);
    this.unpacked?.set(cluster, replica);
    return this;
  }

  delete(cluster: string): void {
    this.packed.delete(cluster);
    this.unpacked?.delete(cluster);
  }

  entries(): MapIterator<[string, ReplicaState]> {
    return this.#unpack().entries();
  }

  override keys(): MapIterator<string> {
    return this.#unpack().keys();
  }

  override values(): MapIterator<ReplicaState> {
    return this.#unpack().values();
  }

  #unpack(): Map<string, ReplicaState> {
    this.onUse(this);
    if (this.unpacked) return this.unpacked;
    this.unpacked = new Map();
    for (const replica of this.packed.values()) this.unpacked.set(replica.cluster, replica);
    return this.unpacked;
  }
}
