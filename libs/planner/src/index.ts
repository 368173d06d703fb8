export { describeCycle } from './blockers.js';
export { emptyMandatoryGroups, placedClusters, type Board, type WaveStanding } from './board.js';
export { recordCheck, type CheckRun, type Measurement } from './checks.js';
export { clusterViews, worstCompliance, type ClusterView } from './cluster-view.js';
export { resolveCount, type Count } from './count.js';
export { shortestDurationMs } from './duration.js';
export { BucketSums } from './fingerprint.js';
export { isRolledBack } from './orders.js';
export { plan, type Plan } from './plan.js';
export type * from './snapshot.js';
export type { Standing } from './standing.js';
export { readStrategy, type Check, type Strategy } from './strategy.js';
export { countOf, progressOf, summarize } from './summary.js';
export {
  covers,
  cutWaves,
  needsApproval,
  openingFor,
  UNGROUPED,
  type PlacementGroups,
  type WaveCut,
} from './waves.js';
export { listOf, plural } from './words.js';
export type { Write } from './writes.js';
