import type { ManagedCluster, ManagedClusterSet, Placement, PlacementDecision, PlacementStatus } from '#api';
import { boundSets, isMember, narrowSets, setProblem } from './cluster-sets.js';
import { compiledSpec } from './compiled-spec.js';
import { storeGroups } from './decisions.js';
import { clustersIn, isDecisionOf, type Fleet } from './fleet.js';
import type { DecisionGroup } from './groups.js';
import { Misconfigured, orMisconfigured } from './misconfigured.js';
import { placementConditions } from './outcome.js';
import { AddOnScores } from './scores.js';
import { toleratedUntilMs } from './taints.js';

export interface PlacementResult {
  status: PlacementStatus;
  decisions: PlacementDecision[];
  /** When a toleration or a score runs out, so that time alone may change the result. */
  recheckAtMs?: number;
}

interface Selection {
  groups: DecisionGroup[];
  expiryMs: number;
}

/** The longest label value, which is where decisions carry their Placement's name. */
const MAX_NAME_LENGTH = 63;

export function schedulePlacement(placement: Placement, fleet: Fleet, nowMs: number): PlacementResult {
  const bound = boundSets(placement.metadata.namespace, fleet.sets, fleet.bindings);
  const sets = narrowSets(bound, placement.spec.clusterSets);
  const candidates = fleet.clusters.filter((cluster) => isCandidate(cluster, sets));
  const nameFits = placement.metadata.name.length <= MAX_NAME_LENGTH;
  const selection = orMisconfigured(() => {
    if (!nameFits) throw new Misconfigured('metadata.name', `must be at most ${MAX_NAME_LENGTH} characters`);
    sets.forEach(checkSet);
    return select(placement, { ...fleet, clusters: candidates }, nowMs);
  });

  const failed = selection instanceof Misconfigured;
  const { groups, expiryMs } = failed ? { groups: [], expiryMs: Infinity } : selection;
  const { decisions, status } = storeGroups(placement, groups);
  const funnel = {
    boundSets: bound.length,
    sets: sets.map((set) => set.metadata.name).sort(),
    candidates: candidates.length,
    selected: status.numberOfSelectedClusters ?? 0,
  };
  const conditions = placementConditions(
    placement,
    { funnel, mistake: failed ? selection.message : undefined },
    nowMs,
  );
  return {
    status: { ...status, conditions },
    decisions: nameFits ? decisions : [],
    ...(expiryMs < Infinity && { recheckAtMs: expiryMs }),
  };
}

export function isCandidate(cluster: ManagedCluster, sets: readonly ManagedClusterSet[]): boolean {
  return !cluster.metadata.deletionTimestamp && sets.some((set) => isMember(set, cluster));
}

/** A set with a broken selector looks empty, which must not pass for its clusters having left. */
function checkSet(set: ManagedClusterSet): void {
  const problem = setProblem(set);
  if (problem) throw new Misconfigured(`ManagedClusterSet ${set.metadata.name}`, problem);
}

function select(placement: Placement, fleet: Fleet, nowMs: number): Selection {
  const { spec } = placement;
  const tolerations = spec.tolerations ?? [];
  const compiled = compiledSpec(spec);
  if (compiled instanceof Misconfigured) throw compiled;
  const { matches, rank, grouping } = compiled;

  const scores = new AddOnScores(fleet.scores ?? [], nowMs);
  const existing = fleet.decisions ?? [];
  const selectedNow = new Set(
    existing.filter((decision) => isDecisionOf(placement, decision)).flatMap(clustersIn),
  );
  let expiryMs = Infinity;
  let clusters = fleet.clusters.filter((cluster) => {
    const alreadySelected = selectedNow.has(cluster.metadata.name);
    const untilMs = toleratedUntilMs(cluster, tolerations, { alreadySelected, nowMs });
    if (!(untilMs > nowMs && matches(cluster, scores))) return false;
    expiryMs = Math.min(expiryMs, untilMs);
    return true;
  });

  if (clusters.length > (spec.numberOfClusters ?? Infinity)) {
    const otherDecisions = existing.filter((decision) => !isDecisionOf(placement, decision));
    clusters = rank({ clusters, selectedNow, otherDecisions, scores }).slice(0, spec.numberOfClusters);
  }
  return { groups: grouping.cut(clusters), expiryMs: Math.min(expiryMs, scores.firstExpiryMs) };
}
