import { compareNames, rolloutName, type PlacementBinding, type PolicySet } from '#api';
import { Uniform } from './map-view.js';
import type { Selection } from './selection.js';

/** One way in which a binding names a policy: directly, or through a set. */
export interface Route {
  binding: string;
  selection: Selection;
  set?: PolicySet;
  /** `subFilter: restricted`: it adds no clusters. */
  restricted: boolean;
  /** It overrides the remediation to enforce. */
  enforce: boolean;
  /** Clusters that the set keeps this policy from. */
  excluded: ReadonlySet<string>;
  /** The rollout that governs what it delivers. */
  rollout: string;
}

/** Where one policy goes. */
export interface Reach {
  /** By binding name. */
  routes: readonly Route[];
  /** Each placed cluster, and the name of the rollout that governs the policy there. */
  clusters: ReadonlyMap<string, string>;
  /** The same for clusters that dropped out only for being unreachable or unavailable. */
  offline: ReadonlyMap<string, string>;
  /** Clusters on which a binding overrides the remediation. */
  enforced: ReadonlySet<string>;
}

export function routesOf(
  policy: string,
  bindings: readonly PlacementBinding[],
  sets: readonly PolicySet[],
  select: (binding: PlacementBinding) => Selection | undefined,
): Route[] {
  const holders = sets.filter(({ spec }) => spec.policies.includes(policy));
  return bindings
    .toSorted((a, b) => compareNames(a.metadata.name, b.metadata.name))
    .flatMap((binding) =>
      // Each route costs a fleet's work, so a subject that is listed again counts once.
      [...new Map(binding.subjects.map((each) => [`${each.kind} ${each.name}`, each])).values()].flatMap(
        ({ kind, name }) => {
          const set =
            kind === 'PolicySet' ? holders.find(({ metadata }) => metadata.name === name) : undefined;
          const selection = set || (kind === 'Policy' && name === policy) ? select(binding) : undefined;
          if (!selection) return [];
          return {
            binding: binding.metadata.name,
            selection,
            set,
            restricted: binding.subFilter === 'restricted',
            enforce: binding.bindingOverrides?.remediationAction?.toLowerCase() === 'enforce',
            excluded: new Set(
              set?.spec.exclusions?.find(({ policyName }) => policyName === policy)?.clusterNames,
            ),
            rollout: set?.spec.rolloutStrategy
              ? rolloutName('PolicySet', name)
              : rolloutName('Policy', policy),
          };
        },
      ),
    );
}

/** Whether the route brings the policy to the cluster. */
export function delivers(route: Route, cluster: string): boolean {
  return !route.restricted && route.selection.clusters.has(cluster) && !route.excluded.has(cluster);
}

/** The routes that deliver, in the order in which they claim a cluster: sets with a strategy by name, then the rest. */
export function byPrecedence(routes: readonly Route[]): Route[] {
  const isOwn = ({ set }: Route): number => Number(!set?.spec.rolloutStrategy);
  return routes
    .filter(({ restricted }) => !restricted)
    .sort((a, b) => isOwn(a) - isOwn(b) || compareNames(a.rollout, b.rollout));
}

export function reachOf(routes: readonly Route[]): Reach {
  const enforced = new Set<string>();
  for (const { selection, excluded } of routes.filter(({ enforce }) => enforce)) {
    for (const cluster of [...selection.clusters, ...selection.offline]) {
      if (!excluded.has(cluster)) enforced.add(cluster);
    }
  }
  return { routes, ...governors(byPrecedence(routes)), enforced };
}

function governors(ordered: readonly Route[]): Pick<Reach, 'clusters' | 'offline'> {
  const [only, ...others] = ordered;
  // The policies of one placement then share its sets.
  if (only?.excluded.size === 0 && others.length === 0) {
    const { selection, rollout } = only;
    return {
      clusters: new Uniform([selection.clusters], rollout),
      offline: new Uniform([selection.offline], rollout),
    };
  }
  const clusters = new Map<string, string>();
  const offline = new Map<string, string>();
  for (const { selection, excluded, rollout } of ordered) {
    for (const cluster of selection.clusters) {
      if (!excluded.has(cluster) && !clusters.has(cluster)) clusters.set(cluster, rollout);
    }
  }
  const claimed = new Set<string>();
  for (const { selection, excluded, rollout } of ordered) {
    const rank = ordered.findIndex((route) => route.rollout === rollout);
    // A set keeps a cluster that dropped out of its placement offline, even where another binding tolerates that.
    for (const cluster of selection.offline) {
      if (excluded.has(cluster) || claimed.has(cluster)) continue;
      claimed.add(cluster);
      const holder = clusters.has(cluster) ? ordered.findIndex((route) => delivers(route, cluster)) : -1;
      if (holder >= 0 && (holder < rank || ordered[holder]?.rollout === rollout)) continue;
      clusters.delete(cluster);
      offline.set(cluster, rollout);
    }
  }
  return { clusters, offline };
}
