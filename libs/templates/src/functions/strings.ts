import { Fault } from '../errors.js';
import { checkSize, ITEM_SIZE } from '../limits.js';
import type { Run } from '../run.js';
import { byteLength, fromBytes, isSpace, sliceBytes, toBytes, trimWhile } from '../values/bytes.js';
import { toStrings } from '../values/cast.js';
import { print, quote } from '../values/print.js';
import { Dict, stringList, type Value } from '../values/value.js';
import { fn, type Functions } from './define.js';

/** At worst, a search compares the whole of a long needle at every position. */
function chargeForSearch(run: Run, text: string, needle: string): void {
  if (needle.length > 64) run.spend((text.length * needle.length) / 1024);
}

function split(run: Run, separator: string, text: string): string[] {
  chargeForSearch(run, text, separator);
  return separator === '' ? [...text] : text.split(separator);
}

function join(pieces: string[], separator: string): string {
  checkSize(pieces.length * separator.length);
  return pieces.join(separator);
}

function numbered(pieces: string[]): Dict {
  checkSize(pieces.length * ITEM_SIZE);
  return new Dict(
    pieces.map((piece, index) => [`_${index}`, piece]),
    true,
  );
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new Fault('the count is negative');
  checkSize(count * text.length);
  return text && text.repeat(count);
}

export function indent(spaces: number, text: string): string {
  const pad = repeat(spaces, ' ');
  return pad + join(text.split('\n'), `\n${pad}`);
}

function trimAll(cutset: string, text: string): string {
  const cut = new Set(cutset);
  const characters = [...text];
  const isKept = (character: string): boolean => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

function substring(start: number, end: number, text: string): string {
  const size = byteLength(text);
  const [from, to] = start < 0 ? [0, end] : [start, end < 0 || end > size ? size : end];
  if (to < from || to > size) throw new Fault('slice bounds out of range');
  return sliceBytes(text, from, to);
}

function abbreviate(text: string, offset: number, width: number): string {
  const size = byteLength(text);
  if (size <= width) return text;
  const start = Math.min(offset, size - (width - 3));
  if (start <= 4) return `${sliceBytes(text, 0, width - 3)}...`;
  if (start + width - 3 < size) return `...${abbreviate(sliceBytes(text, start), 0, width - 3)}`;
  return `...${sliceBytes(text, size - (width - 3))}`;
}

/** Widths are in bytes, as in Go, so this works on a string with one character for each. */
function wrap(text: string, columns: number, newline: string, breaksWords: boolean): string {
  const bytes = toBytes(text).toString('latin1');
  const width = Math.max(columns, 1);
  const lines: string[] = [];
  let at = 0;
  while (bytes.length - at > width) {
    if (bytes[at] === ' ') {
      at++;
      continue;
    }
    const lastSpace = bytes.slice(at, at + width + 1).lastIndexOf(' ');
    const cutsWord = lastSpace < 0 && breaksWords;
    const end = lastSpace >= 0 ? at + lastSpace : cutsWord ? at + width : bytes.indexOf(' ', at + width);
    if (end < 0) break;
    lines.push(bytes.slice(at, end));
    at = cutsWord ? end : end + 1;
  }
  const separator = toBytes(newline || '\n').toString('latin1');
  return fromBytes(Buffer.from(join([...lines, bytes.slice(at)], separator), 'latin1'));
}

function words(values: Value[], decorate: (text: string) => string): string {
  return toStrings(values).map(decorate).join(' ');
}

export const strings: Functions = {
  trim: fn(['string'], (text) => trimWhile(text, isSpace)),
  trimAll: fn(['string', 'string'], trimAll),
  trimall: fn(['string', 'string'], trimAll),
  trimPrefix: fn(['string', 'string'], (prefix, text) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimSuffix: fn(['string', 'string'], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  nospace: fn(['string'], (text) => text.replace(/\p{White_Space}/gu, '')),
  contains: fn(['run', 'string', 'string'], (run, needle, text) => {
    chargeForSearch(run, text, needle);
    return text.includes(needle);
  }),
  hasPrefix: fn(['string', 'string'], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fn(['string', 'string'], (suffix, text) => text.endsWith(suffix)),
  trunc: fn(['int', 'string'], (size, text) =>
    size < 0 ? sliceBytes(text, size) : sliceBytes(text, 0, size),
  ),
  substr: fn(['int', 'int', 'string'], substring),
  abbrev: fn(['int', 'string'], (width, text) => (width < 4 ? text : abbreviate(text, 0, width))),
  abbrevboth: fn(['int', 'int', 'string'], (offset, width, text) =>
    width < (offset > 0 ? 7 : 4) ? text : abbreviate(text, offset, width),
  ),
  repeat: fn(['int', 'string'], repeat),
  wrap: fn(['int', 'string'], (width, text) => wrap(text, width, '\n', false)),
  wrapWith: fn(['int', 'string', 'string'], (width, newline, text) => wrap(text, width, newline, true)),
  indent: fn(['int', 'string'], indent),
  nindent: fn(['int', 'string'], (spaces, text) => `\n${indent(spaces, text)}`),
  quote: fn(['...any'], (values) => words(values, (text) => quote(text))),
  squote: fn(['...any'], (values) => words(values, (text) => `'${text}'`)),
  cat: fn(['...any'], (values) => words(values, (text) => text)),
  replace: fn(['run', 'string', 'string', 'string'], (run, old, replacement, text) => {
    const pieces = split(run, old, text);
    return join(old === '' ? ['', ...pieces, ''] : pieces, replacement);
  }),
  plural: fn(['string', 'string', 'int'], (one, many, count) => (count === 1 ? one : many)),
  join: fn(['string', 'any'], (separator, list) => join(toStrings(list), separator)),
  splitList: fn(['run', 'string', 'string'], (run, separator, text) =>
    stringList(split(run, separator, text)),
  ),
  split: fn(['run', 'string', 'string'], (run, separator, text) => numbered(split(run, separator, text))),
  splitn: fn(['run', 'string', 'int', 'string'], (run, separator, count, text) => {
    const pieces = count === 0 ? [] : split(run, separator, text);
    if (count > 0 && pieces.length > count) pieces.push(pieces.splice(count - 1).join(separator));
    return numbered(pieces);
  }),
  toString: fn(['any'], print),
  toStrings: fn(['any'], (list) => stringList(toStrings(list))),
  hello: fn([], () => 'Hello!'),
};
