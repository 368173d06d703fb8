import { sameJson, type KubeObject } from '#api';
import type { Informer, KubeClient } from '#kube';

/** Writes to a cached kind. Each holds only if the object is still as cached, and the cache sees it at once. */
export class CachedWrites<T extends KubeObject & { status?: object }> {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: Informer<T>,
  ) {}

  async create(object: T, signal: AbortSignal): Promise<T> {
    return this.#absorb(await this.client.create(this.cache.resource, object, { signal }));
  }

  async patch(object: T, changes: { metadata?: object; spec?: object }, signal: AbortSignal): Promise<T> {
    const metadata = { ...changes.metadata, resourceVersion: object.metadata.resourceVersion };
    const patch = { ...changes, metadata };
    return this.#absorb(await this.client.patch<T>(this.cache.resource, object.metadata, patch, { signal }));
  }

  /** Writes nothing if the status is already so. */
  async setStatus(object: T, status: T['status'], signal: AbortSignal): Promise<T> {
    if (sameJson(object.status, status)) return object;
    return this.#absorb(
      await this.client.updateStatus(this.cache.resource, { ...object, status }, { signal }),
    );
  }

  async delete({ metadata }: T, signal: AbortSignal): Promise<void> {
    const preconditions = { uid: metadata.uid, resourceVersion: metadata.resourceVersion };
    await this.client.delete(this.cache.resource, metadata, { preconditions, signal });
    this.cache.forget(metadata);
  }

  #absorb(reply: T): T {
    this.cache.absorb(reply);
    return reply;
  }
}
