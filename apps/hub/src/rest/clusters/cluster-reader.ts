import { ForbiddenException, Inject, Injectable } from '@nestjs/common';
import { compareNames, KINDS, type ManagedCluster } from '#api';
import { allItems } from '#kube';
import {
  clusterPolicy,
  clusterView,
  placingsOn,
  type Cluster,
  type ClusterDetail,
  type ClusterPolicy,
  type Placing,
} from '#steering';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { DesiredState, RolloutViews, type ReplicaTransport } from '#engine';
import { Authorization, filtered } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';
import { found } from '../http/targets.js';
import { TRANSPORT } from '../../transport/transport.module.js';

/** What REST shows of the fleet. */
@Injectable()
export class ClusterReader {
  constructor(
    private readonly cache: HubCache,
    private readonly desiredState: DesiredState,
    private readonly views: RolloutViews,
    private readonly authorization: Authorization,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
  ) {}

  all(): Cluster[] {
    return this.cache.clusters.list().map((cluster) => this.#view(cluster));
  }

  /** A cluster is shared by namespaces, so each policy on it is shown only to those who may read its rollout. */
  async detail(name: string, caller: Caller): Promise<ClusterDetail> {
    const cluster = this.cache.clusters.get(name);
    const mayReadCluster = await this.authorization.mayRead(caller, KINDS.ManagedCluster, { name });
    const placings = await filtered(cluster ? await this.#placings(name) : [], ({ targeting, rollout }) =>
      this.authorization.mayRead(caller, KINDS.PolicyRollout, {
        namespace: targeting.namespace,
        name: rollout,
      }),
    );
    // The same answer whether or not the cluster exists, so that names cannot be probed.
    if (!mayReadCluster && placings.length === 0) {
      throw new ForbiddenException(
        `${caller.username} may get neither cluster ${name} nor a rollout that reaches it.`,
      );
    }
    const { labels, kubernetesVersion, ...view } = this.#view(found(cluster, KINDS.ManagedCluster, { name }));
    return {
      ...view,
      ...(mayReadCluster && { labels, kubernetesVersion }),
      policies: await Promise.all(placings.map((placing) => this.#explained(placing))),
      now: new Date().toISOString(),
    };
  }

  #view(cluster: ManagedCluster): Cluster {
    return clusterView(cluster, this.transport.presence(cluster.metadata.name)?.renewedAtMs);
  }

  async #placings(cluster: string): Promise<Placing[]> {
    const replicas = await allItems(this.transport.readAll({ cluster }));
    return [...this.cache.policies.indexValues(BY_NAMESPACE)].sort(compareNames).flatMap((namespace) => {
      const policies = this.cache.policies
        .byIndex(BY_NAMESPACE, namespace)
        .map(({ metadata }) => metadata.name);
      return placingsOn(cluster, this.desiredState.targeting(namespace), policies, replicas);
    });
  }

  async #explained(placing: Placing): Promise<ClusterPolicy> {
    const clusters = await this.views.clusters(placing.targeting.namespace, placing.rollout);
    return clusterPolicy(placing, clusters?.find(({ name }) => name === placing.cluster) ?? {}, Date.now());
  }
}
