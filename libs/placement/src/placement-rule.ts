import { compareNames, KINDS, LIMITS, matchesSelector, selectorProblem } from '#api';
import type { ManagedCluster, Placement, PlacementRule, PlacementRuleStatus } from '#api';
import { allocatable } from './prioritizers.js';

export function isPlacementRule(placement: Placement | PlacementRule): placement is PlacementRule {
  return placement.kind === KINDS.PlacementRule.kind;
}

const problems = new WeakMap<PlacementRule['spec'], string | undefined>();

/** Remembered, since every change of a cluster asks. */
export function ruleProblem({ spec }: PlacementRule): string | undefined {
  if (!problems.has(spec)) problems.set(spec, specProblem(spec));
  return problems.get(spec);
}

function specProblem(spec: PlacementRule['spec']): string | undefined {
  const conditions = spec.clusterConditions?.length ?? 0;
  if (conditions > LIMITS.entriesPerPlacement) {
    return `spec.clusterConditions: has ${conditions} entries, over the limit of ${LIMITS.entriesPerPlacement}; name each condition once`;
  }
  const problem = spec.clusters?.length ? undefined : selectorProblem(spec.clusterSelector);
  return problem && `spec.clusterSelector: ${problem}`;
}

const nameSets = new WeakMap<object, Set<string>>();

function namesIn(clusters: readonly { name: string }[]): Set<string> {
  let names = nameSets.get(clusters);
  if (!names) nameSets.set(clusters, (names = new Set(clusters.map(({ name }) => name))));
  return names;
}

/** A rule with a mistake matches nothing. */
export function ruleMatches(rule: PlacementRule, { metadata, status }: ManagedCluster): boolean {
  if (ruleProblem(rule)) return false;
  const { spec } = rule;
  const picked = spec.clusters?.length
    ? namesIn(spec.clusters).has(metadata.labels?.name ?? metadata.name)
    : matchesSelector(spec.clusterSelector, metadata.labels);
  const contradicted = spec.clusterConditions?.some((wanted) =>
    status?.conditions?.some((actual) => actual.type === wanted.type && actual.status !== wanted.status),
  );
  return picked && !contradicted && !metadata.deletionTimestamp;
}

export function schedulePlacementRule(
  rule: PlacementRule,
  clusters: readonly ManagedCluster[],
): PlacementRuleStatus {
  const observedGeneration = rule.metadata.generation;
  // A rule has no condition to report a mistake in, so its last good decisions stand.
  if (ruleProblem(rule)) return { ...rule.status, observedGeneration };

  const { clusterReplicas, resourceHint } = rule.spec;
  const current = new Set(rule.status?.decisions?.map(({ clusterName }) => clusterName));
  const merit = (cluster: ManagedCluster): number => {
    if (!resourceHint?.type) return Number(current.has(cluster.metadata.name));
    return (allocatable(cluster, resourceHint.type) ?? 0) * (resourceHint.order === 'asc' ? -1 : 1);
  };
  const names = clusters
    .filter((cluster) => ruleMatches(rule, cluster))
    .map((cluster) => ({ name: cluster.metadata.name, merit: merit(cluster) }))
    .sort((a, b) => b.merit - a.merit || compareNames(a.name, b.name))
    .slice(0, clusterReplicas)
    .map(({ name }) => name);
  return {
    observedGeneration,
    decisions: names.sort().map((name) => ({ clusterName: name, clusterNamespace: name })),
  };
}
