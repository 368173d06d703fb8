import { kubeTime, sameJson, type KubeObject, type ObjectMeta } from '#api';
import type { Clock } from '#scheduling';
import { keyOf } from '../keys.js';
import { StoreError } from '../store-error.js';

/** `object` is its last state if it is `gone`. */
export type StoreListener = (object: KubeObject, gone: boolean) => void;

type WithStatus = KubeObject & { status?: unknown };

/**
 * A stand-in for the hub's API server, for simulations and `tranche plan`: UIDs, versions, generations, a status
 * of its own, finalizers and a garbage collector. It validates and defaults nothing. What it returns is shared.
 */
export class MemoryStore {
  /** Whether objects go with their owner. */
  collectsGarbage = true;
  readonly #kinds = new Map<string, Map<string, WithStatus>>();
  readonly #listeners = new Map<string, Set<StoreListener>>();
  #version = 0;

  constructor(readonly clock: Clock) {}

  get version(): number {
    return this.#version;
  }

  get<T extends KubeObject = KubeObject>(kind: string, key: string): T | undefined {
    return this.#kinds.get(kind)?.get(key) as T | undefined;
  }

  /** With no kind, everything. */
  list<T extends KubeObject = KubeObject>(kind?: string, namespace?: string): T[] {
    const kinds = kind === undefined ? [...this.#kinds.values()] : [this.#kinds.get(kind)];
    const all = kinds.flatMap((objects) => [...(objects?.values() ?? [])]) as T[];
    return namespace === undefined ? all : all.filter(({ metadata }) => metadata.namespace === namespace);
  }

  /** The listener runs within each write to this kind, or with `*` to any. Returns the function that removes it. */
  watch(kind: string, listener: StoreListener): () => void {
    const listeners = this.#listeners.get(kind) ?? new Set();
    this.#listeners.set(kind, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** Gives it a new UID, as a restore from saved objects does. A status that it has is kept. */
  create<T extends KubeObject>(object: T): T {
    if (this.get(object.kind, keyOf(object)))
      throw new StoreError('Conflict', `${describe(object)} already exists`);
    return this.#put(
      copyOf({
        ...object,
        metadata: { ...object.metadata, ...this.#newborn(), deletionTimestamp: undefined },
      }),
    );
  }

  /** Takes in an object that was read from a server or a file, with the UID and generation that it has, if any. */
  load<T extends KubeObject>(object: T): T {
    return this.#put({ ...object, metadata: { ...this.#newborn(), ...object.metadata } });
  }

  /** Replaces all but the status. Conditional if it has a resourceVersion. */
  update<T extends KubeObject>(object: T): T {
    const stored = this.#expect(object);
    const { uid, creationTimestamp, deletionTimestamp, resourceVersion, generation = 1 } = stored.metadata;
    const metadata = {
      ...object.metadata,
      uid,
      creationTimestamp,
      deletionTimestamp,
      resourceVersion,
      generation,
    };
    const next = copyOf({ ...object, metadata, status: stored.status });
    if (sameJson(next, stored)) return stored as T;
    if (!sameJson({ ...next, metadata: stored.metadata }, stored)) next.metadata.generation++;
    return deletionTimestamp && !metadata.finalizers?.length ? this.#drop(next) : this.#put(next);
  }

  /** Replaces the status alone. Conditional if it has a resourceVersion. */
  updateStatus<T extends KubeObject>(object: T): T {
    const stored = this.#expect(object);
    const { status } = copyOf({ status: (object as WithStatus).status });
    return (sameJson(status, stored.status) ? stored : this.#put({ ...stored, status })) as T;
  }

  /** As `kubectl apply`: it keeps the annotations and finalizers that others added. A status is written if given. */
  apply<T extends WithStatus>(object: T): T {
    const stored = this.get(object.kind, keyOf(object));
    if (!stored) return this.create(object);
    const { annotations: had, finalizers } = stored.metadata;
    const annotations = (had ?? object.metadata.annotations) && { ...had, ...object.metadata.annotations };
    const metadata = { finalizers, ...object.metadata, annotations, resourceVersion: undefined };
    const applied = this.update({ ...object, metadata });
    return object.status === undefined ? applied : this.updateStatus({ ...object, metadata });
  }

  /** One that is already gone is no failure. */
  delete(kind: string, key: string, expected: { uid?: string; resourceVersion?: string } = {}): void {
    const stored = this.get(kind, key);
    if (!stored) return;
    const { metadata } = stored;
    if ((expected.uid ?? metadata.uid) !== metadata.uid)
      throw new StoreError('Conflict', `${describe(stored)} was made again`);
    this.#expect({ ...stored, metadata: { ...metadata, resourceVersion: expected.resourceVersion } });
    if (!metadata.finalizers?.length) this.#drop(stored);
    else if (!metadata.deletionTimestamp) {
      const marks = {
        deletionTimestamp: kubeTime(this.clock.now()),
        generation: (metadata.generation ?? 1) + 1,
      };
      this.#put({ ...stored, metadata: { ...metadata, ...marks } });
    }
  }

  #newborn(): Partial<ObjectMeta> {
    return { uid: `uid-${this.#version + 1}`, creationTimestamp: kubeTime(this.clock.now()), generation: 1 };
  }

  #expect(object: KubeObject): WithStatus {
    const stored = this.get(object.kind, keyOf(object));
    const { resourceVersion = stored?.metadata.resourceVersion } = object.metadata;
    if (!stored || stored.metadata.resourceVersion !== resourceVersion)
      throw new StoreError('Conflict', `${describe(object)} has changed`);
    return stored;
  }

  #put<T extends KubeObject>(object: T): T {
    const next = this.#versioned(object);
    const objects = this.#kinds.get(next.kind) ?? new Map<string, WithStatus>();
    this.#kinds.set(next.kind, objects.set(keyOf(next), next));
    this.#tell(next, false);
    return next;
  }

  #drop<T extends KubeObject>(object: T): T {
    const last = this.#versioned(object);
    const { uid, namespace } = last.metadata;
    this.#kinds.get(last.kind)?.delete(keyOf(last));
    this.#tell(last, true);
    for (const other of this.collectsGarbage ? this.list(undefined, namespace) : []) {
      if (other.metadata.ownerReferences?.some((owner) => owner.uid === uid))
        this.delete(other.kind, keyOf(other));
    }
    return last;
  }

  #versioned<T extends KubeObject>(object: T): T {
    return { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.#version) } };
  }

  #tell(object: KubeObject, gone: boolean): void {
    for (const kind of [object.kind, '*'])
      for (const listener of this.#listeners.get(kind) ?? []) listener(object, gone);
  }
}

/** As sent over a wire: nothing is shared with the caller, and no field is undefined. */
function copyOf<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

function describe(object: KubeObject): string {
  return `${object.kind} ${keyOf(object)}`;
}

/** Annotations after a merge patch. */
export function merged(
  annotations: Record<string, string> = {},
  changes: Record<string, string | null> = {},
): Record<string, string> | undefined {
  const kept = Object.entries({ ...annotations, ...changes }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
