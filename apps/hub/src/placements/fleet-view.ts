import { Injectable } from '@nestjs/common';
import { KINDS } from '#api';
import type { AddOnPlacementScore, ManagedCluster, ManagedClusterSet } from '#api';
import type { Informer } from '#kube';
import { boundSets, withDesiredTaints, type Fleet } from '#placement';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';

const LEAST_DELAY_MS = 50;
const CLUSTERS_PER_MS_OF_DELAY = 10;

/** The cached fleet, as scheduling should see it. */
@Injectable()
export class FleetView {
  readonly scores: Informer<AddOnPlacementScore>;
  readonly #tainted = new WeakMap<ManagedCluster, ManagedCluster>();

  constructor(private readonly cache: HubCache) {
    this.scores = cache.add(KINDS.AddOnPlacementScore);
  }

  fleet(namespace: string): Fleet {
    return {
      clusters: this.cache.clusters.list().map((cluster) => this.tainted(cluster)),
      sets: this.cache.clusterSets.list(),
      bindings: this.cache.clusterSetBindings.byIndex(BY_NAMESPACE, namespace),
      decisions: this.cache.placementDecisions.list(),
      scores: this.scores.list(),
    };
  }

  /** With the taints that it is about to get, so that a cluster with no agent is not selected for a moment. */
  tainted(cluster: ManagedCluster): ManagedCluster {
    const tainted = this.#tainted.get(cluster) ?? withDesiredTaints(cluster, Date.now());
    if (tainted !== cluster) this.#tainted.set(cluster, tainted);
    return tainted;
  }

  setsBoundTo(namespace: string): ManagedClusterSet[] {
    const bindings = this.cache.clusterSetBindings.byIndex(BY_NAMESPACE, namespace);
    const sets = bindings.flatMap(({ metadata }) => this.cache.clusterSets.get(metadata.name) ?? []);
    return boundSets(namespace, sets, bindings);
  }

  /** When to act on a change to one cluster. A pass costs more in a larger fleet, so more changes share it. */
  batchEndsAtMs(): number {
    return (
      Date.now() + Math.max(LEAST_DELAY_MS, Math.ceil(this.cache.clusters.size / CLUSTERS_PER_MS_OF_DELAY))
    );
  }
}
