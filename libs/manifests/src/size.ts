import { YamlLimitError } from '#templates/yaml';
import { MANIFEST_LIMITS } from './limits.js';

/** Only counts characters, so that a file is refused before its values fill the memory. */
export function refuseOversized(text: string): void {
  const { fileEntries, fileObjects } = MANIFEST_LIMITS;
  if ([...'\n,[{'].reduce((sum, character) => sum + count(character, text), 0) > fileEntries) {
    throw new YamlLimitError(`the file has over ${fileEntries} lines, commas and brackets; split it`, 1);
  }
  if (count('\n---', text) > fileObjects) throw tooManyObjects();
}

export function tooManyObjects(): YamlLimitError {
  return new YamlLimitError(`the file has over ${MANIFEST_LIMITS.fileObjects} objects; split it`, 1);
}

export function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, item) => sum + countValues(item), 1);
}

/** The number of line breaks. */
export function countLines(text: string): number {
  return count('\n', text);
}

function count(part: string, text: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
  return found;
}
