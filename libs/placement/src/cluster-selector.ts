import { matchesSelector, requirementProblem } from '#api';
import type { ClusterSelector, ManagedCluster, PlacementSpec } from '#api';
import { compileExpression } from './cel/expression.js';
import { checkSelector, Misconfigured } from './misconfigured.js';
import type { AddOnScores } from './scores.js';

export type ClusterTest = (cluster: ManagedCluster, scores: AddOnScores) => boolean;

/** A cluster must match one predicate, if there are any. Throws `Misconfigured`. */
export function compilePredicates({ predicates }: PlacementSpec): ClusterTest {
  const tests = (predicates ?? []).map(({ requiredClusterSelector }, index) =>
    compileClusterSelector(
      requiredClusterSelector ?? {},
      `spec.predicates[${index}].requiredClusterSelector`,
    ),
  );
  return (cluster, scores) => tests.length === 0 || tests.some((test) => test(cluster, scores));
}

/** Labels, claims and expressions must all match. Throws `Misconfigured`. */
export function compileClusterSelector(selector: ClusterSelector, field: string): ClusterTest {
  const { labelSelector, claimSelector, celSelector } = selector;
  checkSelector(labelSelector, `${field}.labelSelector`);
  // Claims hold URLs and versions, so the syntax of label values does not bind them.
  const claimProblem = claimSelector?.matchExpressions?.map(requirementProblem).find(Boolean);
  if (claimProblem) throw new Misconfigured(`${field}.claimSelector`, claimProblem);
  const expressions = (celSelector?.celExpressions ?? []).map((source, index) =>
    compileExpression(source, `${field}.celSelector.celExpressions[${index}]`),
  );
  return (cluster, scores) =>
    matchesSelector(labelSelector, cluster.metadata.labels) &&
    (!claimSelector || matchesSelector(claimSelector, claimsOf(cluster))) &&
    expressions.every((test) => test(cluster, scores));
}

function claimsOf(cluster: ManagedCluster): Record<string, string> {
  return Object.fromEntries(cluster.status?.clusterClaims?.map(({ name, value }) => [name, value]) ?? []);
}
