export { describeCycle } from './blockers.js';
export { recordCheck, type CheckRun, type Measurement } from './checks.js';
export type { ClusterProgress } from './cluster-progress.js';
export { clusterViews, progressOn, worstCompliance, type ClusterView } from './cluster-view.js';
export { leastOf, resolveCount, type Count } from './count.js';
export { shortestDurationMs } from './duration.js';
export { readFleetStrategy, strategyInEffect } from './fleet-strategy.js';
export { FleetChecksums } from './fingerprint.js';
export {
  emptyMandatoryGroups,
  placedClusters,
  type FleetProgress,
  type WaveProgress,
} from './fleet-progress.js';
export { keptBy } from './holds.js';
export { isRolledBack, isPending, pauseSignature } from './orders.js';
export { emptyGroups, needsApproval, pacingAmong, pacingOf, somewhere } from './pacing.js';
export { newSkips } from './incidents.js';
export { asHistory } from './record.js';
export { Past } from './past.js';
export { plan, type Plan } from './plan.js';
export { clustersInFlight } from './progress-rows.js';
export { describeRestraint } from './restraints.js';
export { earlierRevisions, findRevision, keptRevisions } from './revisions.js';
export type * from './snapshot.js';
export { readStrategy, type Check, type Strategy } from './strategy.js';
export { layOut, partsOf, stageOf } from './stages.js';
export { countOf, progressOf, shownStatus, summarize } from './summary.js';
export { fieldsOf } from './tightening.js';
export {
  covers,
  cutWaves,
  isInGroup,
  openingFor,
  restGroupOf,
  UNGROUPED,
  type PlacementGroups,
  type WaveCut,
} from './waves.js';
export { listOf, plural } from './words.js';
export type { Write } from './writes.js';
export { deliveredTo, isHeld } from './slots.js';
