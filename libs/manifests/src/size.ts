import { YamlError } from '#templates/yaml';
import { MANIFEST_LIMITS } from './limits.js';
import { lineDeeperThan } from './tokens.js';

/** Reads tokens only, so that hostile input is refused before a tree of it fills the memory. */
export function refuseOversizedYaml(text: string): void {
  const { depth, yamlEntries } = MANIFEST_LIMITS;
  if (countLines(text) + count(',', text) > yamlEntries) {
    throw new YamlError(`this document has over ${yamlEntries} lines and commas; split it, or use JSON`, 1);
  }
  const line = lineDeeperThan(depth, text);
  if (line) throw new YamlError(`nested more than ${depth} levels deep`, line);
}

export function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, item) => sum + countValues(item), 1);
}

/** The number of line breaks. */
export function countLines(text: string): number {
  return count('\n', text);
}

function count(character: string, text: string): number {
  let found = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) found++;
  return found;
}
