import { Injectable } from '@nestjs/common';
import { KINDS, LABELS, type KubeObject, type PolicyRollout } from '#api';
import { KubeClient, type Informer } from '#kube';
import type { Standing } from '#planner';
import { ownersOf, type ReplicaState, type Rollout, type RolloutContent } from '#targeting';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { Copies } from '../rendering/copies.js';
import { ReplicaStore } from './replica-store.js';

const SAMPLE_SIZE = 20;

/**
 * Each cache lags by its own amount, and a watch can go silent. Before a step that cannot be taken back, these
 * checks compare the caches with what another hub recorded, or with the API server itself.
 */
@Injectable()
export class Freshness {
  readonly #confirmed = new WeakSet<RolloutContent>();

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly replicas: ReplicaStore,
    private readonly copies: Copies,
  ) {}

  /** Whether the record was made from newer objects than this hub has seen. */
  isBehind(rollout: Rollout, { metadata, status }: PolicyRollout): boolean {
    // A version beyond the record's own comes from a backup of another etcd, and says nothing about this one.
    const seenVersion = Number(status?.bookkeeping.seenVersion ?? 0);
    if (seenVersion > this.replicas.watchedVersion && seenVersion < Number(metadata.resourceVersion))
      return true;
    const generations = new Map(ownersOf(rollout).map(({ uid, generation }) => [uid, generation]));
    return (
      status?.owners.some(({ uid, generation }) => generation > (generations.get(uid) ?? Infinity)) ?? false
    );
  }

  /** Progressive counts clusters in flight, so it reads those that another hub released and the cache lacks. */
  async catchUpOnReleases(
    { namespace, members }: Rollout,
    { status }: PolicyRollout,
    signal: AbortSignal,
  ): Promise<void> {
    if (status?.strategy !== 'Progressive') return;
    const { releasing = [], cohorts = [] } = status.bookkeeping;
    const open = cohorts.flatMap((cohort) => cohort.open?.map(({ cluster }) => cluster) ?? []);
    for (const cluster of [...releasing, ...open]) {
      for (const { root } of members) {
        const policy = `${namespace}/${root.metadata.name}`;
        const replica = this.replicas.of(policy).get(cluster);
        const shown = replica && !replica.waiting && replica.release?.round === status.bookkeeping.round;
        if (!shown) await this.replicas.refresh(policy, cluster, signal);
      }
    }
  }

  /** Whether a sample of these clusters' replicas, and their reports, are as the API server has them. */
  async areReplicasLive(
    { namespace }: Rollout,
    clusters: readonly Standing[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const checks = clusters.slice(0, SAMPLE_SIZE).flatMap(({ target }) =>
      target.slots.map(async ({ policy, replica }) => {
        await this.replicas.refresh(`${namespace}/${policy}`, target.name, signal);
        const live = this.replicas.of(`${namespace}/${policy}`).get(target.name);
        return live?.stampMs === replica?.stampMs && live?.outcome === replica?.outcome;
      }),
    );
    return (await Promise.all(checks)).every(Boolean);
  }

  /** A soak ends for the lack of bad news, which a silent watch lacks too. A sample is read, from the latest waves. */
  async areSoaksLive(clusters: readonly Standing[], signal: AbortSignal): Promise<boolean> {
    const checks = clusters
      .filter(({ passed, finished }) => passed && !finished)
      .slice(-SAMPLE_SIZE)
      .flatMap(({ target }) => target.slots.flatMap(({ replica }) => replica ?? []))
      .map((replica) => this.replicas.isCurrent(replica as ReplicaState, signal));
    return (await Promise.all(checks)).every(Boolean);
  }

  /** Whether the policies, sets, bindings, overrides and template inputs behind this content are the live ones. */
  async isContentLive(content: RolloutContent, signal: AbortSignal): Promise<boolean> {
    if (this.#confirmed.has(content)) return true;
    const { namespace } = content.rollout;
    const { policies, policySets, placementBindings } = this.cache;
    const checks = await Promise.all([
      this.#matches(policies, namespace, 'generation', signal),
      this.#matches(policySets, namespace, 'generation', signal),
      this.#matches(placementBindings, namespace, 'generation', signal),
      ...[...content.members.values()].map(({ source, inputs }) => this.copies.isCurrent(source, inputs)),
    ]);
    const isLive = checks.every(Boolean);
    if (isLive) this.#confirmed.add(content);
    return isLive;
  }

  /** Whether all that decides where the namespace's policies go is as the API server has it. */
  async isPlacementLive(namespace: string, signal: AbortSignal): Promise<boolean> {
    const { cache } = this;
    const checks = await Promise.all([
      this.#matches(cache.policies, namespace, 'generation', signal),
      this.#matches(cache.policySets, namespace, 'generation', signal),
      ...[
        cache.placementBindings,
        cache.placements,
        cache.placementDecisions,
        cache.placementRules,
        cache.clusterSetBindings,
      ].map((informer) =>
        this.#matches(informer as Informer<KubeObject>, namespace, 'resourceVersion', signal),
      ),
    ]);
    return checks.every(Boolean);
  }

  /** Compares with the cache as it is at the call, which is when the caller's plan was made. */
  async #matches<T extends KubeObject>(
    informer: Informer<T>,
    namespace: string,
    field: 'generation' | 'resourceVersion',
    signal: AbortSignal,
  ): Promise<boolean> {
    const cached = new Map(
      informer.byIndex(BY_NAMESPACE, namespace).map(({ metadata }) => [metadata.uid, metadata[field]]),
    );
    const labelSelector = informer.resource === KINDS.Policy ? `!${LABELS.rootPolicy}` : undefined;
    const live = await this.client.list(informer.resource, {
      namespace,
      labelSelector,
      metadataOnly: true,
      signal,
    });
    return (
      live.length === cached.size &&
      live.every(({ metadata }) => cached.get(metadata.uid) === metadata[field])
    );
  }
}
