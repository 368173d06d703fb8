import { ForbiddenException, Inject, Injectable } from '@nestjs/common';
import { compareNames, KINDS, type ManagedCluster } from '#api';
import { allItems } from '#kube';
import {
  clusterPolicy,
  clusterView,
  page,
  placingsOn,
  standingOf,
  type Cluster,
  type ClusterDetail,
  type ClusterPolicy,
  type Page,
  type PageQuery,
  type Placing,
} from '#steering';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { DesiredState, RolloutViews, type ReplicaTransport } from '#engine';
import { Authorization, filtered } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';
import { found } from '../http/targets.js';
import { TRANSPORT } from '../../transport/transport.module.js';
import { reportersOn } from './reporters.js';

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

  page(query: PageQuery): Page<Cluster> {
    const all = this.cache.clusters.list().map((cluster) => ({ name: cluster.metadata.name, cluster }));
    const { items, ...rest } = page(all, ({ name }) => name, query, new Date());
    return { items: items.map(({ cluster }) => this.#view(cluster)), ...rest };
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
    const { name } = cluster.metadata;
    return clusterView(cluster, this.transport.presence(name), reportersOn(this.transport, name), Date.now());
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
    const { targeting, rollout: name, cluster, policy } = placing;
    const { namespace } = targeting;
    const { rollout, position, slots } = (await this.views.placeOf(cluster, `${namespace}/${name}`)) ?? {};
    const slot = slots?.find((each) => each.policy === policy);
    const replica = this.transport.of(`${namespace}/${policy}`).get(cluster);
    const explained = clusterPolicy(placing, position ?? {}, Date.now());
    return { ...explained, ...standingOf(explained, { rollout, position, slot, replica }) };
  }
}
