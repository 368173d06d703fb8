export { buildKustomization, holdsKustomization } from './kustomize.js';
export { MANIFEST_LIMITS } from './limits.js';
export type { Manifest } from './objects.js';
export { parseManifests, type ParseOptions } from './parse.js';
export { ManifestError, problemAt, type FieldPath, type Problem } from './problems.js';
export { readManifests, type ReadOptions } from './read.js';
