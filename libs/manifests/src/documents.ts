import { parseYamlDocuments, YamlError, YamlLimitError, type YamlDocument } from '#templates/yaml';
import { splitJsonStream } from './json-stream.js';
import { parseLargeList } from './large-list.js';
import { MANIFEST_LIMITS } from './limits.js';
import { countLines, countValues, refuseOversized } from './size.js';
import { lineOfUnclosed } from './tokens.js';

/** The documents of a file, in order, with lines counted from its top. Throws `YamlError`. */
export function* documentsOf(text: string): Generator<YamlDocument> {
  refuseOversized(text);
  let linesAbove = 0;
  let valuesLeft = text.length + MANIFEST_LIMITS.aliasValuesInFile;
  const parse = (yaml: string, above: number): YamlDocument[] =>
    yamlDocuments(yaml, above).map((document) => {
      valuesLeft -= countValues(document.value);
      if (valuesLeft >= 0) return document;
      const limit = MANIFEST_LIMITS.aliasValuesInFile;
      throw new YamlError(`the file's aliases expand to more than ${limit} values`, document.line);
    });
  // Like kubectl, cut at the separators first. A stream of JSON objects is no YAML, but may stand between.
  for (const part of text.split(/^(?=---(?:[ \t#]|$))/m)) {
    yield* parsePart(part.replace(/^---(?=#)/, '--- '), linesAbove, parse);
    linesAbove += countLines(part);
  }
}

function parsePart(part: string, linesAbove: number, parse: typeof yamlDocuments): YamlDocument[] {
  const json = splitJsonStream(part);
  if (json) {
    return json.map(({ text, value, line }) => ({
      value,
      line: line + linesAbove,
      lineOf: locator(text, 0, line - 1 + linesAbove),
    }));
  }
  // Directives come before the separator of the document that they describe, and change nothing here.
  const bare = part.replace(/^%(?:YAML|TAG) .*/gm, '');
  const yaml = bare.endsWith('\n') ? bare : `${bare}\n`;
  try {
    return parse(yaml, linesAbove);
  } catch (error) {
    const list = error instanceof YamlLimitError && parseLargeList(yaml, linesAbove, parse);
    if (!list) throw error;
    return [list];
  }
}

function yamlDocuments(yaml: string, linesAbove: number): YamlDocument[] {
  try {
    return parseYamlDocuments(yaml).map(({ value, line }, index) => ({
      value,
      line: line + linesAbove,
      lineOf: locator(yaml, index, linesAbove),
    }));
  } catch (error) {
    if (error instanceof YamlLimitError) throw new YamlLimitError(error.reason, error.line + linesAbove);
    if (!(error instanceof YamlError)) throw error;
    // The parser reports an unclosed string or bracket where it gave up, which may be the end of the file.
    const opening = /Missing closing|end with a/.test(error.reason) ? lineOfUnclosed(yaml) : undefined;
    const line = opening ?? error.line;
    throw new YamlError(pastingSlipAt(yaml, line) ?? error.reason, line + linesAbove);
  }
}

/** What comes along when text is copied from a page, and the parser's message does not point at. */
const PASTING_SLIPS: [RegExp, string][] = [
  [/^\s*```/, 'this is a Markdown code fence; remove it, and the one at the end'],
  [/^\s*\/\//, 'neither JSON nor YAML has // comments; remove this line'],
  [/^[ -]*\u00a0|:\u00a0/, 'this line has a no-break space (U+00A0); replace it with a plain one'],
];

function pastingSlipAt(yaml: string, line: number): string | undefined {
  const text = yaml.split('\n', line).at(-1) ?? '';
  return PASTING_SLIPS.find(([sign]) => sign.test(text))?.[1];
}

/** The mistakes of one document are located one after another. */
let located: { text: string; documents: YamlDocument[] } | undefined;

/** Positions take many times the memory of the values, so the text is parsed again when one is asked for. */
function locator(text: string, index: number, linesAbove: number): YamlDocument['lineOf'] {
  return (path) => {
    if (located?.text !== text) located = { text, documents: withPositions(text) };
    return linesAbove + (located.documents[index]?.lineOf(path) ?? 1);
  };
}

/** JSON may be too large to read as YAML. */
function withPositions(text: string): YamlDocument[] {
  try {
    return parseYamlDocuments(text);
  } catch (error) {
    if (error instanceof YamlError) return [];
    throw error;
  }
}
