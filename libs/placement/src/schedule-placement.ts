import type { ManagedCluster, ManagedClusterSet, Placement, PlacementDecision, PlacementStatus } from '#api';
import { boundSets, isMember, narrowSets, setProblem } from './cluster-sets.js';
import { compilingSpec } from './compiled-spec.js';
import { storeGroups } from './decisions.js';
import { clustersIn, isDecisionOf, type Fleet } from './fleet.js';
import type { DecisionGroup } from './groups.js';
import { Misconfigured, orMisconfigured } from './misconfigured.js';
import { placementConditions, type Funnel } from './outcome.js';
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
  const survey = surveyFleet(placement, fleet, nowMs);
  for (;;) {
    const step = survey.next();
    if (step.done) return step.value(fleet.decisions ?? []);
  }
}

/** Ranks and groups the clusters that a survey found, given every decision on the hub. It runs no selector. */
export type Decide = (decisions: readonly PlacementDecision[]) => PlacementResult;

/** The slow half of scheduling. It yields after each cluster, so that its caller can let other work run. */
export function* surveyFleet(placement: Placement, fleet: Fleet, nowMs: number): Generator<void, Decide> {
  const bound = boundSets(placement.metadata.namespace, fleet.sets, fleet.bindings);
  const sets = narrowSets(bound, placement.spec.clusterSets);
  const candidates = fleet.clusters.filter((cluster) => isCandidate(cluster, sets));
  const funnel = {
    boundSets: bound.length,
    sets: sets.map((set) => set.metadata.name).sort(),
    candidates: candidates.length,
  };
  try {
    if (!nameFits(placement)) {
      throw new Misconfigured('metadata.name', `must be at most ${MAX_NAME_LENGTH} characters`);
    }
    sets.forEach(checkSet);
    const select = yield* match(placement, { ...fleet, clusters: candidates }, nowMs);
    return (decisions) =>
      resultOf(
        placement,
        orMisconfigured(() => select(decisions)),
        { funnel, decisions },
        nowMs,
      );
  } catch (error) {
    if (!(error instanceof Misconfigured)) throw error;
    return () => resultOf(placement, error, { funnel, decisions: [] }, nowMs);
  }
}

function nameFits({ metadata }: Placement): boolean {
  return metadata.name.length <= MAX_NAME_LENGTH;
}

function resultOf(
  placement: Placement,
  selection: Selection | Misconfigured,
  { funnel, decisions: all }: { funnel: Omit<Funnel, 'selected'>; decisions: readonly PlacementDecision[] },
  nowMs: number,
): PlacementResult {
  const failed = selection instanceof Misconfigured;
  const { groups, expiryMs } = failed ? { groups: [], expiryMs: Infinity } : selection;
  const held = all.filter((decision) => isDecisionOf(placement, decision));
  const { decisions, status } = storeGroups(placement, groups, held);
  const selected = status.numberOfSelectedClusters ?? 0;
  const conditions = placementConditions(
    placement,
    { funnel: { ...funnel, selected }, mistake: failed ? selection.message : undefined },
    nowMs,
  );
  return {
    status: { ...status, conditions },
    decisions: nameFits(placement) ? decisions : [],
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

function* match(
  placement: Placement,
  fleet: Fleet,
  nowMs: number,
): Generator<void, (decisions: readonly PlacementDecision[]) => Selection> {
  const { spec } = placement;
  const tolerations = spec.tolerations ?? [];
  const compiled = yield* compilingSpec(spec);
  if (compiled instanceof Misconfigured) throw compiled;
  const { matches, rank, grouping } = compiled;

  const scores = new AddOnScores(fleet.scores ?? [], nowMs);
  const isOwn = (decision: PlacementDecision): boolean => isDecisionOf(placement, decision);
  const selectedNow = new Set(fleet.decisions?.filter(isOwn).flatMap(clustersIn));
  const claimants = new Map<ManagedCluster, number>();
  let expiryMs = Infinity;
  for (const cluster of fleet.clusters) {
    const alreadySelected = selectedNow.has(cluster.metadata.name);
    const untilMs = toleratedUntilMs(cluster, tolerations, { alreadySelected, nowMs });
    if (untilMs > nowMs && matches(cluster, scores)) {
      expiryMs = Math.min(expiryMs, untilMs);
      claimants.set(cluster, grouping.claimant(cluster));
    }
    yield;
  }

  return (decisions) => {
    let clusters = [...claimants.keys()];
    if (clusters.length > (spec.numberOfClusters ?? Infinity)) {
      const otherDecisions = decisions.filter((decision) => !isOwn(decision));
      clusters = rank({ clusters, selectedNow, otherDecisions, scores }).slice(0, spec.numberOfClusters);
    }
    const groups = grouping.cut(clusters, (cluster) => claimants.get(cluster) ?? -1);
    return { groups, expiryMs: Math.min(expiryMs, scores.firstExpiryMs) };
  };
}
