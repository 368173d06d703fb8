import { sameJson } from '#api';
import type { ManagedCluster, ManagedClusterSet, Placement, PlacementRule } from '#api';
import { narrowSets } from './cluster-sets.js';
import { compiledSpec } from './compiled-spec.js';
import { Misconfigured } from './misconfigured.js';
import { isPlacementRule, ruleMatches } from './placement-rule.js';
import { isCandidate } from './schedule-placement.js';
import { NO_SCORES } from './scores.js';
import { expressionsOf } from './spec-size.js';

export interface ClusterChange {
  previous: ManagedCluster | undefined;
  next: ManagedCluster | undefined;
}

/** Whether a change to one cluster can alter the result. It looks at no other cluster. */
export function isAffectedBy(
  placement: Placement | PlacementRule,
  { previous, next }: ClusterChange,
  boundSets: readonly ManagedClusterSet[],
): boolean {
  return !sameJson(
    previous && placeOf(placement, previous, boundSets),
    next && placeOf(placement, next, boundSets),
  );
}

export function readsScores({ spec }: Placement): boolean {
  const ranks = spec.prioritizerPolicy?.configurations?.some(({ scoreCoordinate }) => scoreCoordinate.addOn);
  const expressions = spec.predicates?.flatMap(
    (one) => one.requiredClusterSelector?.celSelector?.celExpressions ?? [],
  );
  return !!ranks || !!expressions?.some((expression) => expression.includes('scores'));
}

/** All that scheduling takes from one cluster; undefined if it plays no part. */
function placeOf(
  placement: Placement | PlacementRule,
  cluster: ManagedCluster,
  boundSets: readonly ManagedClusterSet[],
): unknown {
  const allocatable = cluster.status?.allocatable;
  if (isPlacementRule(placement)) {
    return ruleMatches(placement, cluster) ? { rank: placement.spec.resourceHint && allocatable } : undefined;
  }
  const { spec } = placement;
  if (!isCandidate(cluster, narrowSets(boundSets, spec.clusterSets))) return undefined;
  // This runs in a watch's handler, which cannot pause, so expressions are left to the pass.
  if (expressionsOf(spec).length > 0 || readsScores(placement)) return cluster;
  const compiled = compiledSpec(spec);
  if (compiled instanceof Misconfigured || !compiled.matches(cluster, NO_SCORES)) return 'unmatched';
  return {
    taints: cluster.spec?.taints,
    group: compiled.grouping.claimant(cluster),
    rank: spec.prioritizerPolicy?.configurations && allocatable,
  };
}
