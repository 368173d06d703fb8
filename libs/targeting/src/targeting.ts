import {
  compareNames,
  digest,
  MAX_LABEL_VALUE,
  replicaName,
  rolloutName,
  rolloutOwner,
  STAGED_REMOVAL_FINALIZER,
} from '#api';
import type { FleetStrategy, PlacementBinding, Policy, PolicySet } from '#api';
import { layOut, strategyInEffect, type Blocker, type Strategy, type WaveCut } from '#planner';
import { governingStrategy } from './fleet-strategies.js';
import type { HubObjects } from './hub-objects.js';
import { byPrecedence, delivers, reachOf, routesOf, type Reach, type Route } from './reach.js';
import { readSelection, type Selection } from './selection.js';

export interface Member {
  root: Policy;
  reach: Reach;
}

/** What one PolicyRollout rolls out, and to whom. */
export interface Rollout {
  namespace: string;
  name: string;
  owner: Policy | PolicySet;
  /** The one in effect. */
  strategy: Strategy;
  fleetStrategy: FleetStrategy | undefined;
  /** The policies that exist, disabled ones too, in the set's order. */
  members: readonly Member[];
  /** Only the clusters that this rollout governs. */
  waves: readonly WaveCut[];
  blockers: readonly Blocker[];
  /** A digest of the placements, bindings and stages that say whom it reaches. */
  scope: string;
  /** For a Policy: the rollouts of sets that govern it on some cluster. */
  governedBy: readonly string[];
}

/**
 * Works out which policies of one namespace reach which clusters, and under which rollout. It remembers its
 * answers, so make a new one when the objects change.
 */
export class Targeting {
  readonly #selections = new Map<string, Selection | undefined>();
  readonly #reaches = new Map<string, Reach>();
  readonly #rollouts = new Map<string, Rollout | undefined>();

  constructor(
    readonly objects: HubObjects,
    readonly namespace: string,
  ) {}

  /** Policies in a cluster's namespace are never delivered: that namespace is for replicas. */
  get isClusterNamespace(): boolean {
    return this.objects.cluster(this.namespace) !== undefined;
  }

  /** A deleted root counts for as long as its staged removal keeps it. */
  root(name: string): Policy | undefined {
    const root = this.objects.policy(this.namespace, name);
    const { deletionTimestamp, finalizers } = root?.metadata ?? {};
    return deletionTimestamp && !finalizers?.includes(STAGED_REMOVAL_FINALIZER) ? undefined : root;
  }

  /** The root, and then the sets that list it, bound or not. */
  ownersOf(root: Policy | PolicySet): (Policy | PolicySet)[] {
    return [root, ...this.#sets().filter(({ spec }) => spec.policies.includes(root.metadata.name))];
  }

  /** The strategy in effect, for what does not depend on its groups. A set that has none of its own has no rollout. */
  strategyOf(owner: Policy | PolicySet): Strategy {
    const { rolloutStrategy } = owner.spec;
    const isIdle = 'policies' in owner.spec && !rolloutStrategy;
    return strategyInEffect(rolloutStrategy, isIdle ? undefined : this.fleetStrategyOf(owner));
  }

  set(name: string): PolicySet | undefined {
    return this.#sets().find(({ metadata }) => metadata.name === name);
  }

  /** Undefined for a binding that is inert. */
  selection({ placementRef }: PlacementBinding): Selection | undefined {
    const key = `${placementRef.apiGroup} ${placementRef.kind} ${placementRef.name}`;
    return remember(this.#selections, key, () => readSelection(this.objects, this.namespace, placementRef));
  }

  /** A policy that is missing, disabled or deleted has its routes, and no clusters. */
  reach(policy: string): Reach {
    return remember(this.#reaches, policy, () => {
      const bindings = this.objects.bindings(this.namespace);
      const routes = routesOf(policy, bindings, this.#sets(), (binding) => this.selection(binding));
      const root = this.root(policy);
      return root && !withdrawalOf(root) && !this.isClusterNamespace
        ? reachOf(routes)
        : { ...reachOf([]), routes };
    });
  }

  /** By the PolicyRollout's name. Undefined if there should be none. */
  rollout(name: string): Rollout | undefined {
    return remember(this.#rollouts, name, () => {
      const ref = rolloutOwner(name);
      if (!ref || this.isClusterNamespace) return undefined;
      const root = ref.kind === 'Policy' ? this.root(ref.name) : undefined;
      if (root) return this.#describe(name, root, [ref.name]);
      const set = ref.kind === 'PolicySet' ? this.set(ref.name) : undefined;
      return set?.spec.rolloutStrategy && this.#describe(name, set, [...new Set(set.spec.policies)]);
    });
  }

  /** Under `orderPolicies`, the member that this one depends on there: the nearest before it that the cluster gets. */
  predecessor(policy: string, cluster: string): string | undefined {
    let first: PolicySet | undefined;
    for (const route of this.reach(policy).routes) {
      const { set } = route;
      if (!set?.spec.orderPolicies || (first && compareNames(first.metadata.name, set.metadata.name) <= 0))
        continue;
      const offline =
        !route.restricted && !route.excluded.has(cluster) && route.selection.offline.has(cluster);
      if (delivers(route, cluster) || offline) first = set;
    }
    const before = first?.spec.policies.slice(0, first.spec.policies.indexOf(policy));
    return before?.findLast((name) => {
      const { clusters, offline } = this.reach(name);
      return !this.root(name) || clusters.has(cluster) || offline.has(cluster);
    });
  }

  /** The FleetStrategy that governs its rollout. */
  fleetStrategyOf(owner: Policy | PolicySet): FleetStrategy | undefined {
    const members =
      'policies' in owner.spec ? owner.spec.policies.flatMap((name) => this.root(name) ?? []) : [];
    return governingStrategy(this.objects, owner, members);
  }

  #sets(): PolicySet[] {
    return this.objects.policySets(this.namespace).filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  #describe(name: string, owner: Policy | PolicySet, policies: readonly string[]): Rollout {
    const fleetStrategy = this.fleetStrategyOf(owner);
    const members = policies.flatMap((policy) => {
      const root = this.root(policy);
      return root ? { root, reach: this.reach(policy) } : [];
    });
    const own = new Map<Selection, { route: Route; reach: Reach }[]>();
    for (const { reach } of members) {
      for (const route of byPrecedence(reach.routes).filter(({ rollout }) => rollout === name)) {
        own.set(route.selection, [...(own.get(route.selection) ?? []), { route, reach }]);
      }
    }
    const placements = [...own].map(([selection, ways]) => {
      const governed = (cluster: string): boolean =>
        ways.some(({ route, reach }) => reach.clusters.get(cluster) === name && !route.excluded.has(cluster));
      const groups = selection.groups.map((group) => ({
        ...group,
        clusters: group.clusters.filter(governed),
      }));
      return { ...selection, groups };
    });
    const {
      strategy,
      waves,
      blockers: unknownGroups,
    } = layOut(
      owner.spec.rolloutStrategy,
      fleetStrategy,
      placements,
      (cluster) => this.objects.cluster(cluster)?.metadata.labels,
    );
    // A restricted binding places nobody, but says who is gated: half of it could leave the canary at inform.
    const overriding = members.flatMap(({ reach }) =>
      reach.routes.flatMap(({ restricted, enforce, selection }) => (restricted && enforce ? selection : [])),
    );
    const blockers = [
      ...disabled(owner),
      ...members.flatMap(({ root }) => overlongName(root)),
      ...[...new Set([...own.keys(), ...overriding])].flatMap(({ problem }) => problem ?? []),
      ...members.flatMap(({ reach }) => contested(reach, name)),
      ...policies.filter((policy) => !this.root(policy)).map(missingMember),
      ...unknownGroups,
    ];
    const governors = members.flatMap(({ reach }) => [
      ...new Set([...reach.clusters.values(), ...reach.offline.values()]),
    ]);
    const isPolicy = name === rolloutName('Policy', owner.metadata.name);
    const governedBy = isPolicy ? governors.filter((other) => other !== name).sort(compareNames) : [];
    const scope = scopeOf(members, name, strategy);
    return {
      namespace: this.namespace,
      name,
      owner,
      strategy,
      fleetStrategy,
      members,
      waves,
      blockers,
      scope,
      governedBy,
    };
  }
}

