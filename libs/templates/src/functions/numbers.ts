import { Fault } from '../errors.js';
import { checkSize, ITEM_SIZE } from '../limits.js';
import { fitsInt64, toFloat64, toInt64 } from '../values/cast.js';
import { shortestDecimal } from '../values/floats.js';
import { print } from '../values/print.js';
import { Float, int, typedList, type Value, type TemplateFunction } from '../values/value.js';
import { fn, type Functions } from './define.js';

const wrapped = (value: bigint): bigint => BigInt.asIntN(64, value);

function foldIntegers(combine: (a: bigint, b: bigint) => bigint): TemplateFunction {
  return fn(['any', '...any'], (first, rest) =>
    rest.map(toInt64).reduce((a, b) => wrapped(combine(a, b)), toInt64(first)),
  );
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new Fault('division by zero');
  return value;
}

/** Sprig does float arithmetic in decimal, so `addf 0.1 0.2` is 0.3. This is `units` over ten to the `scale`. */
type Decimal = [units: bigint, scale: number];

const DIVISION_PLACES = 16;
const MAX_DECIMAL_DIGITS = 2000;
const shifted = (units: bigint, places: number): bigint => units * 10n ** BigInt(places);
const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

function toDecimal(value: Value): Decimal {
  const number = toFloat64(value);
  if (!Number.isFinite(number)) throw new Fault('the number is not finite');
  const { digits, point } = shortestDecimal(number);
  const units = BigInt(digits) * BigInt(Math.sign(number));
  return point > digits.length ? [shifted(units, point - digits.length), 0] : [units, digits.length - point];
}

function addDecimals([a, aScale]: Decimal, [b, bScale]: Decimal): Decimal {
  const scale = Math.max(aScale, bScale);
  return [shifted(a, scale - aScale) + shifted(b, scale - bScale), scale];
}

function divideDecimals([a, aScale]: Decimal, [b, bScale]: Decimal): Decimal {
  const [top, bottom] = [
    shifted(magnitude(a), bScale + DIVISION_PLACES),
    shifted(magnitude(divisor(b)), aScale),
  ];
  const nearest = (2n * top + bottom) / (2n * bottom);
  return [a < 0n === b < 0n ? nearest : -nearest, DIVISION_PLACES];
}

function fold(values: Value[], combine: (a: Decimal, b: Decimal) => Decimal): Float {
  const [units, scale] = values.map(toDecimal).reduce((a, b) => {
    const result = combine(a, b);
    if (String(result[0]).length + result[1] > MAX_DECIMAL_DIGITS)
      throw new Fault('the number has too many digits');
    return result;
  });
  return new Float(Number(`${units}e-${scale}`));
}

function foldDecimals(combine: (a: Decimal, b: Decimal) => Decimal): TemplateFunction {
  return fn(['run', 'any', '...any'], (run, first, rest) => {
    run.spend(10 * rest.length);
    return fold([first, ...rest], combine);
  });
}

function foldFloats(pick: (a: number, b: number) => number): TemplateFunction {
  return fn(
    ['any', '...any'],
    (first, rest) => new Float(rest.map(toFloat64).reduce((a, b) => pick(a, b), toFloat64(first))),
  );
}

function round(value: Value, places: number, [threshold]: Value[]): Float {
  const power = Number(`1e${places}`);
  const scaled = toFloat64(value) * power;
  const isUp = scaled % 1 >= (threshold === undefined ? 0.5 : toFloat64(threshold));
  return new Float((isUp ? Math.ceil(scaled) : Math.floor(scaled)) / power);
}

function steps(start: number, stop: number, step: number): number[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  checkSize(length * ITEM_SIZE);
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(stop))
    throw new Fault('the numbers are too large');
  return typedList(
    '[]int',
    Array.from({ length }, (_item, index) => start + index * step),
  );
}

function sequence(bounds: number[]): string {
  const [start = 1, end = 0] = bounds.length === 1 ? [1, ...bounds] : [bounds[0], bounds.at(-1)];
  if (bounds.length === 0 || bounds.length > 3) return '';
  const direction = end < start ? -1 : 1;
  return steps(start, end + direction, bounds.length === 3 ? (bounds[1] ?? 0) : direction).join(' ');
}

/** Decimal only, and as in Go a number out of range becomes the nearest one in range. */
function atoi(text: string): bigint {
  if (!/^[-+]?\d+$/.test(text)) return 0n;
  const value = BigInt(text.replace(/^[-+]?0*/, '').slice(0, 20)) * (text.startsWith('-') ? -1n : 1n);
  return fitsInt64(value) ? value : value < 0n ? -(2n ** 63n) : 2n ** 63n - 1n;
}

const max = foldIntegers((a, b) => (a > b ? a : b));

export const numbers: Functions = {
  atoi: fn(['string'], (text) => int(atoi(text))),
  int: fn(['any'], (value) => int(toInt64(value))),
  int64: fn(['any'], toInt64),
  float64: fn(['any'], (value) => new Float(toFloat64(value))),
  toDecimal: fn(['any'], (value) =>
    /^[-+]?[0-7]+$/.test(print(value)) ? toInt64(print(value).replace(/\d/, '0$&')) : 0n,
  ),
  add: fn(['...any'], (values) => wrapped(values.map(toInt64).reduce((a, b) => a + b, 0n))),
  add1: fn(['any'], (value) => wrapped(toInt64(value) + 1n)),
  sub: fn(['any', 'any'], (a, b) => wrapped(toInt64(a) - toInt64(b))),
  mul: foldIntegers((a, b) => a * b),
  div: fn(['any', 'any'], (a, b) => wrapped(toInt64(a) / divisor(toInt64(b)))),
  mod: fn(['any', 'any'], (a, b) => toInt64(a) % divisor(toInt64(b))),
  max,
  biggest: max,
  min: foldIntegers((a, b) => (a < b ? a : b)),
  addf: fn(['run', '...any'], (run, values) => {
    run.spend(10 * values.length);
    return fold([0, ...values], addDecimals);
  }),
  add1f: fn(['any'], (value) => fold([value, 1], addDecimals)),
  subf: foldDecimals((a, [units, scale]) => addDecimals(a, [-units, scale])),
  mulf: foldDecimals(([a, aScale], [b, bScale]) => [a * b, aScale + bScale]),
  divf: foldDecimals(divideDecimals),
  maxf: foldFloats(Math.max),
  minf: foldFloats(Math.min),
  ceil: fn(['any'], (value) => new Float(Math.ceil(toFloat64(value)))),
  floor: fn(['any'], (value) => new Float(Math.floor(toFloat64(value)))),
  round: fn(['any', 'int', '...any'], round),
  until: fn(['int'], (count) => steps(0, count, Math.sign(count))),
  untilStep: fn(['int', 'int', 'int'], steps),
  seq: fn(['...int'], sequence),
};
