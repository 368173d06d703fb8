import { parseYamlDocuments, YamlError, type YamlDocument } from '#templates/yaml';
import { splitJsonStream } from './json-stream.js';
import { MANIFEST_LIMITS } from './limits.js';
import { countLines, countValues, refuseOversizedYaml } from './size.js';
import { lineOfUnclosed } from './tokens.js';

/** The documents of a file, in order, with lines counted from its top. Throws `YamlError`. */
export function* documentsOf(text: string): Generator<YamlDocument> {
  let linesAbove = 0;
  let valuesLeft = text.length + MANIFEST_LIMITS.aliasValuesInFile;
  // Like kubectl, cut at the separators first. A stream of JSON objects is no YAML, but may stand between.
  for (const part of text.split(/^(?=---(?:[ \t#]|$))/m)) {
    for (const document of below(linesAbove, () => parsePart(part.replace(/^---(?=#)/, '--- ')))) {
      valuesLeft -= countValues(document.value);
      if (valuesLeft < 0) {
        const limit = MANIFEST_LIMITS.aliasValuesInFile;
        throw new YamlError(`the file's aliases expand to more than ${limit} values`, document.line);
      }
      yield document;
    }
    linesAbove += countLines(part);
  }
}

function parsePart(part: string): YamlDocument[] {
  const json = splitJsonStream(part);
  if (json) return json.map(({ text, value, line }) => jsonDocument(text, value, line));
  // Directives come before the separator of the document that they describe, and change nothing here.
  const yaml = part.replace(/^%(?:YAML|TAG) .*/gm, '');
  refuseOversizedYaml(yaml);
  try {
    return parseYamlDocuments(yaml.endsWith('\n') ? yaml : `${yaml}\n`);
  } catch (error) {
    throw error instanceof YamlError ? atOpening(yaml, error) : error;
  }
}

/** The parser reports an unclosed string or bracket where it gave up, which may be the end of the file. */
function atOpening(yaml: string, error: YamlError): YamlError {
  if (!/Missing closing|end with a/.test(error.reason)) return error;
  return new YamlError(error.reason, lineOfUnclosed(yaml) ?? error.line);
}

/** `JSON.parse` is far quicker but keeps no positions, so they are worked out when first asked for. */
function jsonDocument(text: string, value: unknown, line: number): YamlDocument {
  let located: YamlDocument[] | undefined;
  return {
    value,
    line,
    lineOf(path) {
      located ??= text.length > MANIFEST_LIMITS.yamlEntries ? [] : parseYamlDocuments(text);
      return line - 1 + (located[0]?.lineOf(path) ?? 1);
    },
  };
}

function below(linesAbove: number, parse: () => YamlDocument[]): YamlDocument[] {
  try {
    return parse().map((document) => ({
      value: document.value,
      line: document.line + linesAbove,
      lineOf: (path) => document.lineOf(path) + linesAbove,
    }));
  } catch (error) {
    throw error instanceof YamlError ? new YamlError(error.reason, error.line + linesAbove) : error;
  }
}
