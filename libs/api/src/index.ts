// Schemas are exported as types only, so that importing `#api` never loads zod.
export type * from './built-in.js';
export type * from './kinds/certificate-policy.js';
export type * from './kinds/cluster-set.js';
export type * from './kinds/common.js';
export type * from './kinds/configuration-policy.js';
export type * from './kinds/managed-cluster.js';
export type * from './kinds/placement.js';
export type * from './kinds/placement-binding.js';
export type * from './kinds/placement-rule.js';
export type * from './kinds/policy.js';
export type * from './kinds/policy-automation.js';
export type * from './kinds/policy-override.js';
export type * from './kinds/policy-set.js';
export type * from './kinds/template-fields.js';

export * from './conditions.js';
export * from './digest.js';
export * from './duration.js';
export * from './json.js';
export * from './limits.js';
export * from './names.js';
export * from './near-miss.js';
export * from './quantity.js';
export * from './remediation.js';
export * from './resources.js';
export * from './rollout/index.js';
export * from './selector.js';
export * from './selector-text.js';
