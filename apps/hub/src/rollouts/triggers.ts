import { Injectable } from '@nestjs/common';
import { LABELS, sameJson } from '#api';
import type { KubeObject, ManagedCluster, PlacementBinding, PolicySet } from '#api';
import { objectKey, type ChangeSource, type Informer } from '#kube';
import { isReachable, type ReplicaState } from '#targeting';
import { Heartbeats } from '../cache/heartbeats.js';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { Copies } from '../rendering/copies.js';
import { Catalog } from './catalog.js';
import { rolloutKey, splitKey } from './keys.js';
import { Memories } from './memory.js';
import { Pacer } from './pacer.js';
import { ReplicaStore } from './replica-store.js';
import { RolloutViews } from './rollout-views.js';
import { RootStatus } from './root-status.js';

type Urgency = 'interrupt' | 'now' | 'soon';

/** Turns each change in the caches into passes over the rollouts that it bears on. */
@Injectable()
export class Triggers {
  constructor(
    private readonly cache: HubCache,
    private readonly catalog: Catalog,
    private readonly replicas: ReplicaStore,
    private readonly memories: Memories,
    private readonly pacer: Pacer,
    private readonly views: RolloutViews,
    private readonly rootStatus: RootStatus,
    copies: Copies,
    heartbeats: Heartbeats,
  ) {
    // The first sweep covers all that the caches hold as they fill.
    void cache.synced.then(() => {
      this.#followPolicies();
      this.#followPlacements();
      this.#followClusters();
      replicas.onChange((next, previous, source) => this.#onReplica(next, previous, source));
      heartbeats.onChange((cluster) => this.#onHeartbeat(cluster));
      copies.onChange((namespace, name) => {
        catalog.dropPolicy(namespace, name);
        this.#touch(namespace, [name], 'interrupt');
      });
    });
  }

  #followPolicies(): void {
    const { policies, policySets, placementBindings, rollouts } = this.cache;
    this.#follow(policies, definitionOf, (namespace, [policy]) =>
      this.#touch(namespace, [policy.metadata.name], 'interrupt'),
    );
    this.#follow(policySets, definitionOf, (namespace, sets) => {
      this.#call(rolloutKey(namespace, 'PolicySet', sets[0].metadata.name), 'interrupt');
      this.#rebind(
        namespace,
        sets.flatMap(({ spec }) => spec.policies),
      );
    });
    this.#follow(placementBindings, definitionOf, (namespace, bindings) => {
      this.#rebind(namespace, this.#subjectsOf(namespace, bindings));
    });
    rollouts.onChange((next, previous, source) => {
      const key = objectKey(((next ?? previous) as KubeObject).metadata);
      this.views.invalidate(key);
      const ordered = next?.metadata.generation !== previous?.metadata.generation;
      // A pass knows of its own writes. An order that this hub stored for a caller is news to it.
      if (source === 'write' && !(ordered && next && previous)) return;
      if (ordered) this.pacer.interrupt(key);
      else if (!sameJson(next?.status?.checks, previous?.status?.checks)) this.pacer.now(key);
      // Another hub wrote it, or a person did, and only a pass can tell which.
      else this.pacer.soon(key);
    });
  }

  #followPlacements(): void {
    const { placements, placementRules, placementDecisions, clusterSetBindings } = this.cache;
    const boundTo = (namespace: string, name?: string): string[] => {
      const bindings = this.catalog.objects.bindings(namespace);
      return this.#subjectsOf(
        namespace,
        bindings.filter(({ placementRef }) => !name || placementRef.name === name),
      );
    };
    const redecided = (namespace: string, placement: string | undefined, chosen: readonly string[]): void => {
      const policies = boundTo(namespace, placement);
      for (const policy of policies) this.memories.forgetDepartures(`${namespace}/${policy}`, chosen);
      this.#touch(namespace, policies, 'soon');
    };
    const chosenBy = (status?: { decisions?: { clusterName?: string }[] }): string[] =>
      status?.decisions?.flatMap(({ clusterName }) => clusterName ?? []) ?? [];
    this.#follow(placements, undefined, (namespace, [{ metadata }]) =>
      redecided(namespace, metadata.name, []),
    );
    this.#follow(placementRules, undefined, (namespace, rules) => {
      redecided(
        namespace,
        rules[0].metadata.name,
        rules.flatMap(({ status }) => chosenBy(status)),
      );
    });
    this.#follow(placementDecisions, undefined, (namespace, decisions) => {
      for (const { metadata, status } of decisions)
        redecided(namespace, metadata.labels?.[LABELS.placement], chosenBy(status));
    });
    this.#follow(clusterSetBindings, definitionOf, (namespace) =>
      this.#rebind(namespace, boundTo(namespace)),
    );
  }

  #followClusters(): void {
    this.cache.clusterSets.onChange((next, previous) => {
      if (next?.metadata.generation === previous?.metadata.generation) return;
      this.catalog.drop();
      for (const key of this.cache.rollouts.keys()) this.#call(key, 'soon');
    });
    this.cache.clusters.onChange((next, previous) => {
      if (next && previous && sameJson(traitsOf(next), traitsOf(previous))) return;
      const { name } = ((next ?? previous) as ManagedCluster).metadata;
      this.catalog.drop();
      // A decision may name a cluster before the cache has it.
      const policies = next && previous ? this.replicas.policies(name) : this.cache.policies.keys();
      // A cluster may seem to leave just before it is found to be offline, and again as it comes back.
      const flipped = next && previous && isReachable(next) !== isReachable(previous);
      for (const policy of policies) {
        if (flipped) this.memories.forgetDepartures(policy, [name]);
        const root = splitKey(policy);
        this.#touch(root.namespace, [root.name], 'soon');
      }
    });
  }

  /** Calls `changed` with the object's new and old form, whichever exist, unless `essence` is the same in both. */
  #follow<T extends KubeObject>(
    informer: Informer<T>,
    essence: ((object: T) => unknown) | undefined,
    changed: (namespace: string, forms: [T, ...T[]]) => void,
  ): void {
    informer.onChange((next, previous) => {
      if (essence && next && previous && sameJson(essence(next), essence(previous))) return;
      const forms = [next, previous].filter((form) => form !== undefined) as [T, ...T[]];
      const { namespace = '' } = forms[0].metadata;
      this.catalog.drop(namespace);
      changed(namespace, forms);
    });
  }

  #onReplica(next: ReplicaState | undefined, previous: ReplicaState | undefined, source: ChangeSource): void {
    const { policy, cluster } = (next ?? previous) as ReplicaState;
    const { namespace, name } = splitKey(policy);
    if (!next) this.memories.forgetDepartures(policy, [cluster]);
    const own = rolloutKey(namespace, 'Policy', name);
    const rewritten = !next || !previous || next.seal !== previous.seal || next.edited || next.relabelled;
    const reported = !rewritten && !next.waiting;
    for (const key of new Set([
      own,
      ...this.catalog.rolloutsUsing(policy),
      ...this.#setKeys(namespace, name),
    ])) {
      this.views.invalidate(key);
      const isWriter = this.cache.rollouts.get(key)?.metadata.uid === next?.release?.record;
      if (source === 'write' && isWriter) continue;
      if (rewritten) this.pacer.soon(key);
      else if (reported && isWriter) this.#onReport(key, next, previous);
      else this.rootStatus.request(key);
    }
  }

  #onReport(key: string, next: ReplicaState, previous: ReplicaState): void {
    const memory = this.memories.of(key);
    const worse =
      next.outcome !== previous.outcome && (previous.outcome === 'Succeeded' || next.outcome === 'Failed');
    const { halt, strategy } = this.cache.rollouts.get(key)?.status ?? {};
    if (worse && !halt && strategy !== 'All') memory.interrupted = true;
    if (next.outcome !== 'Succeeded' || !memory.unreported.delete(next.cluster)) this.pacer.soon(key);
    else if (memory.unreported.size === 0) this.pacer.now(key);
    // Only Progressive has a use for one success, which frees a slot. The others wait for the whole wave.
    else this.pacer[strategy === 'Progressive' ? 'soon' : 'later'](key);
  }

  #onHeartbeat(cluster: string): void {
    for (const [key, { silent }] of this.memories.all()) {
      if (!silent.delete(cluster)) continue;
      this.views.invalidate(key);
      this.pacer[silent.size === 0 ? 'now' : 'soon'](key);
    }
  }

  /** The policies' routes changed, so any grace period starts over. */
  #rebind(namespace: string, policies: readonly string[]): void {
    for (const policy of policies) this.memories.forgetDepartures(`${namespace}/${policy}`);
    this.#touch(namespace, policies, 'interrupt');
  }

  #touch(namespace: string, policies: readonly string[], urgency: Urgency): void {
    const keys = policies.flatMap((name) => [
      rolloutKey(namespace, 'Policy', name),
      ...this.#setKeys(namespace, name),
      ...this.catalog.rolloutsUsing(`${namespace}/${name}`),
    ]);
    for (const key of new Set(keys)) this.#call(key, urgency);
  }

  #call(key: string, urgency: Urgency): void {
    this.views.invalidate(key);
    this.pacer[urgency](key);
  }

  #sets(namespace: string): PolicySet[] {
    return this.cache.policySets.byIndex(BY_NAMESPACE, namespace);
  }

  #setKeys(namespace: string, policy: string): string[] {
    return this.#sets(namespace)
      .filter(({ spec }) => spec.policies.includes(policy))
      .map(({ metadata }) => rolloutKey(namespace, 'PolicySet', metadata.name));
  }

  #subjectsOf(namespace: string, bindings: readonly PlacementBinding[]): string[] {
    return bindings
      .flatMap(({ subjects }) => subjects)
      .flatMap(({ kind, name }) =>
        kind === 'Policy' ? name : (this.cache.policySets.get({ namespace, name })?.spec.policies ?? []),
      );
  }
}

/** All but the status. */
function definitionOf({ metadata }: KubeObject): unknown {
  return [metadata.generation, metadata.labels, metadata.annotations, metadata.deletionTimestamp];
}

/** What a rollout takes from a cluster itself, and not from a placement's decisions or a template's look-up. */
function traitsOf(cluster: ManagedCluster): unknown {
  return [
    cluster.metadata.uid,
    cluster.metadata.labels,
    cluster.spec?.taints,
    cluster.status?.clusterClaims,
    cluster.status?.version,
    isReachable(cluster),
  ];
}
