import { Injectable } from '@nestjs/common';
import { ANNOTATIONS, sameJson, setCondition } from '#api';
import type { ManagedCluster, ManagedClusterSet, ManagedClusterSetBinding } from '#api';
import { KubeClient, objectKey } from '#kube';
import { boundCondition, BUILT_IN_SETS, emptySetCondition, isMember } from '#placement';
import { CachedWrites } from '../cache/cached-writes.js';
import { HubCache } from '../cache/hub-cache.js';
import { WorkQueue } from '../queue/work-queue.js';

const SET = 'cluster-set';
const BINDING = 'cluster-set-binding';
/** A set's condition counts its members. While a fleet joins, it is written at most this often. */
const RECOUNT_AFTER_MS = 1000;

/** Keeps the `default` and `global` sets, and the conditions of all sets and their bindings. */
@Injectable()
export class ClusterSetReconciler {
  readonly #sets: CachedWrites<ManagedClusterSet>;
  readonly #bindings: CachedWrites<ManagedClusterSetBinding>;

  constructor(
    client: KubeClient,
    private readonly cache: HubCache,
    private readonly queue: WorkQueue,
  ) {
    const { clusters, clusterSets, clusterSetBindings } = cache;
    this.#sets = new CachedWrites(client, clusterSets);
    this.#bindings = new CachedWrites(client, clusterSetBindings);
    queue.register(SET, {
      reconcile: (name, signal) => this.#reconcileSet(name, signal),
      keys: () => [...BUILT_IN_SETS.map((set) => set.metadata.name), ...clusterSets.keys()],
    });
    queue.register(BINDING, {
      reconcile: (key, signal) => this.#reconcileBinding(key, signal),
      keys: () => clusterSetBindings.keys(),
    });

    clusters.onChange((next, previous) => this.#onCluster(next, previous));
    clusterSets.onChange((next, previous, source) => {
      const name = (next ?? previous)?.metadata.name ?? '';
      if (source !== 'write') queue.enqueue(SET, name);
      if (next && previous) return;
      for (const { metadata, spec } of clusterSetBindings.list()) {
        if (spec.clusterSet === name) queue.enqueue(BINDING, objectKey(metadata));
      }
    });
    clusterSetBindings.onChange((next, _, source) => {
      if (next && source !== 'write') queue.enqueue(BINDING, objectKey(next.metadata));
    });
  }

  #onCluster(next: ManagedCluster | undefined, previous: ManagedCluster | undefined): void {
    if (!this.cache.hasSynced) return;
    if (next && previous && sameJson(next.metadata.labels, previous.metadata.labels)) return;
    for (const set of this.cache.clusterSets.list()) {
      const [isIn, wasIn] = [next, previous].map((cluster) => !!cluster && isMember(set, cluster));
      if (isIn !== wasIn) this.queue.enqueueAt(SET, set.metadata.name, Date.now() + RECOUNT_AFTER_MS);
    }
  }

  async #reconcileSet(name: string, signal: AbortSignal): Promise<void> {
    const builtIn = BUILT_IN_SETS.find((set) => set.metadata.name === name);
    const set = builtIn ? await this.#restore(builtIn, signal) : this.cache.clusterSets.get(name);
    if (!set) return;
    const condition = emptySetCondition(set, this.cache.clusters.list());
    await this.#sets.setStatus(
      set,
      { conditions: setCondition(set.status?.conditions, condition, Date.now()) },
      signal,
    );
  }

  async #restore(builtIn: ManagedClusterSet, signal: AbortSignal): Promise<ManagedClusterSet> {
    const set = this.cache.clusterSets.get(builtIn.metadata.name);
    if (!set) return this.#sets.create(builtIn, signal);
    const wanted = builtIn.spec?.clusterSelector;
    const optedOut = set.metadata.annotations?.[ANNOTATIONS.autoUpdate]?.toLowerCase() === 'false';
    if (optedOut || sameJson(set.spec?.clusterSelector, wanted)) return set;
    // In a merge patch only null removes what an edit has added.
    const labelSelector = wanted?.labelSelector ? { matchLabels: null, matchExpressions: null } : null;
    return this.#sets.patch(set, { spec: { clusterSelector: { ...wanted, labelSelector } } }, signal);
  }

  async #reconcileBinding(key: string, signal: AbortSignal): Promise<void> {
    const binding = this.cache.clusterSetBindings.get(key);
    if (!binding) return;
    const condition = boundCondition(
      binding,
      this.cache.clusterSets.get(binding.spec.clusterSet) !== undefined,
    );
    const conditions = setCondition(binding.status?.conditions, condition, Date.now());
    await this.#bindings.setStatus(binding, { conditions }, signal);
  }
}
