import { LABELS, ROLLOUT_MARK_ANNOTATION, sameJson } from '#api';
import type { KubeObject, ManagedCluster, PlacementBinding, PolicySet } from '#api';
import { agentKindOf } from '#protocol';
import { isReachable, type ReplicaState } from '#targeting';
import type { DesiredState } from './desired-state.js';
import { crdDigest } from './crds.js';
import { keyOf, rolloutKey, splitKey } from './keys.js';
import type { Cleanup } from './cleanup.js';
import type { Reservations } from './reservations.js';
import type { Memories } from './memory.js';
import type { Pacer } from './pacer.js';
import type { RolloutViews } from './rollout-views.js';
import type { RootStatus } from './root-status.js';
import type { Cached, Ports } from './ports.js';
import { affectedByEdit } from './strategy-edits.js';
import type { ChangeSource } from './transport.js';

type Urgency = 'interrupt' | 'now' | 'soon';

/** Turns each change in the caches into passes over the rollouts that it bears on. */
export class Triggers {
  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly memories: Memories,
    private readonly pacer: Pacer,
    private readonly views: RolloutViews,
    private readonly rootStatus: RootStatus,
    private readonly cleanup: Cleanup,
    private readonly reservations: Reservations,
  ) {}

  /** Call this once the caches are full. The first sweep covers all that they hold by then. */
  start(): void {
    const { transport, rendering } = this.ports;
    this.#followPolicies();
    this.#followMarks('Policy');
    this.#followMarks('PolicySet');
    this.#followPlacements();
    this.#followClusters();
    this.#followFleetRules();
    this.#followCrds();
    transport.onChange((next, previous, source) => this.#onReplica(next, previous, source));
    transport.onPresence((cluster) => this.#onHeartbeat(cluster));
    // An object that templates look up may change many times a second, mostly in fields that they do not read.
    // So this stops no writes: if a revision did change, the slice under way is the old one's last.
    rendering.onChange((namespace, name) => {
      this.desiredState.dropPolicy(namespace, name);
      this.#touch(namespace, [name], 'soon');
    });
  }

  #followPolicies(): void {
    const { cached } = this.ports.desired;
    cached.Policy.onChange((next, previous) => {
      if (previous && !next) this.cleanup.noteDeletion(previous);
      if (!next || !previous || next.metadata.generation !== previous.metadata.generation)
        this.reservations.invalidate();
    });
    this.#follow(cached.Policy, definitionOf, (namespace, [policy]) =>
      this.#touch(namespace, [policy.metadata.name], 'interrupt'),
    );
    this.#follow(cached.PolicySet, definitionOf, (namespace, sets) => {
      this.#call(rolloutKey(namespace, 'PolicySet', sets[0].metadata.name), 'interrupt');
      this.#rebind(
        namespace,
        sets.flatMap(({ spec }) => spec.policies),
      );
    });
    this.#follow(cached.PlacementBinding, definitionOf, (namespace, bindings) => {
      this.#rebind(namespace, this.#subjectsOf(namespace, bindings));
    });
    this.#follow(cached.PolicyOverride, definitionOf, (namespace) => {
      // Every policy's inputs cover all the overrides in its namespace, also those that do not name it.
      const names = cached.Policy.inNamespace(namespace).map(({ metadata }) => metadata.name);
      this.#touch(namespace, names, 'interrupt');
    });
    this.ports.records.onChange((next, previous, source) => {
      const key = keyOf((next ?? previous) as KubeObject);
      const ordered = next?.metadata.generation !== previous?.metadata.generation;
      this.views.invalidate(key, source === 'write' && !ordered);
      // A pass knows of its own writes. An order that this hub stored for a caller is news to it.
      if (source === 'write' && !(ordered && next && previous)) return;
      if (ordered) this.pacer.interrupt(key);
      else if (!sameJson(next?.status?.checks, previous?.status?.checks)) this.pacer.now(key);
      // Another hub wrote it, or a person did, and only a pass can tell which.
      else this.pacer.soon(key);
    });
  }

  /** A pass puts back a mark or a finalizer that someone took off. Nothing is rendered anew for that. */
  #followMarks(kind: 'Policy' | 'PolicySet'): void {
    this.ports.desired.cached[kind].onChange((next?: KubeObject, previous?: KubeObject) => {
      if (!next || !previous || sameJson(marksOf(next), marksOf(previous))) return;
      const { namespace = '', name } = next.metadata;
      const sets = kind === 'Policy' ? this.#setKeys(namespace, name) : [];
      for (const key of [rolloutKey(namespace, kind, name), ...sets]) this.pacer.soon(key);
    });
  }

  #followPlacements(): void {
    const { cached } = this.ports.desired;
    const boundTo = (namespace: string, name?: string): string[] => {
      const bindings = this.desiredState.objects.bindings(namespace);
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
    this.#follow(cached.Placement, undefined, (namespace, [{ metadata }]) =>
      redecided(namespace, metadata.name, []),
    );
    this.#follow(cached.PlacementRule, undefined, (namespace, rules) => {
      redecided(
        namespace,
        rules[0].metadata.name,
        rules.flatMap(({ status }) => chosenBy(status)),
      );
    });
    this.#follow(cached.PlacementDecision, undefined, (namespace, decisions) => {
      for (const { metadata, status } of decisions)
        redecided(namespace, metadata.labels?.[LABELS.placement], chosenBy(status));
    });
    this.#follow(cached.ManagedClusterSetBinding, definitionOf, (namespace) =>
      this.#rebind(namespace, boundTo(namespace)),
    );
  }

  #followClusters(): void {
    const { cached } = this.ports.desired;
    cached.ManagedClusterSet.onChange((next, previous) => {
      if (next?.metadata.generation === previous?.metadata.generation) return;
      this.desiredState.drop();
      for (const key of this.ports.records.keys()) this.#call(key, 'soon');
    });
    cached.ManagedCluster.onChange((next, previous) => {
      if (next && previous && sameJson(traitsOf(next), traitsOf(previous))) return;
      const { name } = ((next ?? previous) as ManagedCluster).metadata;
      this.desiredState.drop();
      // A decision may name a cluster before the cache has it.
      const policies = [
        ...this.ports.transport.policies(name),
        ...(next && previous ? [] : cached.Policy.keys()),
      ];
      // A cluster may seem to leave just before it is found to be offline, and again as it comes back.
      const flipped = next && previous && isReachable(next) !== isReachable(previous);
      for (const policy of policies) {
        if (flipped) this.memories.forgetDepartures(policy, [name]);
        const root = splitKey(policy);
        this.#touch(root.namespace, [root.name], 'soon');
      }
    });
  }

  #followCrds(): void {
    const { desired, records } = this.ports;
    let known = crdDigest(desired);
    desired.cached.CustomResourceDefinition.onChange(() => {
      const before = known;
      known = crdDigest(desired);
      if (known !== before) for (const key of records.keys()) this.#call(key, 'soon');
    });
  }

  #followFleetRules(): void {
    const { desired, records, transport } = this.ports;
    const { cached } = desired;
    // A deleted policy has no record any more, and its replicas may wait for a freeze to end.
    const touchAll = (wanted?: string): void => {
      for (const { namespace, name } of [...cached.Policy.keys(), ...transport.policies()].map(splitKey))
        if ((wanted ?? namespace) === namespace) this.#touch(namespace, [name], 'interrupt');
    };
    const isEdit = (next?: KubeObject, previous?: KubeObject): boolean =>
      next?.metadata.generation !== previous?.metadata.generation ||
      next?.metadata.uid !== previous?.metadata.uid;
    cached.FleetStrategy.onChange((next, previous) => {
      if (!isEdit(next, previous)) return;
      const { name } = ((next ?? previous) as KubeObject).metadata;
      const affected = affectedByEdit(this.ports, this.desiredState.objects, name, previous);
      this.desiredState.dropRollouts(affected.map(({ metadata }) => metadata.namespace ?? ''));
      for (const { metadata, spec } of affected)
        this.#touch(
          metadata.namespace ?? '',
          'policies' in spec ? spec.policies : [metadata.name],
          'interrupt',
        );
    });
    // Another rollout of the same policy may have waited for this one's success.
    records.onChange((next, previous) => {
      const { fleetStrategy, lastSucceeded, owners = [] } = next?.status ?? {};
      if (!next || !fleetStrategy || lastSucceeded?.round === previous?.status?.lastSucceeded?.round) return;
      const { namespace = '' } = next.metadata;
      const keys = owners.flatMap(({ kind, name }) =>
        kind === 'Policy' ? [rolloutKey(namespace, kind, name), ...this.#setKeys(namespace, name)] : [],
      );
      for (const key of keys) if (key !== keyOf(next)) this.#call(key, 'soon');
    });
    cached.ChangeFreeze.onChange((next, previous) => isEdit(next, previous) && touchAll());
    cached.PolicyException.onChange((next, previous) => {
      for (const exception of isEdit(next, previous) ? [next, previous] : []) {
        const { namespace = '' } = exception?.metadata ?? {};
        if (exception?.spec?.policies) this.#touch(namespace, exception.spec.policies, 'interrupt');
        else if (exception) touchAll(namespace);
      }
    });
    cached.Namespace.onChange((next, previous) => {
      const { name, labels } = ((next ?? previous) as KubeObject).metadata;
      if (
        (next && previous && sameJson(labels, previous.metadata.labels)) ||
        cached.Policy.inNamespace(name).length === 0
      )
        return;
      this.desiredState.drop(name);
      touchAll(name);
    });
  }

  /** Calls `changed` with the object's new and old form, whichever exist, unless `essence` is the same in both. */
  #follow<T extends KubeObject>(
    objects: Cached<T>,
    essence: ((object: T) => unknown) | undefined,
    changed: (namespace: string, forms: [T, ...T[]]) => void,
  ): void {
    objects.onChange((next, previous) => {
      if (essence && next && previous && sameJson(essence(next), essence(previous))) return;
      const forms = [next, previous].filter((form) => form !== undefined) as [T, ...T[]];
      const { namespace = '' } = forms[0].metadata;
      this.desiredState.drop(namespace);
      changed(namespace, forms);
    });
  }

  #onReplica(next: ReplicaState | undefined, previous: ReplicaState | undefined, source: ChangeSource): void {
    const { policy, cluster } = (next ?? previous) as ReplicaState;
    const { namespace, name } = splitKey(policy);
    const own = rolloutKey(namespace, 'Policy', name);
    if (!next || next.removal) this.memories.forgetDepartures(policy, [cluster]);
    if (next && needsUpkeep(next, source)) this.pacer.soon(own);
    const rewritten = !next || !previous || isRewritten(next, previous);
    const reported = !rewritten && bearsOnPlan(next, previous);
    for (const key of new Set([
      own,
      ...this.desiredState.rolloutsUsing(policy),
      ...this.#setKeys(namespace, name),
    ])) {
      this.views.invalidate(key);
      const isWriter = this.ports.records.get(key)?.metadata.uid === next?.release?.record;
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
    const { halt, strategy, bookkeeping } = this.ports.records.get(key)?.status ?? {};
    if (worse && !halt && strategy !== 'All') memory.interrupted = true;
    if (next.outcome !== 'Succeeded' || !memory.unreported.delete(next.cluster)) this.pacer.soon(key);
    else if (memory.unreported.size === 0) this.pacer.now(key);
    // One success is of use only where it frees a slot. Otherwise the rollout waits for the whole wave.
    else this.pacer[bookkeeping?.limited ? 'soon' : 'later'](key);
  }

  #onHeartbeat(cluster: string): void {
    const { transport } = this.ports;
    const { contestedAtMs, renewedAtMs } = transport.presence(cluster) ?? {};
    const isContested = contestedAtMs !== undefined && contestedAtMs >= (renewedAtMs ?? 0);
    for (const { namespace, name } of isContested ? transport.policies(cluster).map(splitKey) : []) {
      this.rootStatus.request(rolloutKey(namespace, 'Policy', name));
    }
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
      ...this.desiredState.rolloutsUsing(`${namespace}/${name}`),
    ]);
    for (const key of new Set(keys)) {
      this.#call(key, urgency);
      this.rootStatus.expectPass(key);
    }
    // An agent waits only a moment before it prunes, so what these are to take over is reserved at once.
    const roots = policies.flatMap((name) => this.desiredState.objects.policy(namespace, name) ?? []);
    for (const giver of roots.flatMap((root) => this.reservations.affectedBy(root)).map(splitKey)) {
      this.pacer.ahead(rolloutKey(giver.namespace, 'Policy', giver.name));
    }
  }

  #call(key: string, urgency: Urgency): void {
    this.views.invalidate(key);
    this.pacer[urgency](key);
  }

  #sets(namespace: string): readonly PolicySet[] {
    return this.desiredState.objects.policySets(namespace);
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
        kind === 'Policy'
          ? name
          : (this.ports.desired.cached.PolicySet.get(`${namespace}/${name}`)?.spec.policies ?? []),
      );
  }
}

