/** A map that keeps no entry for each key. At 100,000 clusters a real one takes 4 MB. */
export abstract class MapView<V> implements ReadonlyMap<string, V> {
  abstract readonly size: number;
  abstract get(key: string): V | undefined;
  abstract entries(): MapIterator<[string, V]>;

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  *keys(): MapIterator<string> {
    for (const [key] of this.entries()) yield key;
  }

  *values(): MapIterator<V> {
    for (const [, value] of this.entries()) yield value;
  }

  forEach(visit: (value: V, key: string, map: ReadonlyMap<string, V>) => void): void {
    for (const [key, value] of this.entries()) visit(value, key, this);
  }

  [Symbol.iterator](): MapIterator<[string, V]> {
    return this.entries();
  }
}

type Keys = Pick<ReadonlySet<string>, 'size' | 'has'> & { keys(): Iterable<string> };

/** One value for every key of some collections, which share no key and never change. */
export class Uniform<V> extends MapView<V> {
  readonly size: number;

  constructor(
    private readonly collections: readonly Keys[],
    private readonly value: V,
  ) {
    super();
    this.size = collections.reduce((sum, { size }) => sum + size, 0);
  }

  get(key: string): V | undefined {
    for (const keys of this.collections) if (keys.has(key)) return this.value;
    return undefined;
  }

  *entries(): MapIterator<[string, V]> {
    for (const keys of this.collections) for (const key of keys.keys()) yield [key, this.value];
  }
}
