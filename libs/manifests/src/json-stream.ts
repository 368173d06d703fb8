import { parseJson } from '#api';
import { MANIFEST_LIMITS } from './limits.js';
import { countLines } from './size.js';

export interface JsonDocument {
  text: string;
  value: unknown;
  line: number;
}

/** The objects of `text` if it holds nothing but JSON objects, one after another, as `jq` prints them. */
export function splitJsonStream(text: string): JsonDocument[] | undefined {
  const documents: JsonDocument[] = [];
  let line = 1;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '\n') line++;
    if (/\s/.test(character)) continue;
    const object = character === '{' ? objectAt(text, at) : undefined;
    if (!object) return undefined;
    documents.push({ ...object, line });
    line += countLines(object.text);
    at += object.text.length - 1;
  }
  return documents;
}

/** Anything amiss is left to the YAML parser, which either reads it or says where it is wrong. */
function objectAt(text: string, start: number): Omit<JsonDocument, 'line'> | undefined {
  const source = text.slice(start, endOfObject(text, start));
  try {
    return { text: source, value: parseJson(source) };
  } catch {
    return undefined;
  }
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length && depth <= MANIFEST_LIMITS.depth; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return start;
}
