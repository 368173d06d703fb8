// In every JSON value of the project, an int64 that a `number` cannot hold is a `bigint`, and nothing else is.
import { parse, stringify } from 'lossless-json';
import { isRecord } from './json.js';

/** 2^53 has 16 digits. A match inside a string costs only time. */
const LONG_NUMBER = /[\s:,[-]\d{16}/;

/** The fields of the kinds in `KINDS` that hold whatever a user wrote. */
const FREE_FORM = new Set(['objectDefinition', 'extra_vars', 'value', 'matchValue', 'matchValues']);

/**
 * `JSON.parse` for an object or a list, with exact integers. With `modelled`, the text holds kinds of `KINDS`,
 * whose counts and seconds must be the numbers that their types promise, so only free-form fields are exact.
 */
export function parseJson(text: string, { modelled = false } = {}): unknown {
  // The library is several times slower, and nearly no text needs it.
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  try {
    const value = parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
    return modelled ? withPlainCounts(value) : value;
  } catch (error) {
    // It recurses. One object that is nested too deeply to be used must not make its whole list unreadable.
    if (error instanceof RangeError) return JSON.parse(text);
    throw error;
  }
}

/** `JSON.stringify`, with exact integers. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return stringify(value, undefined, indent) ?? '';
  }
}

/** Past 64 bits an API server holds a float too. */
function parseNumber(text: string): number | bigint {
  const number = Number(text);
  if (Number.isSafeInteger(number) || !/^-?\d{1,19}$/.test(text)) return number;
  const integer = BigInt(text);
  return BigInt.asIntN(64, integer) === integer ? integer : number;
}

function withPlainCounts(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (Array.isArray(value)) return value.map(withPlainCounts);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, FREE_FORM.has(key) ? item : withPlainCounts(item)]),
  );
}
