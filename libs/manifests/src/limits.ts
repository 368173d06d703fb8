import { MAX_YAML_ALIAS_NODES, MAX_YAML_DEPTH, MAX_YAML_TOKENS } from '#templates/yaml';

export const MANIFEST_LIMITS = {
  fileBytes: 64 * 2 ** 20,
  /** Lines, commas and opening brackets in a file: a cheap bound on the values that it holds. */
  fileEntries: 4_000_000,
  /** Documents in a file, and items of its Lists. */
  fileObjects: 250_000,
  depth: MAX_YAML_DEPTH,
  /** In one YAML document, or in one item of a List. */
  yamlTokens: MAX_YAML_TOKENS,
  /** What aliases may add to one document. */
  aliasValues: MAX_YAML_ALIAS_NODES,
  /** How far aliases may take a file beyond one value for each character. */
  aliasValuesInFile: 500_000,
} as const;
