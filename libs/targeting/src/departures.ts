import { isRecord, type Policy, type RolloutRecord } from '#api';
import { listOf, readStrategy, type Blocker, type Departures, type Target } from '#planner';
import { byPrecedence, type Reach } from './reach.js';
import type { ReplicaState } from './replica-state.js';
import type { Member, Rollout, Targeting } from './targeting.js';

export interface Grace {
  graceMs: number;
  /** When the hub first found that this cluster had left this policy, which is named `namespace/name`. */
  leftAtMs: (policy: string, cluster: string) => number;
}

/** The replicas that a policy no longer accounts for. None goes while a placement or a set binding is in doubt. */
export function departuresOf(
  targeting: Targeting,
  { root, reach }: Member,
  replicas: ReadonlyMap<string, ReplicaState>,
  { graceMs, leftAtMs, formerSets }: Grace & { formerSets: readonly string[] },
): Departures {
  const gone = [...replicas.keys()].filter(
    (cluster) => !reach.clusters.has(cluster) && !reach.offline.has(cluster),
  );
  const staying = replicas.size - gone.length;
  if (root.spec.disabled)
    return { leavers: gone.map((cluster) => ({ cluster, leftAtMs: 0 })), staying, graceMs: 0 };
  if (gone.length === 0) return { leavers: [], staying, graceMs };

  const routes = byPrecedence(reach.routes);
  const problem = routes.find(({ selection }) => selection.problem)?.selection.problem;
  if (problem) {
    const passing = problem.reason === 'WaitingForPlacement';
    const kept = passing
      ? undefined
      : `Replicas stay on ${listOf(gone)} until every bound placement is mended`;
    return { leavers: [], staying, graceMs, kept };
  }
  const unbound = new Set(
    gone.filter((name) => {
      const cluster = targeting.objects.cluster(name);
      return routes.some(({ selection, excluded }) => {
        const lost = formerSets.filter((set) => !selection.clusterSets.includes(set));
        return cluster && !excluded.has(name) && lost.length > 0 && selection.wants(cluster, lost);
      });
    }),
  );
  const policy = `${targeting.namespace}/${root.metadata.name}`;
  return {
    leavers: gone.flatMap((cluster) =>
      unbound.has(cluster) ? [] : { cluster, leftAtMs: leftAtMs(policy, cluster) },
    ),
    staying: staying + unbound.size,
    graceMs,
    limit: prunes(root) ? removalLimit(targeting, root) : undefined,
    kept:
      unbound.size > 0
        ? `Replicas stay on ${listOf([...unbound])}, whose cluster set is no longer bound`
        : undefined,
  };
}

/** The sets that a policy's placements draw on now, and those that they once did. */
export function clusterSetsOf(reach: Reach, record: RolloutRecord | undefined): string[] {
  const now = reach.routes.flatMap(({ selection }) => selection.clusterSets);
  return [...new Set([...(record?.bookkeeping.clusterSets ?? []), ...now])].sort();
}

/**
 * A cluster in flight that has dropped out of the decisions, though its placement still wants it, is probably
 * between two writes. Moving on without it could skip a canary, so the rollout waits out the grace period.
 */
export function unsettledClusters(
  targeting: Targeting,
  { members, name, namespace }: Rollout,
  inFlight: readonly Target[],
  { graceMs, leftAtMs }: Grace,
  nowMs: number,
): Blocker[] {
  return inFlight.flatMap(({ name: clusterName }) => {
    const cluster = targeting.objects.cluster(clusterName);
    const member = members.find(
      ({ root, reach }) =>
        !root.spec.disabled &&
        reach.routes.some(
          ({ rollout, restricted, excluded, selection }) =>
            rollout === name &&
            !restricted &&
            !excluded.has(clusterName) &&
            !selection.clusters.has(clusterName) &&
            cluster !== undefined &&
            selection.wants(cluster),
        ),
    );
    const untilMs = member ? leftAtMs(`${namespace}/${member.root.metadata.name}`, clusterName) + graceMs : 0;
    const message = `Waits for the placement to settle on ${clusterName}`;
    return untilMs > nowMs ? { reason: 'WaitingForPlacement' as const, message, untilMs } : [];
  });
}

/** Whether losing this policy would delete something besides its templates. A templated value might. */
function prunes({ spec }: Policy): boolean {
  return spec['policy-templates'].some(
    ({ objectDefinition: { spec } }) => isRecord(spec) && (spec.pruneObjectBehavior ?? 'None') !== 'None',
  );
}

/** The policy's own `maxRemovals`, or that of a set that lists it, bound or not: unbinding is a removal too. */
function removalLimit(targeting: Targeting, root: Policy): Departures['limit'] {
  const sets = targeting.objects
    .policySets(targeting.namespace)
    .filter(({ spec }) => spec.policies.includes(root.metadata.name));
  return [root, ...sets]
    .map(({ spec }) =>
      readStrategy(spec.rolloutStrategy && { maxRemovals: spec.rolloutStrategy.maxRemovals }),
    )
    .find(({ maxRemovals }) => maxRemovals)?.maxRemovals;
}
