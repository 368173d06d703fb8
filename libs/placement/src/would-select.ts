import { CLUSTER_CONDITIONS, setCondition } from '#api';
import type { ManagedCluster, ManagedClusterSet, Placement, PlacementRule, PlacementSpec } from '#api';
import { compilePredicates, type ClusterTest } from './cluster-selector.js';
import { narrowSets } from './cluster-sets.js';
import { Misconfigured, orMisconfigured } from './misconfigured.js';
import { isPlacementRule, ruleMatches } from './placement-rule.js';
import { isCandidate } from './schedule-placement.js';
import { AddOnScores } from './scores.js';
import { isAutomaticTaint, toleratedUntilMs } from './taints.js';

const NO_SCORES = new AddOnScores([], 0);
const compiled = new WeakMap<PlacementSpec, ClusterTest | Misconfigured>();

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
  const healthy = asAvailable(cluster);
  if (isPlacementRule(placement)) return ruleMatches(placement, healthy);

  const { spec } = placement;
  const matches = compiled.get(spec) ?? orMisconfigured(() => compilePredicates(spec));
  compiled.set(spec, matches);
  return (
    !(matches instanceof Misconfigured) &&
    isCandidate(healthy, narrowSets(sets, spec.clusterSets)) &&
    toleratedUntilMs(healthy, spec.tolerations ?? [], { alreadySelected: true, nowMs }) > nowMs &&
    matches(healthy, NO_SCORES)
  );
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
