import { setCondition } from '#api';
import type { Condition, Placement } from '#api';

export const SATISFIED_CONDITION = 'PlacementSatisfied';
export const MISCONFIGURED_CONDITION = 'PlacementMisconfigured';

const NO_BINDINGS = 'NoManagedClusterSetBindings';
const NO_INTERSECTION = 'NoIntersection';
const ALL_SCHEDULED = 'AllDecisionsScheduled';

/** The reasons for an empty result that lie in bindings, not in the clusters. */
export const UNBOUND_REASONS: readonly string[] = [NO_BINDINGS, NO_INTERSECTION];

/** How much was left after each step of scheduling. */
export interface Funnel {
  boundSets: number;
  sets: string[];
  candidates: number;
  selected: number;
}

export function placementConditions(
  placement: Placement,
  { funnel, mistake }: { funnel: Funnel; mistake?: string },
  nowMs: number,
): Condition[] {
  const observedGeneration = placement.metadata.generation;
  const [reason, message] = satisfaction(placement, funnel);
  const configured = setCondition(
    placement.status?.conditions,
    {
      type: MISCONFIGURED_CONDITION,
      status: mistake ? 'True' : 'False',
      reason: mistake ? 'Misconfigured' : 'Succeedconfigured',
      message: mistake ?? 'The Placement is valid',
      observedGeneration,
    },
    nowMs,
  );
  const status = reason === ALL_SCHEDULED ? 'True' : 'False';
  return setCondition(
    configured,
    { type: SATISFIED_CONDITION, status, reason, message: mistake ?? message, observedGeneration },
    nowMs,
  );
}

function satisfaction({ metadata, spec }: Placement, funnel: Funnel): [reason: string, message: string] {
  const { boundSets, sets, candidates, selected } = funnel;
  const here = `namespace ${metadata.namespace ?? 'default'}`;
  if (boundSets === 0) {
    return [NO_BINDINGS, `No ManagedClusterSet is bound to ${here}; create a ManagedClusterSetBinding there`];
  }
  if (sets.length === 0) {
    return [
      NO_INTERSECTION,
      `None of the sets in spec.clusterSets (${spec.clusterSets?.join(', ')}) is bound to ${here}`,
    ];
  }
  if (candidates === 0) return ['AllManagedClusterSetsEmpty', `No cluster belongs to ${sets.join(' or ')}`];
  if (selected === 0) {
    return ['NoManagedClusterMatched', 'No cluster in the bound sets passes the predicates and tolerations'];
  }
  if (selected < (spec.numberOfClusters ?? 0)) {
    return ['NotAllDecisionsScheduled', `Only ${selected} of ${spec.numberOfClusters} clusters were found`];
  }
  return [ALL_SCHEDULED, 'All cluster decisions scheduled'];
}
