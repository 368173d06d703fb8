import { matchesSelector, requirementProblem } from '#api';
import { Meter } from '#cel';
import type { ClusterSelector, ManagedCluster, PlacementSpec } from '#api';
import { compileExpression } from './expression.js';
import { checkSelector, Misconfigured } from './misconfigured.js';
import type { AddOnScores } from './scores.js';

/** Throws `Misconfigured` if its expressions cost too much. */
export type ClusterTest = (cluster: ManagedCluster, scores: AddOnScores) => boolean;
type SelectorTest = (cluster: ManagedCluster, scores: AddOnScores, meter: Meter) => boolean;

/** A cluster must match one predicate, if there are any. Throws `Misconfigured`. */
export function compilePredicates({ predicates }: PlacementSpec): ClusterTest {
  const tests = (predicates ?? []).map(({ requiredClusterSelector }, index) =>
    compileClusterSelector(
      requiredClusterSelector ?? {},
      `spec.predicates[${index}].requiredClusterSelector`,
    ),
  );
  return (cluster, scores) => {
    const meter = new Meter();
    return tests.length === 0 || tests.some((test) => test(cluster, scores, meter));
  };
}

/** Labels, claims and expressions must all match. Throws `Misconfigured`. */
export function compileClusterSelector(selector: ClusterSelector, field: string): SelectorTest {
  const { labelSelector, claimSelector, celSelector } = selector;
  checkSelector(labelSelector, `${field}.labelSelector`);
  // Claims hold URLs and versions, so the syntax of label values does not bind them.
  const claimProblem = claimSelector?.matchExpressions?.map(requirementProblem).find(Boolean);
  if (claimProblem) throw new Misconfigured(`${field}.claimSelector`, claimProblem);
  const expressions = (celSelector?.celExpressions ?? []).map((source, index) =>
    compileExpression(source, `${field}.celSelector.celExpressions[${index}]`),
  );
  return (cluster, scores, meter) =>
    matchesSelector(labelSelector, cluster.metadata.labels) &&
    (!claimSelector || matchesSelector(claimSelector, claimsOf(cluster))) &&
    expressions.every((test) => test(cluster, scores, meter));
}

/** Each of a Placement's selectors asks in turn about the same cluster. */
let latest: { cluster: ManagedCluster; claims: Record<string, string> } | undefined;

function claimsOf(cluster: ManagedCluster): Record<string, string> {
  if (latest?.cluster === cluster) return latest.claims;
  const claims = Object.fromEntries(
    cluster.status?.clusterClaims?.map(({ name, value }) => [name, value]) ?? [],
  );
  latest = { cluster, claims };
  return claims;
}
