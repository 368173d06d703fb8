import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, type Document } from 'yaml';
import { Converter, MAX_YAML_DEPTH, YamlError } from './convert.js';
import { reindentContinuations } from './reindent.js';
import type { Dialect } from './scalars.js';

/** The `yaml` package only finds the structure. Types, merges and duplicate keys depend on the dialect. */
export const yamlOptions = {
  schema: 'failsafe',
  merge: false,
  uniqueKeys: false,
  resolveKnownTags: false,
  prettyErrors: false,
  strict: false,
  logLevel: 'silent',
} as const;

/** The parser is slow and needs memory for every token, and a short template can print a great many. */
const MAX_RENDERED_TOKENS = 300_000;

export interface YamlDocument {
  /** Plain JSON; `null` for an empty document. */
  value: unknown;
  /** Where its content starts, from 1. */
  line: number;
  /** The line of the deepest part of `path` that exists. */
  lineOf(path: readonly (string | number)[]): number;
}

/** Every document of a stream. Throws `YamlError`. */
export function parseYamlDocuments(text: string, dialect: Dialect = 'manifest'): YamlDocument[] {
  if (dialect === 'rendered') checkTokens(text);
  try {
    return parseStrictly(text, dialect);
  } catch (error) {
    const reindented = error instanceof YamlError ? reindentContinuations(text) : text;
    if (reindented === text) throw error;
    return parseStrictly(reindented, dialect);
  }
}

function checkTokens(text: string): void {
  if (text.length < MAX_RENDERED_TOKENS / 2) return;
  const tokens = new Lexer().lex(text);
  for (let count = 0; !tokens.next().done; count++) {
    if (count > MAX_RENDERED_TOKENS) throw new YamlError(`it has more than ${MAX_RENDERED_TOKENS} tokens`, 1);
  }
}

function parseStrictly(text: string, dialect: Dialect): YamlDocument[] {
  const lines = new LineCounter();
  return parseAllDocuments(text, { ...yamlOptions, lineCounter: lines }).map((document) => {
    const [error] = document.errors;
    if (error) {
      const tooDeep = /call stack/i.test(error.message);
      const reason = tooDeep ? `nested more than ${MAX_YAML_DEPTH} levels deep` : error.message;
      throw new YamlError(reason, lines.linePos(error.pos[0]).line);
    }
    const lineOf: YamlDocument['lineOf'] = (path) => lines.linePos(offsetOf(document, path)).line;
    return { value: new Converter(dialect, lines).convert(document.contents), line: lineOf([]), lineOf };
  });
}

/** The one document of `text`, or `null` if there is none. Throws `YamlError`, also for a second document. */
export function parseYaml(text: string, dialect: Dialect = 'manifest'): unknown {
  const [first, second] = parseYamlDocuments(text, dialect).filter(({ value }) => value !== null);
  if (second) throw new YamlError('expected one document, but a second starts here', second.line);
  return first ? first.value : null;
}

/** An entry of a map is where its key is. */
function offsetOf(document: Document.Parsed, path: readonly (string | number)[]): number {
  let node: unknown = document.contents;
  let offset = (document.contents ?? document).range[0];
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && key.source === String(step))
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}
