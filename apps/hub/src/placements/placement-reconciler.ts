import { Injectable } from '@nestjs/common';
import { LABELS, type ManagedCluster, type Placement } from '#api';
import { KubeClient, objectKey } from '#kube';
import { isAffectedBy, isScheduledElsewhere, readsScores, surveyFleet, type Decide } from '#placement';
import { CachedWrites } from '../cache/cached-writes.js';
import { BY_NAMESPACE, BY_PLACEMENT, HubCache } from '../cache/hub-cache.js';
import { TimeSlices } from '../queue/time-slices.js';
import { WorkQueue } from '../queue/work-queue.js';
import { DecisionWriter } from './decision-writer.js';
import { FleetView } from './fleet-view.js';

const KIND = 'placement';

/** Schedules each Placement. The status is written last: its digest is what says that the decisions are whole. */
@Injectable()
export class PlacementReconciler {
  readonly #writes: CachedWrites<Placement>;
  /** Placements that nothing has touched since their last pass here, and until when that result holds. */
  readonly #settledUntilMs = new Map<string, number>();
  #lastChoice: Promise<unknown> = Promise.resolve();

  constructor(
    client: KubeClient,
    private readonly cache: HubCache,
    private readonly queue: WorkQueue,
    private readonly view: FleetView,
    private readonly decisions: DecisionWriter,
    private readonly slices: TimeSlices,
  ) {
    this.#writes = new CachedWrites(client, cache.placements);
    queue.register(KIND, {
      reconcile: (key, signal) => this.#reconcile(key, signal),
      keys: () => this.#unsettled(),
    });
    this.#followOwnObjects();
    this.#followFleet();
  }

  #unsettled(): string[] {
    const { placements, placementDecisions } = this.cache;
    const keys = [...placements.keys(), ...placementDecisions.indexValues(BY_PLACEMENT)];
    return keys.filter((key) => (this.#settledUntilMs.get(key) ?? 0) <= Date.now());
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<{ wakeAtMs?: number } | void> {
    const placement = this.cache.placements.get(key);
    if (!placement) return this.decisions.removeOrphans(key, signal);
    if (placement.metadata.deletionTimestamp) return;
    if (isScheduledElsewhere(placement)) {
      // A status of ours would contradict every decision that the other scheduler writes.
      if (placement.status?.decisionsDigest) await this.#writes.setStatus(placement, undefined, signal);
      return;
    }

    const { namespace = '' } = placement.metadata;
    // Whatever replaced the Placement has asked for another pass.
    const isWanted = (): boolean => !signal.aborted && this.cache.placements.get(key) === placement;
    const survey = surveyFleet(placement, this.view.fleet(namespace), Date.now());
    const decide = await this.slices.finish(namespace, survey, isWanted);
    if (!decide) return;
    if (placement.spec.numberOfClusters === undefined) return this.#store(placement, decide, signal);
    // Balance reads the other Placements' decisions. Two choices at once would both move to the same cluster.
    const choice = this.#lastChoice.then(() =>
      isWanted() ? this.#store(placement, decide, signal) : undefined,
    );
    this.#lastChoice = Promise.allSettled([choice]);
    return choice;
  }

  async #store(placement: Placement, decide: Decide, signal: AbortSignal): Promise<{ wakeAtMs?: number }> {
    const key = objectKey(placement.metadata);
    const { status, decisions, recheckAtMs } = decide(this.cache.placementDecisions.list());
    this.#settledUntilMs.set(key, recheckAtMs ?? Infinity);
    try {
      await this.decisions.write(key, decisions, signal);
      await this.#writes.setStatus(placement, status, signal);
    } catch (error) {
      this.#settledUntilMs.delete(key);
      throw error;
    }
    return { wakeAtMs: recheckAtMs };
  }

  #followOwnObjects(): void {
    this.cache.placements.onChange((next, previous, source) => {
      const placement = next ?? previous;
      if (placement && source !== 'write') this.#touch(objectKey(placement.metadata));
    });
    this.cache.placementDecisions.onChange((next, previous, source) => {
      if (source === 'write') return;
      for (const decision of [next, previous]) {
        const name = decision?.metadata.labels?.[LABELS.placement];
        if (name) this.#touch(objectKey({ namespace: decision.metadata.namespace, name }));
      }
    });
  }

  #followFleet(): void {
    const { clusters, clusterSets, clusterSetBindings, placements } = this.cache;
    clusters.onChange((next, previous) => this.#onCluster(next, previous));
    clusterSets.onChange((next, previous) => {
      if (next?.metadata.generation === previous?.metadata.generation) return;
      const name = (next ?? previous)?.metadata.name;
      for (const { metadata } of clusterSetBindings.list()) {
        if (metadata.name === name) this.#touchNamespace(metadata.namespace);
      }
    });
    clusterSetBindings.onChange((next, previous) => {
      if (next?.metadata.generation === previous?.metadata.generation) return;
      this.#touchNamespace((next ?? previous)?.metadata.namespace);
    });
    this.view.scores.onChange(() => {
      for (const { metadata } of placements.list().filter(readsScores)) {
        this.#touch(objectKey(metadata), this.view.batchEndsAtMs());
      }
    });
  }

  #onCluster(next: ManagedCluster | undefined, previous: ManagedCluster | undefined): void {
    if (!this.cache.hasSynced) return;
    const { view } = this;
    const change = { next: next && view.tainted(next), previous: previous && view.tainted(previous) };
    for (const namespace of this.cache.placements.indexValues(BY_NAMESPACE)) {
      const sets = view.setsBoundTo(namespace);
      for (const placement of this.cache.placements.byIndex(BY_NAMESPACE, namespace)) {
        if (isAffectedBy(placement, change, sets))
          this.#touch(objectKey(placement.metadata), view.batchEndsAtMs());
      }
    }
  }

  #touchNamespace(namespace = ''): void {
    for (const { metadata } of this.cache.placements.byIndex(BY_NAMESPACE, namespace))
      this.#touch(objectKey(metadata));
  }

  #touch(key: string, atMs?: number): void {
    this.#settledUntilMs.delete(key);
    if (atMs === undefined) this.queue.enqueue(KIND, key);
    else this.queue.enqueueAt(KIND, key, atMs);
  }
}