/** The policy's own pass looks after these, whichever rollout wrote them. */
function needsUpkeep({ removal, release }: ReplicaState, source: ChangeSource): boolean {
  return removal !== undefined || (source === 'write' && release?.dropped !== undefined);
}

/** A preview moves no gate, whether it is of a waiting replica or of a next revision. */
function bearsOnPlan(next: ReplicaState, previous: ReplicaState): boolean {
  if (next.agent !== previous.agent && agentKindOf(next.agent) === 'OCM') return true;
  if (next.waiting) return next.release?.cause === 'Rollback';
  const facts = ['outcome', 'breaks', 'previews'] as const;
  return !next.release?.next || facts.some((fact) => next[fact] !== previous[fact]);
}

function isRewritten({ seal, edited, relabelled }: ReplicaState, previous: ReplicaState): boolean {
  return seal !== previous.seal || edited === true || relabelled === true;
}

/** All but the status, and what the hub itself keeps on a root. */
function definitionOf({ metadata }: KubeObject): unknown {
  const { uid, generation, labels, deletionTimestamp, finalizers } = metadata;
  const annotations = { ...metadata.annotations, [ROLLOUT_MARK_ANNOTATION]: '' };
  return [uid, generation, labels, annotations, deletionTimestamp, deletionTimestamp && finalizers];
}

function marksOf({ metadata }: KubeObject): unknown {
  return [metadata.annotations?.[ROLLOUT_MARK_ANNOTATION], metadata.finalizers];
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
