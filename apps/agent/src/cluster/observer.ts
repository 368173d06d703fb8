import { KINDS, type KubeObject, type Resource } from '#api';
import type { ManagedFields, Schema } from '#compliance';
import type { WatchEvent } from '#kube';
import type { Scope } from './change-stream.js';
import type { ClusterView, Subscription } from './port.js';
import type { KeepingReader } from './writer.js';

/** Something that was read, and the news of it since. */
interface Reading {
  subscription: Subscription;
  round: number;
  /** For one object: what it was, or null if there was none. A list is not kept. */
  seen?: KubeObject | null;
  news?: 'unknown' | { version?: string; deleted: boolean };
}

/** An event no newer than what was read, such as the echo of our own write, is no change. */
function isOutdated({ seen, news }: Reading): boolean {
  if (!news) return false;
  if (news === 'unknown' || seen === undefined) return true;
  if (seen === null) return !news.deleted;
  const version = seen.metadata.resourceVersion;
  return news.version !== version && !(Number(news.version) <= Number(version));
}

/**
 * One reader's view of the cluster. It watches whatever its last round read, and in the next round asks
 * the server only for what has changed, so one drift among a thousand objects costs one read.
 */
export class Observer implements KeepingReader {
  readonly #readings = new Map<string, Reading>();
  #round = 0;
  #reading = false;

  constructor(
    private readonly cluster: Pick<ClusterView, 'objects' | 'changes'>,
    private readonly onChange: () => void,
  ) {}

  /** Whether anything that the last round read has changed since. */
  get outdated(): boolean {
    return [...this.#readings.values()].some(isOutdated);
  }

  /** `fresh` reads everything anew: a watch may lag, and a new stamp must not be judged on old news. */
  async round<T>(read: () => Promise<T>, { fresh = false } = {}): Promise<T> {
    this.#round++;
    this.#reading = true;
    if (fresh) for (const reading of this.#readings.values()) reading.seen = undefined;
    try {
      return await read();
    } finally {
      this.#reading = false;
      this.#endRoundsBefore(this.#round);
      if (this.outdated) this.onChange();
    }
  }

  /** Takes everything that was read to have changed, since a watch can fail in silence. */
  distrust(): void {
    for (const reading of this.#readings.values()) reading.news = 'unknown';
  }

  close(): void {
    this.#endRoundsBefore(Infinity);
  }

  async resolve(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const resource = await this.cluster.objects.resolve(apiVersion, kind);
    if (!resource) (await this.#watch(KINDS.CustomResourceDefinition, {})).news = undefined;
    return resource;
  }

  async get(
    resource: Resource,
    name: string,
    namespace?: string,
    { fresh = false } = {},
  ): Promise<KubeObject | undefined> {
    const reading = await this.#watch(resource, { namespace, name });
    if (fresh || reading.seen === undefined || isOutdated(reading)) {
      reading.seen = reading.news = undefined;
      reading.seen = (await this.cluster.objects.get(resource, name, namespace)) ?? null;
    }
    return reading.seen ?? undefined;
  }

  async list(
    resource: Resource,
    namespace?: string,
    options?: { labelSelector?: string },
  ): Promise<KubeObject[]> {
    const listedBefore = this.#readings.get(keyOf(resource, { namespace }))?.round === this.#round;
    const reading = await this.#watch(resource, { namespace });
    if (!listedBefore) reading.news = undefined;
    return this.cluster.objects.list(resource, namespace, options);
  }

  schemaOf(resource: Resource): Promise<Schema | undefined> {
    return this.cluster.objects.schemaOf(resource);
  }

  managedFields(resource: Resource, object: KubeObject): Promise<ManagedFields[]> {
    return this.cluster.objects.managedFields(resource, object);
  }

  dryRunUpdate(resource: Resource, object: KubeObject): Promise<KubeObject> {
    return this.cluster.objects.dryRunUpdate(resource, object);
  }

  wrote(resource: Resource, { metadata }: KubeObject, seen: KubeObject | undefined): void {
    const reading = this.#readings.get(keyOf(resource, metadata));
    if (reading) reading.seen = seen;
  }

  async #watch(resource: Resource, { namespace, name }: Scope): Promise<Reading> {
    const scope = { namespace: (resource.namespaced && namespace) || undefined, name };
    const key = keyOf(resource, scope);
    const reading: Reading = this.#readings.get(key) ?? {
      round: this.#round,
      subscription: this.cluster.changes.subscribe(resource, scope, (event) => this.#hear(reading, event)),
    };
    this.#readings.set(key, reading);
    reading.round = this.#round;
    await reading.subscription.started;
    return reading;
  }

  #hear(reading: Reading, event?: WatchEvent): void {
    reading.news =
      event && reading.news !== 'unknown'
        ? { version: event.object.metadata.resourceVersion, deleted: event.type === 'DELETED' }
        : 'unknown';
    if (!this.#reading && isOutdated(reading)) this.onChange();
  }

  #endRoundsBefore(round: number): void {
    for (const [key, reading] of this.#readings) {
      if (reading.round >= round) continue;
      reading.subscription.end();
      this.#readings.delete(key);
    }
  }
}

function keyOf({ apiVersion, plural, namespaced }: Resource, { namespace, name }: Scope): string {
  return [apiVersion, plural, namespaced ? namespace : '', name].join('/');
}
