import { CLUSTER_CONDITIONS, setCondition } from '#api';
import type { ManagedCluster, ManagedClusterSet, Placement, PlacementRule } from '#api';
import { narrowSets } from './cluster-sets.js';
import { compiledSpec } from './compiled-spec.js';
import { Misconfigured, orMisconfigured } from './misconfigured.js';
import { isPlacementRule, ruleMatches } from './placement-rule.js';
import { isCandidate } from './schedule-placement.js';
import { NO_SCORES } from './scores.js';
import { isAutomaticTaint, toleratedUntilMs } from './taints.js';

/** Expressions remember their answers by object. */
const healthyCopies = new WeakMap<ManagedCluster, ManagedCluster>();

/**
 * Whether a Placement or rule would keep a cluster, from these sets, if the cluster were reachable and
 * available and there were room for it. With no `nowMs`, a toleration never runs out.
 */
export function wouldSelect(
  placement: Placement | PlacementRule,
  cluster: ManagedCluster,
  sets: readonly ManagedClusterSet[],
  nowMs = 0,
): boolean {
  const healthy = healthyCopies.get(cluster) ?? asAvailable(cluster);
  healthyCopies.set(cluster, healthy);
  if (isPlacementRule(placement)) return ruleMatches(placement, healthy);

  const { spec } = placement;
  const compiled = compiledSpec(spec);
  return (
    !(compiled instanceof Misconfigured) &&
    isCandidate(healthy, narrowSets(sets, spec.clusterSets)) &&
    toleratedUntilMs(healthy, spec.tolerations ?? [], { alreadySelected: true, nowMs }) > nowMs &&
    // An answer that costs too much to find is no reason to let a cluster go.
    orMisconfigured(() => compiled.matches(healthy, NO_SCORES)) !== false
  );
}

/** The name of the declared group that would claim the cluster, if any. */
export function wouldGroup({ spec }: Placement, cluster: ManagedCluster): string | undefined {
  const compiled = compiledSpec(spec);
  const position =
    compiled instanceof Misconfigured ? -1 : orMisconfigured(() => compiled.grouping.claimant(cluster));
  const groups = spec.decisionStrategy?.groupStrategy?.decisionGroups;
  return typeof position === 'number' ? groups?.[position]?.groupName : undefined;
}

function asAvailable(cluster: ManagedCluster): ManagedCluster {
  const { spec, status } = cluster;
  const available = { type: CLUSTER_CONDITIONS.available, reason: 'ManagedClusterAvailable', message: '' };
  return {
    ...cluster,
    spec: { ...spec, taints: spec?.taints?.filter((taint) => !isAutomaticTaint(taint)) },
    status: { ...status, conditions: setCondition(status?.conditions, { ...available, status: 'True' }, 0) },
  };
}
