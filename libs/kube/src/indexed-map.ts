import type { Lineage } from './lineage.js';

/** The values under which an object is filed in one index. */
export type Indexer<Stored> = (stored: Stored) => string | readonly string[] | undefined;

export interface Entry<Stored> extends Lineage {
  stored: Stored;
}

interface Index<Stored> {
  indexer: Indexer<Stored>;
  buckets: Map<string, Map<string, Stored>>;
}

/** Objects by key, and by any number of indexes. */
export class IndexedMap<Stored> {
  readonly #entries = new Map<string, Entry<Stored>>();
  readonly #indexes = new Map<string, Index<Stored>>();

  constructor(indexers: Record<string, Indexer<Stored>>) {
    for (const [name, indexer] of Object.entries(indexers)) this.addIndex(name, indexer);
  }

  get entries(): ReadonlyMap<string, Entry<Stored>> {
    return this.#entries;
  }

  addIndex(name: string, indexer: Indexer<Stored>): void {
    if (this.#indexes.has(name)) throw new Error(`the cache already has an index named ${name}`);
    const index: Index<Stored> = { indexer, buckets: new Map() };
    this.#indexes.set(name, index);
    for (const [key, { stored }] of this.#entries) refile(index, key, stored, undefined);
  }

  /** With no entry, removes the key. */
  put(key: string, entry: Entry<Stored> | undefined): void {
    const previous = this.#entries.get(key);
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
    for (const index of this.#indexes.values()) refile(index, key, entry?.stored, previous?.stored);
  }

  /** Throws if an indexer would, so that a `put` never stops halfway. */
  check(stored: Stored): void {
    for (const { indexer } of this.#indexes.values()) indexer(stored);
  }

  buckets(name: string): ReadonlyMap<string, ReadonlyMap<string, Stored>> {
    const index = this.#indexes.get(name);
    if (!index) throw new Error(`the cache has no index named ${name}`);
    return index.buckets;
  }
}

function refile<Stored>(index: Index<Stored>, key: string, next?: Stored, previous?: Stored): void {
  const { indexer, buckets } = index;
  const values = valuesOf(indexer, next);
  for (const value of valuesOf(indexer, previous)) {
    if (values.includes(value)) continue;
    const bucket = buckets.get(value);
    bucket?.delete(key);
    if (bucket?.size === 0) buckets.delete(value);
  }
  if (next === undefined) return;
  for (const value of values) {
    const bucket = buckets.get(value);
    if (bucket) bucket.set(key, next);
    else buckets.set(value, new Map([[key, next]]));
  }
}

function valuesOf<Stored>(indexer: Indexer<Stored>, stored?: Stored): readonly string[] {
  const values = stored === undefined ? undefined : indexer(stored);
  return typeof values === 'string' ? [values] : (values ?? []);
}
