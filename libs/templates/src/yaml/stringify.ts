import { isJsonObject, type JsonObject } from '../json.js';
import { resolvePlain } from './scalars.js';

export interface StringifyOptions {
  /** Indent a list under its key, as templates see it. By default it is level with the key, as in kubectl. */
  indentLists?: boolean;
  /** Told where each scalar value lies in the text: from just after its `:` or `-` to past its last newline. */
  onScalar?: (scalar: WrittenScalar) => void;
}

export interface WrittenScalar {
  path: (string | number)[];
  start: number;
  end: number;
  /** The column of its key or dash. */
  column: number;
}

/** A number whose spelling is already decided. */
export class NumberText {
  constructor(readonly text: string) {}
}

const UNPRINTABLE = /[^\t\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;
const NEEDS_QUOTES = /^(?:[\s#,[\]{}&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|: | #|[: ]$/;
/** Strings here, but a date, a base-60 number or a merge to other YAML 1.1 readers. */
const AMBIGUOUS =
  /^(?:\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)?|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?|<<)$/;

/** YAML as Go writes it: sorted keys, two spaces, no wrapping, a final newline. Both dialects read it back. */
export function stringifyYaml(value: unknown, options: StringifyOptions = {}): string {
  let text = '';
  const path: (string | number)[] = [];

  /** The first entry continues the current line. */
  function writeCollection(collection: unknown[] | JsonObject, column: number): void {
    entriesOf(collection).forEach(([key, item], index) => {
      if (index > 0) text += ' '.repeat(column);
      text += typeof key === 'number' ? '-' : `${inlineString(key)}:`;
      path.push(key);
      writeItem(item, column, typeof key === 'number');
      path.pop();
    });
  }

  function writeItem(item: unknown, column: number, inList: boolean): void {
    if (isCollection(item)) {
      const inner = inList || options.indentLists || !Array.isArray(item) ? column + 2 : column;
      text += inList ? ' ' : `\n${' '.repeat(inner)}`;
      writeCollection(item, inner);
    } else {
      const start = text.length;
      text += ` ${scalar(item, column + 2)}`;
      options.onScalar?.({ path: [...path], start, end: text.length, column });
    }
  }

  if (!isCollection(value)) return scalar(value, 2);
  writeCollection(value, 0);
  return text;
}

function isCollection(value: unknown): value is unknown[] | JsonObject {
  if (Array.isArray(value)) return value.length > 0;
  if (!isJsonObject(value) || value instanceof NumberText) return false;
  return Object.values(value).some((item) => item !== undefined);
}

function entriesOf(collection: unknown[] | JsonObject): [string | number, unknown][] {
  if (Array.isArray(collection)) return [...collection.entries()];
  return Object.entries(collection)
    .filter(([, item]) => item !== undefined)
    .sort(([a], [b]) => compareKeys(a, b));
}

/** Go's order: letters after everything else, and runs of digits by value, so `a2` precedes `a10`. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (at === a.length || at === b.length) return a.length - b.length;
  const [aLetter, bLetter] = [/\p{L}/u.test(a.charAt(at)), /\p{L}/u.test(b.charAt(at))];
  if (aLetter !== bLetter) return aLetter ? 1 : -1;
  const byCharacter = a.charCodeAt(at) - b.charCodeAt(at);
  if (aLetter) return byCharacter;
  while (at > 0 && /\d/.test(a.charAt(at - 1))) at--;
  const [aRun = '', bRun = ''] = [a, b].map((key) => /^\d*/.exec(key.slice(at))?.[0]);
  return Number(aRun) - Number(bRun) || aRun.length - bRun.length || byCharacter;
}

function scalar(value: unknown, indent: number): string {
  if (typeof value === 'string') {
    const isBlock = value.includes('\n') && /[^\n\t ]/.test(value) && !UNPRINTABLE.test(value);
    // Go quotes a text with a space at the end of a line, but that would escape the quotes in its actions.
    const isClean = !/ $/m.test(value) || value.includes('{{');
    return isBlock && isClean ? literalBlock(value, indent) : `${inlineString(value)}\n`;
  }
  if (value instanceof NumberText) return `${value.text}\n`;
  return `${typeof value === 'bigint' ? value : (JSON.stringify(value) ?? 'null')}\n`;
}

function literalBlock(text: string, indent: number): string {
  const indentHint = /^[\n\t ]/.test(text) ? '2' : '';
  const keep = /\n[\t ]*\n$/.test(text.slice(text.trimEnd().length)) ? '+' : '';
  const lines = (text.endsWith('\n') ? text.slice(0, -1) : text).split('\n');
  const body = lines.map((line) => line && ' '.repeat(indent) + line).join('\n');
  return `|${indentHint}${text.endsWith('\n') ? keep : '-'}\n${body}\n`;
}

function inlineString(text: string): string {
  const needsEscapes = text.includes('\n') || UNPRINTABLE.test(text);
  // A tab may stand in single quotes, which leave the double quotes of a template's actions alone.
  if (text.includes('\t') && !needsEscapes && text.includes('{{')) return singleQuoted(text);
  if (
    needsEscapes ||
    text.includes('\t') ||
    resolvePlain(text, 'manifest') !== text ||
    AMBIGUOUS.test(text)
  ) {
    return JSON.stringify(text).replace(
      /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  }
  return NEEDS_QUOTES.test(text) ? singleQuoted(text) : text;
}

function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
