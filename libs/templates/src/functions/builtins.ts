import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import { byteLength, compareStrings, toBytes } from '../values/bytes.js';
import { wrongType } from '../values/cast.js';
import { measure } from '../values/measure.js';
import { hex, print, printAll, UNPRINTABLE } from '../values/print.js';
import { printf } from '../values/printf.js';
import {
  Dict,
  Float,
  integerOf,
  isNilList,
  isTrue,
  Struct,
  typeName,
  type Value,
  type TemplateFunction,
} from '../values/value.js';
import { fn, shallow, type Functions } from './define.js';

function incompatible(a: Value, b: Value): Fault {
  return new Fault(`incompatible types for comparison: ${typeName(a)} and ${typeName(b)}`);
}

/** Negative, zero or positive; NaN if they have no order. */
function compare(run: Run, a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') {
    run.spend((a.length + b.length) / 256);
    return compareStrings(a, b);
  }
  const [x, y] = a instanceof Float && b instanceof Float ? [a.value, b.value] : [integerOf(a), integerOf(b)];
  if (x === undefined || y === undefined) throw incompatible(a, b);
  return x < y ? -1 : x > y ? 1 : x >= y ? 0 : NaN;
}

function equals(run: Run, a: Value, b: Value): boolean {
  const isNil = (value: Value): boolean => value == null || (Array.isArray(value) && isNilList(value));
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return a === b;
  if (a instanceof Struct && b instanceof Struct && a.typeName === 'time.Time') return print(a) === print(b);
  return compare(run, a, b) === 0;
}

function ordering(holds: (order: number) => boolean): TemplateFunction {
  return shallow(['run', 'any', 'any'], (run, a, b) => holds(compare(run, a, b)));
}

function index(run: Run, item: Value, key: Value): Value {
  if (item instanceof Dict) {
    if (typeof key !== 'string') throw wrongType('string', key);
    return item.get(key) ?? (item.holdsStrings ? '' : null);
  }
  if (typeof item !== 'string' && !Array.isArray(item)) throw wrongType('map, list or string', item);
  const position = integerOf(key);
  if (position === undefined) throw wrongType('int', key);
  const items = typeof item === 'string' ? toBytes(item) : item;
  if (position < 0 || position >= items.length) throw new Fault('index out of range');
  const value = items[Number(position)];
  if (typeof item === 'string') {
    run.spend(item.length / 64);
    if (run.secrets.within(item)) run.secrets.add(value);
  }
  return value;
}

function length(run: Run, value: Value): number {
  if (Array.isArray(value)) return value.length;
  if (value instanceof Dict) return value.size;
  if (typeof value !== 'string') throw wrongType('map, list or string', value);
  run.spend(value.length / 64);
  return byteLength(value);
}

function escaper(escape: (text: string) => string): TemplateFunction {
  return fn(['...any'], (values) => escape(printAll(values.map((value) => value ?? '<no value>'))));
}

const HTML: Record<string, string> = { '"': '&#34;', "'": '&#39;', '&': '&amp;', '<': '&lt;', '>': '&gt;' };

function escapeJavaScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const code = character.codePointAt(0) ?? 0;
  return code < 0x7f || (code > 0x7f && UNPRINTABLE.test(character))
    ? `\\u${hex(code, 4).toUpperCase()}`
    : character;
}

function escapeQuery(character: string): string {
  return character === ' ' ? '+' : `%${hex(character.charCodeAt(0), 2).toUpperCase()}`;
}

/** Go's own functions. The evaluator short-circuits `and` and `or`; these finish the job for a piped value. */
export const builtins: Functions = {
  and: shallow(['any', '...any'], (first, rest) => rest.reduce((a, b) => (isTrue(a) ? b : a), first)),
  or: shallow(['any', '...any'], (first, rest) => rest.reduce((a, b) => (isTrue(a) ? a : b), first)),
  not: shallow(['any'], (value) => !isTrue(value)),
  eq: shallow(['run', 'any', 'any', '...any'], (run, a, b, rest) =>
    [b, ...rest].some((other) => equals(run, a, other)),
  ),
  ne: shallow(['run', 'any', 'any'], (run, a, b) => !equals(run, a, b)),
  lt: ordering((order) => order < 0),
  le: ordering((order) => order <= 0),
  gt: ordering((order) => !(order <= 0)),
  ge: ordering((order) => !(order < 0)),
  len: shallow(['run', 'any'], length),
  index: shallow(['run', 'any', '...any'], (run, item, keys) =>
    keys.reduce((inner, key) => index(run, inner, key), item),
  ),
  call: shallow(['any', '...any'], (value) => {
    throw wrongType('function', value);
  }),
  print: fn(['...any'], printAll),
  println: fn(['...any'], (values) => `${values.map(print).join(' ')}\n`),
  printf: fn(['run', 'string', '...any'], (run, format, values) => {
    // With argument indexes, every directive may format every item.
    const [directives, { items }] = [format.split('%').length, measure(values)];
    run.spend(4 * (format.includes('[') ? directives * items : directives + items));
    return printf(format, values);
  }),
  html: escaper((text) => text.replace(/["'&<>\0]/g, (character) => HTML[character] ?? '\ufffd')),
  js: escaper((text) => text.replace(/[\\'"<>&=]|[^ -~]/gu, escapeJavaScript)),
  urlquery: escaper((text) =>
    toBytes(text)
      .toString('latin1')
      .replace(/[^\w.~-]/g, escapeQuery),
  ),
};
