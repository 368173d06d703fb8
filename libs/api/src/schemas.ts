export { servesAllOf } from './crds/currency.js';
export {
  customResourceDefinition,
  customResourceDefinitions,
  type CustomResourceDefinition,
} from './crds/definitions.js';
export type { OpenApiSchema } from './crds/openapi.js';
export { crdToYaml } from './crds/yaml.js';
export type { FieldPath, ValidationIssue } from './validation/issue.js';
export { validate, withDefaults } from './validation/validate.js';
export { managedClusterSchema } from './kinds/managed-cluster.js';
export { policySchema } from './kinds/policy.js';
