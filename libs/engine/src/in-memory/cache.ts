import type { KubeObject } from '#api';
import { keyOf } from '../keys.js';
import type { Cached } from '../ports.js';
import type { ChangeListener, ChangeSource } from '../transport.js';
import type { MemoryConnection } from './connection.js';

interface CacheOptions<T, Kept> {
  /** The name under which its lag is set. */
  name?: string;
  selects?: (object: T) => boolean;
  /** Gives the form that is kept. `previous` is that of the same object, by UID. */
  transform?: (object: T, previous: Kept | undefined, listed: boolean) => Kept;
}

/** One hub's lagging view of one kind in a `MemoryStore`. It is full from the start. */
export class MemoryCache<T extends KubeObject, Kept = T> implements Cached<Kept> {
  readonly #entries = new Map<string, { kept: Kept; uid?: string; namespace?: string }>();
  /** The newest version seen of each key, also of those that are gone. */
  readonly #versions = new Map<string, number>();
  readonly #listeners: ChangeListener<Kept>[] = [];
  /** Every change up to this version has been seen. */
  watchedVersion: number;

  constructor(
    connection: MemoryConnection,
    kind: string,
    private readonly options: CacheOptions<T, Kept> = {},
  ) {
    this.watchedVersion = connection.store.version;
    for (const object of connection.store.list<T>(kind)) this.#take(object, false, 'list');
    const deliver = (object: KubeObject, gone: boolean): void => {
      this.watchedVersion = Number(object.metadata.resourceVersion);
      this.#take(object as T, gone, 'watch');
    };
    connection.watch(kind, deliver, options.name);
  }

  get(key: string): Kept | undefined {
    return this.#entries.get(key)?.kept;
  }

  keys(): Iterable<string> {
    return this.#entries.keys();
  }

  list(): Kept[] {
    return Array.from(this.#entries.values(), ({ kept }) => kept);
  }

  inNamespace(wanted: string): Kept[] {
    return [...this.#entries.values()].flatMap(({ kept, namespace }) => (namespace === wanted ? [kept] : []));
  }

  onChange(listener: ChangeListener<Kept>): void {
    this.#listeners.push(listener);
  }

  /** Takes in the reply to a write of this hub's own. */
  absorb(object: T): T {
    this.#take(object, false, 'write');
    return object;
  }

  /** Drops what this hub deleted when the store was at `version`. */
  forget(key: string, version: number): void {
    if (version <= (this.#versions.get(key) ?? 0)) return;
    this.#versions.set(key, version);
    this.#drop(key, 'write');
  }

  #take(object: T, gone: boolean, source: ChangeSource): void {
    const key = keyOf(object);
    const { uid, namespace, resourceVersion } = object.metadata;
    const { selects, transform } = this.options;
    if (Number(resourceVersion) <= (this.#versions.get(key) ?? 0)) return;
    this.#versions.set(key, Number(resourceVersion));
    if (gone || selects?.(object) === false) return this.#drop(key, source);
    if (this.#entries.get(key)?.uid !== uid) this.#drop(key, source);
    const previous = this.get(key);
    const kept = transform ? transform(object, previous, source === 'list') : (object as unknown as Kept);
    this.#entries.set(key, { kept, uid, namespace });
    for (const listener of this.#listeners) listener(kept, previous, source);
  }

  #drop(key: string, source: ChangeSource): void {
    const previous = this.get(key);
    if (this.#entries.delete(key))
      for (const listener of this.#listeners) listener(undefined, previous, source);
  }
}
