export type { Evaluated, Evaluation, EvaluationOptions, Interrupted, Write } from './evaluation.js';
export { isRefusal, Refusal, refusalFor, type ClusterPort, type ClusterReader } from './port.js';
export { duePruning, manages, objectKey, type PruneTarget } from './pruning.js';
export type { EvaluatedStatus, ObjectRef, RelatedObject, Verdict } from './status.js';
