export { isReachable } from './availability.js';
export * from './content.js';
export type { Grace } from './departures.js';
export { copyOf, type Observed } from './fleet.js';
export { governingStrategy } from './fleet-strategies.js';
export { hubObjectsFrom, type HubObjects } from './hub-objects.js';
export { MapView } from './map-view.js';
export { delivers, type Reach, type Route } from './reach.js';
export * from './readiness.js';
export * from './replica-state.js';
export { isTemplated, namedObjects, objectTemplatesOf, type NamedObject } from '#protocol/named-objects';
export { prunableMarks } from './prunable.js';
export {
  amendedAnnotations,
  buildReplica,
  droppedObjects,
  heldObjects,
  nextOf,
  type Amendment,
  type ReplicaOrder,
} from './replica-writing.js';
export { restoreCopies, type KeptContent, type RestoredCopies } from './restored.js';
export { markAnnotation, needsFinalizer } from './root-marks.js';
export {
  policyStatus,
  progressStatus,
  rowsOf,
  worstHeadline,
  type Headline,
  type Row,
} from './root-status.js';
export type { Selection } from './selection.js';
export { policySetStatus } from './set-status.js';
export { ownersOf, takeSnapshot, type SnapshotInputs } from './snapshot.js';
export { Restraints } from './restraints.js';
export { Targeting, type Member, type Rollout } from './targeting.js';
