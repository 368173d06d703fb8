import {
  Composer,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type CST,
  type Document,
} from 'yaml';
import type { Awaitable, GiveWay } from '../types.js';
import { Converter, MAX_YAML_DEPTH, TOO_DEEP, YamlError, YamlLimitError } from './convert.js';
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

/** The parser takes microseconds and hundreds of bytes for every token. A line has about seven. */
export const MAX_YAML_TOKENS = 300_000;
const TOKENS_BETWEEN_PAUSES = 1000;
const MAX_ADDED_INDENT = 2 ** 21;
/** Beside the open lists and maps, the parser holds the document and a scalar. */
const MAX_OPEN_NODES = MAX_YAML_DEPTH + 3;

export interface YamlDocument {
  /** Plain JSON; `null` for an empty document. */
  value: unknown;
  /** Where its content starts, from 1. */
  line: number;
  /** The line of the deepest part of `path` that exists. */
  lineOf(path: readonly (string | number)[]): number;
}

/** Work that yields wherever it may be interrupted. */
type Parsing<T> = Generator<void, T, void>;

/** Every document of a stream. Throws `YamlError`. */
export function parseYamlDocuments(text: string, dialect: Dialect = 'manifest'): YamlDocument[] {
  return finish(documentsOf(text, dialect), () => undefined) as YamlDocument[];
}

/** The one document of `text`, or `null` if there is none. Throws `YamlError`, also for a second document. */
export function parseYaml(text: string, dialect: Dialect = 'manifest'): unknown {
  return onlyValue(parseYamlDocuments(text, dialect));
}

/** The same, letting other work run meanwhile. It gives a promise only if it did. */
export function parseYamlInTurns(text: string, dialect: Dialect, giveWay: GiveWay): Awaitable<unknown> {
  const documents = finish(documentsOf(text, dialect), giveWay);
  return documents instanceof Promise ? documents.then(onlyValue) : onlyValue(documents);
}

function finish<T>(work: Parsing<T>, giveWay: GiveWay): Awaitable<T> {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    const pause = giveWay();
    if (pause) return pause.then(() => finish(work, giveWay));
  }
}

function onlyValue(documents: YamlDocument[]): unknown {
  const [first, second] = documents.filter(({ value }) => value !== null);
  if (second) throw new YamlError('expected one document, but a second starts here', second.line);
  return first ? first.value : null;
}

function* documentsOf(text: string, dialect: Dialect): Parsing<YamlDocument[]> {
  try {
    return yield* parseStrictly(text, dialect);
  } catch (error) {
    const isMistake = error instanceof YamlError && !(error instanceof YamlLimitError);
    const reindented = isMistake ? reindentContinuations(text) : text;
    if (reindented === text || reindented.length > text.length + MAX_ADDED_INDENT) throw error;
    return yield* parseStrictly(reindented, dialect);
  }
}

function* parseStrictly(text: string, dialect: Dialect): Parsing<YamlDocument[]> {
  const lines = new LineCounter();
  return compose(yield* syntaxOf(text, lines), text.length).map((document) => {
    const [error] = document.errors;
    if (error) throw new YamlError(error.message, lines.linePos(error.pos[0]).line);
    const lineOf: YamlDocument['lineOf'] = (path) => lines.linePos(offsetOf(document, path)).line;
    return { value: new Converter(dialect, lines).convert(document.contents), line: lineOf([]), lineOf };
  });
}

/** Checks the limits as it goes, so that a tree past them is never built. */
function* syntaxOf(text: string, lines: LineCounter): Parsing<CST.Token[]> {
  const parser = new Parser(lines.addNewLine);
  const syntax: CST.Token[] = [];
  let [count, weight] = [0, 0];
  lines.addNewLine(0);
  for (const token of new Lexer().lex(text)) {
    weight += 1 + extraWeight(token);
    if (weight > MAX_YAML_TOKENS) {
      throw new YamlLimitError(`this document has more than ${MAX_YAML_TOKENS} tokens; split it`, 1);
    }
    syntax.push(...parser.next(token));
    if (parser.stack.length > MAX_OPEN_NODES) throw new YamlLimitError(TOO_DEEP, lines.lineStarts.length);
    if (++count % TOKENS_BETWEEN_PAUSES === 0) yield;
  }
  return [...syntax, ...parser.end()];
}

/** One string can have a million lines or escapes, and each costs the composer about half a token. */
function extraWeight(token: string): number {
  if (token.length < 64) return 0;
  let count = 0;
  for (const marks = /[\n\\]/g; marks.test(token);) count++;
  return count / 2;
}

/** The composer makes an Error of every mistake, which can be every token, and a stack is most of its cost. */
function compose(syntax: CST.Token[], length: number): Document.Parsed[] {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...new Composer(yamlOptions).compose(syntax, false, length)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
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
