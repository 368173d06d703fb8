import type { Delimiters } from '../language/lexer.js';

const TRIGGER = /\|\s*to(?:Int|Bool|Literal)\b|\bcopy(?:Secret|ConfigMap)Data\b/;

/**
 * Lets YAML type the output of a map value that starts with an action and uses `| toInt`, `| toBool`,
 * `| toLiteral` or a `copy...Data` function, by dropping its single quotes or its block header.
 * Every line stays where it was.
 */
export function unquote(source: string, delimiters: Delimiters): string {
  if (!TRIGGER.test(source)) return source;
  const opening = /(?<!object-templates-raw):\s+(?:'[ ]*|[|>]-?\s+)(?=\{\{)/g;
  let [result, copied] = ['', 0];
  for (let match = opening.exec(source); match; match = opening.exec(source)) {
    const start = opening.lastIndex;
    if (!source.startsWith(delimiters[0], start)) continue;
    const isQuoted = match[0].includes("'");
    const end = valueEnd(source, start, isQuoted);
    opening.lastIndex = end;
    const value = source.slice(start, end);
    if ((isQuoted && source[end] !== "'") || !TRIGGER.test(value.slice(0, value.lastIndexOf(delimiters[1]))))
      continue;
    result +=
      source.slice(copied, match.index) +
      match[0].replace(/'|[|>]-?/, '') +
      untrimmed(value, delimiters, isQuoted);
    copied = isQuoted ? end + 1 : end;
  }
  return result + source.slice(copied);
}

/** The closing quote, which is outside every action, or else the end of the line. */
function valueEnd(source: string, start: number, isQuoted: boolean): number {
  const landmarks = /\{\{|\}\}|''|'|\n|$/g;
  landmarks.lastIndex = start;
  for (let inAction = false; ;) {
    const { 0: found, index } = landmarks.exec(source) ?? { 0: '', index: source.length };
    if (found === '' || found === '\n' || (found === "'" && isQuoted && !inAction)) return index;
    if (found === '{{' || found === '}}') inAction = found === '{{';
  }
}

/** The quotes kept trim markers from eating the space after the colon and the newline after the value. */
function untrimmed(value: string, [left, right]: Delimiters, isQuoted: boolean): string {
  const opened = value.startsWith(`${left}- `) ? left + value.slice(left.length + 1) : value;
  if (!isQuoted) return opened;
  const bare = opened.trimEnd().replaceAll("''", "'");
  return bare.endsWith(` -${right}`) ? bare.slice(0, -right.length - 1) + right : bare;
}
