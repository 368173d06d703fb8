import {
  groupOf,
  isKind,
  isRecord,
  KINDS,
  sameJson,
  type KubeObject,
  type Resource,
  type Unstructured,
} from '#api';
import { BUILT_IN_KINDS } from '#compliance';
import { KubeError, type ObjectRef, type WatchEvent } from '#kube';
import { recordOf } from '../fields.js';

export type Verb = 'get' | 'list' | 'dry-run' | 'create' | 'update' | 'patch' | 'status' | 'delete';

/** A request of an agent. `object` is what a write sends. */
export interface ClusterRequest extends Partial<ObjectRef> {
  verb: Verb;
  kind: string;
  object?: KubeObject;
}

type Typed = Pick<Resource, 'apiVersion' | 'kind'>;

const SERVED = new Map([...BUILT_IN_KINDS, ...Object.values(KINDS)].map((each) => [typeKey(each), each]));

function typeKey({ apiVersion, kind }: Typed): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

function refKey({ namespace = '', name }: ObjectRef): string {
  return `${namespace}/${name}`;
}

/**
 * A stand-in for a managed cluster's API server, for scenarios and the simulation. It has versions, UIDs,
 * generations, finalizers, CRDs and owners. It has no schemas, so it fills in and refuses nothing by itself.
 * The objects that go in and come out are shared, and must not be modified.
 */
export class MemoryCluster {
  /** Runs before each request of an agent. Throw a `KubeError` to refuse it, or return a promise to delay it. */
  intercept?: (request: ClusterRequest) => void | Promise<void>;
  /** Watches deliver nothing, and do not say so. */
  silent = false;
  readonly #objects = new Map<string, Map<string, Unstructured>>();
  readonly #defined = new Map<string, Resource>();
  readonly #listeners = new Set<(event?: WatchEvent<Unstructured>) => void>();
  #version = 0;
  #down = false;

