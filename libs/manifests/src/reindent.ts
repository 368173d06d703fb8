import { parseYamlDocuments, YamlError, type YamlDocument } from '#templates/yaml';
import { lineOfToken } from './tokens.js';

const UNCLOSED_QUOTE = /Missing closing/;
const UNCLOSED_BRACKET = /sufficiently indented/;
/** Each line that is mended costs another parse, so the effort is bounded by the characters parsed. */
const MAX_EFFORT = 1_000_000;

/**
 * kubectl lets the later lines of a quoted string or a `[...]` start at any column, and YAML does not.
 * Leading spaces mean nothing there, so such lines are indented until the document parses.
 */
export function parseLeniently(text: string): YamlDocument[] {
  let firstError: unknown;
  let attempt: string | undefined = text;
  for (let effort = 0; attempt !== undefined && effort < MAX_EFFORT; effort += attempt?.length ?? 0) {
    try {
      return parseYamlDocuments(attempt);
    } catch (error) {
      firstError ??= error;
      attempt = error instanceof YamlError ? indentOffendingLine(attempt, error) : undefined;
    }
  }
  throw firstError instanceof YamlError ? atOpeningQuote(text, firstError) : firstError;
}

/** The parser reports an unclosed string where it gave up, which may be the end of the file. */
function atOpeningQuote(text: string, error: YamlError): YamlError {
  if (!UNCLOSED_QUOTE.test(error.reason)) return error;
  const line = lineOfToken(text, (token) => /^["']/.test(token) && !token.endsWith(token.charAt(0)));
  return new YamlError(error.reason, line ?? error.line);
}

function indentOffendingLine(text: string, { reason, line }: YamlError): string | undefined {
  if (!UNCLOSED_QUOTE.test(reason) && !UNCLOSED_BRACKET.test(reason)) return undefined;
  const lines = text.split('\n');
  // A cut string is reported on its last good line, and a cut bracket on its first bad one.
  const from = UNCLOSED_QUOTE.test(reason) ? line : line - 1;
  const offending = lines.findIndex((content, index) => index >= from && content.trim() !== '');
  if (offending < 0) return undefined;
  const deepest = lines
    .slice(0, offending)
    .reduce((most, content) => Math.max(most, content.search(/[^ -]/)), 0);
  const content = lines[offending] ?? '';
  const indented = ' '.repeat(deepest + 1) + content.trimStart();
  return indented.length > content.length ? lines.with(offending, indented).join('\n') : undefined;
}
