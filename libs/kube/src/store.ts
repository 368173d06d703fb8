import type { KubeObject } from '#api';
import { IndexedMap, type Entry, type Indexer } from './indexed-map.js';
import { isSameWrite, lineageOf, reusesNumbers, type FieldManagement } from './lineage.js';
import { objectKey, type ObjectRef } from './paths.js';
import type { WatchEvent } from './requests.js';

export type { Indexer };

/** `write` is a change of our own, passed to `absorb` or `forget`. */
export type ChangeSource = 'list' | 'watch' | 'write';

/**
 * `next` is undefined for a deletion and `previous` for an addition. One made again is both, in turn. An object
 * that a restore may have changed under the same generation is told as a change and then as an addition, so a
 * listener may skip a change that keeps the generation, and must bear an addition of what it knows.
 */
export type ChangeListener<Stored> = (
  next: Stored | undefined,
  previous: Stored | undefined,
  source: ChangeSource,
) => void;

/**
 * Gives the form that is kept. `previous` is that of the same object, by UID. `listed` means that the
 * change was found in a list, so it happened at an unknown time.
 */
export type Transform<T, Stored> = (raw: T, previous: Stored | undefined, how: { listed: boolean }) => Stored;

export interface StoreOptions<T, Stored> {
  transform?: Transform<T, Stored>;
  indexes?: Record<string, Indexer<Stored>>;
  /** A failed list or watch, which is then retried; or a fault in a transform, an indexer or a listener. */
  onError?: (error: Error) => void;
}

type Change<Stored> = [next: Stored | undefined, previous: Stored | undefined];

/** A list in progress. It changes nothing until it is committed, so one that fails reports no deletion. */
export interface Listing<T> {
  add(items: T[]): void;
  commit(resourceVersion: string): void;
}

/** What is known of one collection. It merges lists, watch events and our own writes, and does no I/O. */
export class Store<T extends KubeObject, Stored = T> {
  readonly #map: IndexedMap<Stored>;
  readonly #listeners = new Set<ChangeListener<Stored>>();
  /** Versions that we wrote, and UIDs that we deleted, which the watch has yet to deliver. */
  readonly #written = new Map<string, number>();
  readonly #deleted = new Map<string, string | undefined>();
  /** Keys that we changed since the current list began. The list already shows all earlier changes. */
  #changedDuringList?: Set<string>;
  #resourceVersion?: string;

  constructor(private readonly storeOptions: StoreOptions<T, Stored> = {}) {
    this.#map = new IndexedMap(storeOptions.indexes ?? {});
  }

  /** The watch's position: every change up to this version is in the cache. Undefined until it is full. */
  get resourceVersion(): string | undefined {
    return this.#resourceVersion;
  }

  get hasSynced(): boolean {
    return this.#resourceVersion !== undefined;
  }

  get size(): number {
    return this.#map.entries.size;
  }

  /** By reference, or by key: `namespace/name`, or the name of a cluster-scoped object. Do not modify it. */
  get(ref: ObjectRef | string): Stored | undefined {
    return this.#map.entries.get(typeof ref === 'string' ? ref : objectKey(ref))?.stored;
  }

  keys(): IterableIterator<string> {
    return this.#map.entries.keys();
  }

