import { LIMITS, type ClusterSelector, type PlacementSpec } from '#api';
import { Misconfigured } from './misconfigured.js';

/** Every selector in a Placement: those of its predicates, and those of its groups. */
function selectorsOf({ predicates = [], decisionStrategy }: PlacementSpec): ClusterSelector[] {
  const groups = decisionStrategy?.groupStrategy?.decisionGroups ?? [];
  return [
    ...predicates.map((predicate) => predicate.requiredClusterSelector ?? {}),
    ...groups.map((group) => group.groupClusterSelector ?? group.clusterSelector ?? {}),
  ];
}

export function expressionsOf(spec: PlacementSpec): string[] {
  return selectorsOf(spec).flatMap(({ celSelector }) => celSelector?.celExpressions ?? []);
}

function termsIn({ labelSelector, claimSelector }: ClusterSelector): number {
  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  return (
    Object.keys(matchLabels).length + matchExpressions.length + (claimSelector?.matchExpressions?.length ?? 0)
  );
}

/** Bounds what is compiled, and what is done for each cluster. Throws `Misconfigured`. */
export function checkSpecSize(spec: PlacementSpec): void {
  const check = (field: string, amount: number | undefined, limit: number, unit = 'entries'): void => {
    if ((amount ?? 0) <= limit) return;
    throw new Misconfigured(field, `has ${amount} ${unit}, over the limit of ${limit}; split the Placement`);
  };
  const { entriesPerPlacement: entries, groupsPerPlacement: groups } = LIMITS;
  check('spec.predicates', spec.predicates?.length, entries);
  check('spec.tolerations', spec.tolerations?.length, entries);
  check('spec.clusterSets', spec.clusterSets?.length, groups);
  check('spec.prioritizerPolicy.configurations', spec.prioritizerPolicy?.configurations?.length, entries);
  const declared = spec.decisionStrategy?.groupStrategy?.decisionGroups;
  check('spec.decisionStrategy.groupStrategy.decisionGroups', declared?.length, groups);
  const terms = selectorsOf(spec).reduce((sum, selector) => sum + termsIn(selector), 0);
  check('spec', terms, LIMITS.termsPerPlacement, 'selector terms');
  check('spec', expressionsOf(spec).length, entries, 'CEL expressions');
  check('spec', expressionsOf(spec).join('').length, LIMITS.celCharactersPerPlacement, 'characters of CEL');
}