  /** `name` keeps its UIDs apart from another cluster's. */
  constructor(readonly name: string) {
    this.put({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } });
  }

  get resourceVersion(): string {
    return String(this.#version);
  }

  /** While it is down, an agent's requests fail and its watches hear nothing. The methods here still work. */
  get down(): boolean {
    return this.#down;
  }

  set down(down: boolean) {
    const isBack = this.#down && !down;
    this.#down = down;
    if (isBack) for (const listener of this.#listeners) listener();
  }

  /** Hears of every change as it is made, and with no event that the server is back. Returns what ends that. */
  listen(listener: (event?: WatchEvent<Unstructured>) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  resolve(type: Typed): Resource | undefined {
    return SERVED.get(typeKey(type)) ?? this.#defined.get(typeKey(type));
  }

  kindOf(crdName: string): Resource | undefined {
    return [...this.#defined.values()].find(
      (each) => `${each.plural}.${groupOf(each.apiVersion)}` === crdName,
    );
  }

  get(type: Typed, { name, namespace }: ObjectRef): Unstructured | undefined {
    const ref = { name, namespace: this.resolve(type)?.namespaced ? namespace : undefined };
    return this.#objects.get(typeKey(type))?.get(refKey(ref));
  }

  list(type: Typed, namespace?: string): Unstructured[] {
    const all = [...(this.#objects.get(typeKey(type))?.values() ?? [])];
    return all.filter(({ metadata }) => !namespace || (metadata.namespace ?? namespace) === namespace);
  }

  /** Makes or replaces an object, and its namespace if need be, as someone other than the agent. `uid` is for a new one. */
  put(object: KubeObject, uid?: string): Unstructured {
    const { namespace: name } = object.metadata;
    if (name && !this.get(KINDS.Namespace, { name }))
      this.put({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return this.#store(object, this.get(object, object.metadata), uid);
  }

  create(object: KubeObject, { dryRun = false } = {}): Unstructured {
    const { name, namespace } = object.metadata;
    if (namespace && !this.get(KINDS.Namespace, { name: namespace }))
      throw new KubeError(`namespaces "${namespace}" not found`, 404, 'NotFound');
    if (this.get(object, object.metadata))
      throw new KubeError(`${object.kind} "${name}" already exists`, 409, 'AlreadyExists');
    return dryRun ? { ...object } : this.#store({ ...object, status: undefined } as KubeObject);
  }

  /** Leaves the status as it is. */
  update(object: KubeObject, { dryRun = false } = {}): Unstructured {
    const live = this.#existing(object, object.metadata);
    const next = { ...object, status: live.status };
    return dryRun ? next : this.#store(next, live);
  }

  mergePatch(type: Typed, ref: ObjectRef, patch: object): Unstructured {
    return this.update(merged(this.#existing(type, ref), patch) as KubeObject);
  }

  setStatus(type: Typed, { name, namespace }: ObjectRef, status: unknown): Unstructured {
    const live = this.#existing(type, { name, namespace });
    return this.#store({ ...live, status } as KubeObject, live);
  }

  /** False if there was no such object. */
  delete(type: Typed, { name, namespace }: ObjectRef, uid?: string): boolean {
    if (!this.get(type, { name, namespace })) return false;
    const live = this.#existing(type, { name, namespace, uid });
    const deletionTimestamp = live.metadata.deletionTimestamp ?? '1970-01-01T00:00:00Z';
    this.#store({ ...live, metadata: { ...live.metadata, deletionTimestamp } }, live);
    return true;
  }

  #existing(type: Typed, ref: ObjectRef & { uid?: string; resourceVersion?: string }): Unstructured {
    const live = this.get(type, ref);
    if (!live) throw new KubeError(`${type.kind} "${ref.name}" not found`, 404, 'NotFound');
    const { uid, resourceVersion } = live.metadata;
    if ((ref.uid ?? uid) !== uid || (ref.resourceVersion ?? resourceVersion) !== resourceVersion)
      throw new KubeError(`${type.kind} "${ref.name}" has been modified`, 409, 'Conflict');
    return live;
  }

  #store(object: KubeObject, live?: Unstructured, uid?: string): Unstructured {
    const { metadata: given, status, ...body } = object as Unstructured;
    const { metadata: before, status: _, ...bodyBefore } = live ?? ({} as Partial<Unstructured>);
    const metadata = {
      ...given,
      uid: before?.uid ?? uid ?? `${this.name}-${this.#version + 1}`,
      generation: (before?.generation ?? 0) + Number(!live || !sameJson(body, bodyBefore)),
      deletionTimestamp: given.deletionTimestamp ?? before?.deletionTimestamp,
      resourceVersion: before?.resourceVersion,
    };
    if (live && sameJson(metadata, before) && sameJson(status, live.status)) return live;
    metadata.resourceVersion = String(++this.#version);
    const stored = withoutUndefined({ ...body, metadata, status }, live) as Unstructured;
    this.#commit(stored, live);
    return stored;
  }

  #commit(stored: Unstructured, live: Unstructured | undefined): void {
    const { metadata } = stored;
    const isGone = metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;

    const objects = this.#objects.get(typeKey(stored)) ?? new Map<string, Unstructured>();
    this.#objects.set(typeKey(stored), objects);
    if (isGone) objects.delete(refKey(metadata));
    else objects.set(refKey(metadata), stored);
    if (isKind(stored, KINDS.CustomResourceDefinition)) this.#define(stored, isGone);
    const type = isGone ? 'DELETED' : live ? 'MODIFIED' : 'ADDED';
    for (const listener of this.#listeners) listener({ type, object: stored });
    if (isGone) this.#collect(stored);
  }

  #define({ spec }: Unstructured, isGone: boolean): void {
    const { group, scope, names, versions } = spec as {
      group: string;
      scope: string;
      names: Pick<Resource, 'kind' | 'plural'>;
      versions: { name: string }[];
    };
    const resource = {
      ...names,
      apiVersion: `${group}/${versions[0]?.name}`,
      namespaced: scope !== 'Cluster',
    };
    if (isGone) this.#defined.delete(typeKey(resource));
    else this.#defined.set(typeKey(resource), resource);
  }

  #collect(owner: Unstructured): void {
    const { uid, name } = owner.metadata;
    for (const object of [...this.#objects.values()].flatMap((objects) => [...objects.values()])) {
      const { namespace, ownerReferences } = object.metadata;
      const isInside = owner.kind === KINDS.Namespace.kind && namespace === name;
      if (isInside || ownerReferences?.some((reference) => reference.uid === uid))
        this.delete(object, object.metadata);
    }
  }
}

/** What would arrive after a trip through JSON. What is already stored has made that trip. */
function withoutUndefined(value: unknown, stored?: unknown): unknown {
  if (value === stored) return value;
  if (Array.isArray(value)) return value.map((item) => withoutUndefined(item));
  if (!isRecord(value)) return value;
  const copy: Record<string, unknown> = {};
  for (const key in value)
    if (value[key] !== undefined) copy[key] = withoutUndefined(value[key], recordOf(stored)[key]);
  return copy;
}

function merged(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const result = { ...(isRecord(target) ? target : {}) };
  for (const [key, value] of Object.entries(patch))
    if (value !== undefined) result[key] = merged(result[key], value);
  return result;
}
