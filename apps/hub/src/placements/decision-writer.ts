import { Injectable } from '@nestjs/common';
import { KINDS, sameJson, type PlacementDecision } from '#api';
import { KubeClient, parseObjectKey } from '#kube';
import { CachedWrites } from '../cache/cached-writes.js';
import { BY_PLACEMENT, HubCache } from '../cache/hub-cache.js';

const WRITES_IN_FLIGHT = 16;

/** Makes a Placement's decisions what they should be, touching only those that differ. */
@Injectable()
export class DecisionWriter {
  readonly #writes: CachedWrites<PlacementDecision>;

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
  ) {
    this.#writes = new CachedWrites(client, cache.placementDecisions);
  }

  async write(
    placementKey: string,
    wanted: readonly PlacementDecision[],
    signal: AbortSignal,
  ): Promise<void> {
    await inParallel(wanted, (decision) => this.#put(decision, signal));
    // Surplus ones go last, so that a reader who does not check the digest sees too many clusters, not too few.
    const names = new Set(wanted.map(({ metadata }) => metadata.name));
    const surplus = this.#stored(placementKey).filter(({ metadata }) => !names.has(metadata.name));
    await inParallel(surplus, (decision) => this.#writes.delete(decision, signal));
  }

  /** Removes what a deleted Placement owned, without waiting for a garbage collector that may not run. */
  async removeOrphans(placementKey: string, signal: AbortSignal): Promise<void> {
    const orphans = this.#stored(placementKey).filter(({ metadata }) =>
      metadata.ownerReferences?.some(({ kind }) => kind === KINDS.Placement.kind),
    );
    if (orphans.length === 0) return;
    if (await this.client.get(KINDS.Placement, parseObjectKey(placementKey), { signal })) return;
    await inParallel(orphans, (decision) => this.#writes.delete(decision, signal));
  }

  #stored(placementKey: string): PlacementDecision[] {
    return this.cache.placementDecisions.byIndex(BY_PLACEMENT, placementKey);
  }

  async #put(wanted: PlacementDecision, signal: AbortSignal): Promise<void> {
    const { labels, ownerReferences } = wanted.metadata;
    let stored =
      this.cache.placementDecisions.get(wanted.metadata) ?? (await this.#writes.create(wanted, signal));
    const isLabelled = sameJson(stored.metadata.labels, { ...stored.metadata.labels, ...labels });
    const isOwned = stored.metadata.ownerReferences?.some(({ uid }) => uid === ownerReferences?.[0]?.uid);
    if (!isLabelled || !isOwned)
      stored = await this.#writes.patch(stored, { metadata: { labels, ownerReferences } }, signal);
    await this.#writes.setStatus(stored, wanted.status, signal);
  }
}

/** Ends only when nothing is in flight, even after a failure, so that the next pass starts from a quiet state. */
async function inParallel<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const remaining = items.values();
  const workers = Array.from({ length: WRITES_IN_FLIGHT }, async () => {
    for (const item of remaining) await work(item);
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
