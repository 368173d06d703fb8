import { Fault } from '../errors.js';
import { print } from './print.js';
import { Float, integerOf, typeName, type Value } from './value.js';

const LITERAL_INTEGER =
  /^([-+]?)(0[xX](?:_?[\da-fA-F])+|0[bB](?:_?[01])+|0[oO]?(?:_?[0-7])+|0|[1-9](?:_?\d)*)$/;
const LITERAL_FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$/;
const MAX_NUMBER_LENGTH = 400;

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** An integer in Go's syntax, where `010` is 8. It may be too large for 64 bits. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length <= MAX_NUMBER_LENGTH && LITERAL_INTEGER.exec(text)) || [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? -magnitude : magnitude;
}

export function parseReal(text: string): number | undefined {
  const digits = text.replace(/(?<=\d)_(?=\d)/g, '');
  const value = LITERAL_FLOAT.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** Sprig's conversion: whatever is not a number is 0. */
export function toInt64(value: Value): bigint {
  if (typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'string') {
    const parsed = parseInteger(value.replace(/(?<=.)\.0+$/, '')) ?? 0n;
    return fitsInt64(parsed) ? parsed : 0n;
  }
  if (!(value instanceof Float)) return BigInt(integerOf(value) ?? 0);
  // Go leaves this case to the processor.
  if (!(Math.abs(value.value) < 2 ** 63)) throw new Fault(`${print(value)} does not fit an integer`);
  return BigInt(Math.trunc(value.value));
}

export function toFloat64(value: Value): number {
  if (value instanceof Float) return value.value;
  if (typeof value !== 'string') return Number(toInt64(value));
  if (/^[-+]?inf(?:inity)?$/i.test(value)) return value.startsWith('-') ? -Infinity : Infinity;
  return /^nan$/i.test(value) ? NaN : (parseReal(value) ?? 0);
}

/** Sprig's conversion: nils are dropped, and a value that is not a list is a list of one. */
export function toStrings(value: Value): string[] {
  return (Array.isArray(value) ? value : [value]).filter((item) => item != null).map(print);
}

export function wrongType(expected: string, value: Value): Fault {
  const got = value == null ? 'no value (is a key missing?)' : typeName(value);
  return new Fault(`wrong type for value; expected ${expected}; got ${got}`);
}