/** Why the policy is to be on no cluster, if it is not. */
export function withdrawalOf({ metadata, spec }: Policy | PolicySet): 'Deleted' | 'Disabled' | undefined {
  if (metadata.deletionTimestamp) return 'Deleted';
  return 'disabled' in spec && spec.disabled ? 'Disabled' : undefined;
}

/** Other rollouts' routes count too: a cluster that a set lets go of comes to the policy's own. */
function scopeOf(members: readonly Member[], rollout: string, { stages }: Strategy): string {
  const routes = members.flatMap(({ reach }) =>
    reach.routes.map((route) =>
      digest([
        route.rollout === rollout,
        route.selection.terms,
        route.restricted,
        route.enforce,
        [...route.excluded],
      ]),
    ),
  );
  return digest([...[...new Set(routes)].sort(), ...(stages ?? [])]).slice(0, 12);
}

function remember<T>(answers: Map<string, T>, key: string, work: () => T): T {
  if (!answers.has(key)) answers.set(key, work());
  return answers.get(key) as T;
}

function disabled(owner: Policy | PolicySet): Blocker[] {
  const withdrawal = withdrawalOf(owner);
  const message = `The policy is ${withdrawal?.toLowerCase()}, so no cluster is to have it`;
  return withdrawal ? [{ reason: 'Disabled', message, always: true }] : [];
}

/** A replica's name is also the value of a label. */
function overlongName({ metadata: { namespace = '', name } }: Policy): Blocker[] {
  const message = `The namespace and name of ${name} together are over ${MAX_LABEL_VALUE - 1} characters. Shorten one`;
  return replicaName(namespace, name).length > MAX_LABEL_VALUE
    ? [{ reason: 'Misconfigured', message, always: true }]
    : [];
}

function missingMember(policy: string): Blocker {
  return {
    reason: 'Misconfigured',
    message: `Member ${policy} does not exist. Create it, or take it out of the set`,
  };
}

/** While the placement of a set that comes first is in doubt, any cluster may turn out to be that set's. */
function contested(reach: Reach, rollout: string): Blocker[] {
  const routes = byPrecedence(reach.routes);
  const first = routes.findIndex((route) => route.rollout === rollout);
  return (first < 0 ? routes : routes.slice(0, first)).flatMap(({ selection: { problem }, set }) =>
    problem && set?.spec.rolloutStrategy
      ? {
          ...problem,
          message: `${problem.message}. PolicySet ${set.metadata.name} depends on it`,
          always: true,
        }
      : [],
  );
}
