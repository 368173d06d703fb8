/** YAML as Kubernetes reads and writes it. Importing this loads none of the template engine. */
export { MAX_YAML_ALIAS_NODES, MAX_YAML_DEPTH, YamlError, YamlLimitError } from './yaml/convert.js';
export {
  MAX_YAML_TOKENS,
  parseYaml,
  parseYamlDocuments,
  parseYamlInTurns,
  yamlOptions,
  type YamlDocument,
} from './yaml/parse.js';
export type { Dialect } from './yaml/scalars.js';
export { stringifyYaml, type StringifyOptions } from './yaml/stringify.js';
