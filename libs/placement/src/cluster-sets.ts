import { KINDS, LABELS, matchesSelector, selectorProblem } from '#api';
import type { ConditionUpdate, ManagedCluster, ManagedClusterSet, ManagedClusterSetBinding } from '#api';

export const DEFAULT_SET = 'default';

const { apiVersion, kind } = KINDS.ManagedClusterSet;

/** The sets that every hub has. Neither is bound to any namespace. */
export const BUILT_IN_SETS: readonly ManagedClusterSet[] = [
  {
    apiVersion,
    kind,
    metadata: { name: DEFAULT_SET },
    spec: { clusterSelector: { selectorType: 'ExclusiveClusterSetLabel' } },
  },
  {
    apiVersion,
    kind,
    metadata: { name: 'global' },
    spec: { clusterSelector: { selectorType: 'LabelSelector', labelSelector: {} } },
  },
];

export function isMember(set: ManagedClusterSet, { metadata }: ManagedCluster): boolean {
  const { selectorType, labelSelector } = set.spec?.clusterSelector ?? {};
  if (selectorType === 'LabelSelector')
    return !!labelSelector && matchesSelector(labelSelector, metadata.labels);
  // A cluster with no set label is about to be given this one, and must not drop out in between.
  return (metadata.labels?.[LABELS.clusterSet] || DEFAULT_SET) === set.metadata.name;
}

export function setProblem(set: ManagedClusterSet): string | undefined {
  const { selectorType, labelSelector } = set.spec?.clusterSelector ?? {};
  return selectorType === 'LabelSelector' ? selectorProblem(labelSelector) : undefined;
}

/** The sets that exist and are bound to a namespace. */
export function boundSets(
  namespace: string | undefined,
  sets: readonly ManagedClusterSet[],
  bindings: readonly ManagedClusterSetBinding[],
): ManagedClusterSet[] {
  // RBAC guards a binding by its name, so one that points at another set grants nothing.
  const names = bindings
    .filter(({ metadata, spec }) => metadata.namespace === namespace && metadata.name === spec.clusterSet)
    .map(({ metadata }) => metadata.name);
  return sets.filter((set) => names.includes(set.metadata.name));
}

export function narrowSets(
  sets: readonly ManagedClusterSet[],
  wanted: string[] | undefined,
): ManagedClusterSet[] {
  return sets.filter((set) => !wanted?.length || wanted.includes(set.metadata.name));
}

export function emptySetCondition(
  set: ManagedClusterSet,
  clusters: readonly ManagedCluster[],
): ConditionUpdate {
  const condition = { type: 'ClusterSetEmpty', observedGeneration: set.metadata.generation };
  const members = clusters.filter((cluster) => isMember(set, cluster)).length;
  if (members > 0) {
    return {
      ...condition,
      status: 'False',
      reason: 'ClustersSelected',
      message: `${members} ManagedClusters selected`,
    };
  }
  const problem = setProblem(set);
  const message = problem ? `spec.clusterSelector.labelSelector: ${problem}` : 'No ManagedCluster selected';
  return { ...condition, status: 'True', reason: 'NoClusterMatched', message };
}

export function boundCondition(binding: ManagedClusterSetBinding, setExists: boolean): ConditionUpdate {
  const condition = { type: 'Bound', observedGeneration: binding.metadata.generation };
  const set = `ManagedClusterSet ${binding.spec.clusterSet}`;
  return setExists
    ? {
        ...condition,
        status: 'True',
        reason: 'ClusterSetBound',
        message: `${set} is bound to this namespace`,
      }
    : { ...condition, status: 'False', reason: 'ClusterSetNotFound', message: `${set} does not exist` };
}
