export * from './schemas/clusters.js';
export * from './schemas/common.js';
export * from './schemas/diffs.js';
export * from './schemas/policies.js';
export * from './schemas/requests.js';
export * from './schemas/rollouts.js';
export * from './schemas/revisions.js';
export * from './schemas/rules.js';
