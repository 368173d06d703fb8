export {
  boundCondition,
  boundSets,
  BUILT_IN_SETS,
  DEFAULT_SET,
  emptySetCondition,
  isMember,
} from './cluster-sets.js';
export { fleetOf, isDecisionOf, type Fleet } from './fleet.js';
export type { DecisionGroup } from './groups.js';
export { isPlacementRule, schedulePlacementRule } from './placement-rule.js';
export { readDecisions, type Decided, type DecisionProblem } from './read-decisions.js';
export { isScheduledElsewhere, schedule } from './schedule.js';
export { schedulePlacement, surveyFleet, type Decide, type PlacementResult } from './schedule-placement.js';
export { isAffectedBy, readsScores } from './affected.js';
export { retimeTaints, withDesiredTaints } from './taints.js';
export { wouldGroup, wouldSelect } from './would-select.js';
