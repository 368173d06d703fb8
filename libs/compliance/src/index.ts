export { evaluateCertificates, type CertificateEvaluation } from './certificates/evaluate.js';
export { schemasIn, type OpenApiDocument, type Schema } from './comparison/schema.js';
export { contestedFields, demandsOn, settingsOf, type Demand, type ObjectName } from './demands.js';
export { showChange, showResidue, type Audience } from './disclosure.js';
export { evaluate, inspect } from './evaluate.js';
export type {
  Evaluated,
  Evaluation,
  EvaluationOptions,
  Interrupted,
  SecretHolders,
  KnownPrecedent,
  Write,
} from './evaluation.js';
export { OWN_MANAGER, type ManagedFields } from './field-managers.js';
export { Fights, RecentWriters } from './fights.js';
export { BUILT_IN_KINDS } from './offline/built-in-kinds.js';
export { OfflineCluster } from './offline/offline-cluster.js';
export * from './operators/index.js';
export { isRefusal, Refusal, refusalFor, type ClusterPort, type ClusterReader } from './port.js';
export { duePruning, manages, objectKey, type PruneTarget } from './pruning.js';
export * from './reversal/index.js';
export { serverText } from './secrecy.js';
export type { EvaluatedStatus, ObjectRef, RelatedObject, Verdict } from './status.js';
export { selectNamespaces } from './targets/namespaces.js';
