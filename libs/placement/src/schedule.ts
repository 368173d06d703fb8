import { ANNOTATIONS } from '#api';
import type { Placement, PlacementDecision, PlacementRule } from '#api';
import { isDecisionOf, type Fleet } from './fleet.js';
import { isPlacementRule, schedulePlacementRule } from './placement-rule.js';
import { schedulePlacement } from './schedule-placement.js';

/** Whether a Placement or rule leaves its decisions to another scheduler. */
export function isScheduledElsewhere(placement: Placement | PlacementRule): boolean {
  return isPlacementRule(placement)
    ? !['', 'default', 'mcm'].includes(placement.spec.schedulerName ?? '')
    : placement.metadata.annotations?.[ANNOTATIONS.schedulingDisabled]?.toLowerCase() === 'true';
}

/**
 * A Placement or rule with its status, and its decisions, as the hub would leave them: what `readDecisions`
 * takes. One that is scheduled elsewhere comes back as it is, with the decisions that the fleet has for it.
 */
export function schedule<T extends Placement | PlacementRule>(
  placement: T,
  fleet: Fleet,
  nowMs: number,
): { placement: T; decisions: PlacementDecision[] } {
  if (isScheduledElsewhere(placement)) {
    return {
      placement,
      decisions: fleet.decisions?.filter((decision) => isDecisionOf(placement, decision)) ?? [],
    };
  }
  if (isPlacementRule(placement)) {
    return {
      placement: { ...placement, status: schedulePlacementRule(placement, fleet.clusters) },
      decisions: [],
    };
  }
  const { status, decisions } = schedulePlacement(placement, fleet, nowMs);
  return { placement: { ...placement, status }, decisions };
}