  list(): Stored[] {
    return Array.from(this.#map.entries.values(), (entry) => entry.stored);
  }

  byIndex(index: string, value: string): Stored[] {
    return [...(this.#map.buckets(index).get(value)?.values() ?? [])];
  }

  /** Every value under which the index files at least one object. */
  indexValues(index: string): IterableIterator<string> {
    return this.#map.buckets(index).keys();
  }

  addIndex(name: string, indexer: Indexer<Stored>): void {
    this.#map.addIndex(name, indexer);
  }

  /** The listener runs after the cache has changed. Returns the function that removes it. */
  onChange(listener: ChangeListener<Stored>): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /**
   * Takes in the reply to a write of our own, so that the next read sees it. Listeners hear of it now, and
   * not again from the watch. The object must be one that the selectors match.
   */
  absorb(raw: T): void {
    const key = objectKey(raw.metadata);
    const version = Number(raw.metadata.resourceVersion);
    const known = Math.max(Number(this.#resourceVersion), this.#written.get(key) ?? 0);
    if (!(version > known) || this.#isDeleted(key, raw)) return;
    const entry = this.#toEntry(key, raw, false);
    if (!entry) return;
    this.#written.set(key, version);
    this.#changedDuringList?.add(key);
    this.#notify(this.#put(key, entry), 'write');
  }

  /** Drops an object that we deleted. Give the UID, or a successor that is already cached would go instead. */
  forget(ref: ObjectRef & { uid?: string }): void {
    const key = objectKey(ref);
    const entry = this.#map.entries.get(key);
    if (!entry || (ref.uid !== undefined && ref.uid !== entry.uid)) return;
    this.#deleted.set(key, entry.uid);
    this.#changedDuringList?.add(key);
    this.#notify(this.#put(key, undefined), 'write');
  }

  protected applyEvent({ type, object }: WatchEvent<T>): void {
    const { resourceVersion, uid, deletionTimestamp } = object.metadata;
    this.#resourceVersion = resourceVersion ?? this.#resourceVersion;
    if (type === 'BOOKMARK') return;
    const key = objectKey(object.metadata);
    // An object that a finalizer holds has not gone after all.
    if ((type === 'DELETED' || deletionTimestamp) && this.#deleted.get(key) === uid)
      this.#deleted.delete(key);
    if (Number(resourceVersion) < (this.#written.get(key) ?? 0)) return;
    this.#written.delete(key);
    if (type === 'DELETED') return this.#notify(this.#put(key, undefined), 'watch');
    const entry = this.#isDeleted(key, object) ? undefined : this.#toEntry(key, object, false);
    if (entry) this.#notify(this.#put(key, entry), 'watch');
  }

  protected beginList(): Listing<T> {
    const listed = new Map<string, Entry<Stored> | undefined>();
    const changed = (this.#changedDuringList = new Set<string>());
    return {
      add: (items) => {
        for (const raw of items) {
          const key = objectKey(raw.metadata);
          listed.set(key, this.#toEntry(key, raw, true) ?? this.#map.entries.get(key));
        }
      },
      commit: (resourceVersion) => {
        for (const [key, version] of this.#written) {
          if (changed.has(key) && version > Number(resourceVersion))
            listed.set(key, this.#map.entries.get(key));
          else this.#written.delete(key);
        }
        for (const [key, uid] of this.#deleted) {
          if (changed.has(key) && listed.get(key)?.uid === uid) listed.delete(key);
          else this.#deleted.delete(key);
        }
        const keys = new Set([...this.keys(), ...listed.keys()]);
        const changes = [...keys].flatMap((key) => this.#putListed(key, listed.get(key)));
        this.#changedDuringList = undefined;
        this.#resourceVersion = resourceVersion;
        this.#notify(changes, 'list');
      },
    };
  }

  #isDeleted(key: string, raw: T): boolean {
    return this.#deleted.has(key) && this.#deleted.get(key) === raw.metadata.uid;
  }

  /** Undefined for an object that cannot be stored, which must not hold up the others. */
  #toEntry(key: string, raw: T, listed: boolean): Entry<Stored> | undefined {
    const { managedFields, ...metadata } = raw.metadata as T['metadata'] & {
      managedFields?: FieldManagement[];
    };
    const lineage = lineageOf(metadata, managedFields);
    const cached = this.#map.entries.get(key);
    const previous = cached?.uid === lineage.uid ? cached : undefined;
    if (previous && isSameWrite(previous, lineage)) return previous;
    const { transform, onError } = this.storeOptions;
    try {
      const object = managedFields ? { ...raw, metadata } : raw;
      const stored = transform
        ? transform(object, previous?.stored, { listed })
        : (object as unknown as Stored);
      this.#map.check(stored);
      return Object.assign(lineage, { stored });
    } catch (error) {
      onError?.(new Error(`cannot cache ${raw.kind} ${key}: ${String(error)}`, { cause: error }));
      return undefined;
    }
  }

  #putListed(key: string, entry: Entry<Stored> | undefined): Change<Stored>[] {
    const previous = this.#map.entries.get(key);
    const changes = this.#put(key, entry);
    const isModified = entry && previous && entry !== previous && entry.uid === previous.uid;
    if (isModified && reusesNumbers(previous, entry)) changes.push([entry.stored, undefined]);
    return changes;
  }

  #put(key: string, entry: Entry<Stored> | undefined): Change<Stored>[] {
    const previous = this.#map.entries.get(key);
    if (previous === entry) return [];
    this.#map.put(key, entry);
    if (!entry || !previous || entry.uid === previous.uid) return [[entry?.stored, previous?.stored]];
    return [
      [undefined, previous.stored],
      [entry.stored, undefined],
    ];
  }

  #notify(changes: Change<Stored>[], source: ChangeSource): void {
    for (const [next, previous] of changes) {
      for (const listener of this.#listeners) {
        try {
          listener(next, previous, source);
        } catch (error) {
          this.storeOptions.onError?.(error as Error);
        }
      }
    }
  }
}
