import { MAX_YAML_ALIAS_NODES, MAX_YAML_DEPTH } from '#templates/yaml';

export const MANIFEST_LIMITS = {
  fileBytes: 64 * 2 ** 20,
  depth: MAX_YAML_DEPTH,
  /** Lines and commas in one YAML document: a cheap bound on the tree that parsing it builds. */
  yamlEntries: 2_000_000,
  /** What aliases may add to one document. */
  aliasValues: MAX_YAML_ALIAS_NODES,
  /** How far aliases may take a file beyond one value for each character. */
  aliasValuesInFile: 500_000,
} as const;
