import { strayByte } from './bytes.js';
import { formatFloat } from './floats.js';
import { Dict, Float, type Value } from './value.js';

/** Go's `%v`. */
export function print(value: Value): string {
  if (typeof value === 'string') return value;
  if (value == null) return '<nil>';
  if (value instanceof Float) return formatFloat(value.value, 'g');
  if (Array.isArray(value)) return `[${value.map(print).join(' ')}]`;
  if (!(value instanceof Dict)) return value.toString();
  return `map[${value
    .sorted()
    .map(([key, item]) => `${key}:${print(item)}`)
    .join(' ')}]`;
}

/** Go's `fmt.Sprint`: a space goes between two operands when neither is a string. */
export function printAll(values: Value[]): string {
  const isSpaced = (index: number): boolean =>
    index > 0 && typeof values[index] !== 'string' && typeof values[index - 1] !== 'string';
  return values.map((value, index) => (isSpaced(index) ? ' ' : '') + print(value)).join('');
}

export const ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);
const ESCAPE_LETTERS = new Map([...ESCAPES].map(([letter, character]) => [character, letter]));
export const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

/** Go's `strconv.Quote`, `QuoteRune` (with `'`) and `QuoteToASCII`. */
export function quote(text: string, mark = '"', asciiOnly = false): string {
  const escaped = text.replace(/[^ !#-&(-[\]-~]/gu, (character) => {
    const letter = character === mark ? mark : ESCAPE_LETTERS.get(character);
    if (letter) return `\\${letter}`;
    const code = character.codePointAt(0) ?? 0;
    if (!UNPRINTABLE.test(character) && !(asciiOnly && code > 0x7f)) return character;
    const byte = code < 0x80 ? code : strayByte(character);
    if (byte !== undefined) return `\\x${hex(byte, 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + escaped + mark;
}

export function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, '0');
}
