/** A number that is not negative, as `0.digits` times ten to the power of `point`. Zero has no digits. */
interface Decimal {
  digits: string;
  point: number;
}

/** The fewest digits that read back as `value`. */
export function shortestDecimal(value: number): Decimal {
  if (value === 0) return { digits: '', point: 1 };
  const [mantissa = '', exponent] = Math.abs(value).toExponential().split('e');
  return { digits: mantissa.replace('.', ''), point: Number(exponent) + 1 };
}

/** Every digit of `value`. `toFixed` will not do: it rounds a tie away from zero, and Go rounds it to even. */
function exactDecimal(value: number): Decimal {
  if (value === 0) return { digits: '', point: 1 };
  let halvings = 0;
  for (; !Number.isInteger(value); halvings++) value *= 2;
  const digits = String(BigInt(value) * 5n ** BigInt(halvings));
  return { digits, point: digits.length - halvings };
}

function rounded({ digits, point }: Decimal, keep: number): Decimal {
  if (keep >= digits.length) return { digits, point };
  if (keep < 0) return { digits: '', point };
  const kept = BigInt(digits.slice(0, keep));
  const rest = digits.slice(keep);
  const up = /^50*$/.test(rest) ? kept % 2n === 1n : rest >= '5';
  if (!up) return { digits: digits.slice(0, keep), point };
  const next = String(kept + 1n);
  return { digits: next, point: point + next.length - keep };
}

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point < 0 ? '0'.repeat(-point) + digits : digits.slice(point);
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0').slice(0, places)}` : whole;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = String(Math.abs(point - 1)).padStart(2, '0');
  return `${fixed({ digits, point: 1 }, places)}e${point < 1 ? '-' : '+'}${exponent}`;
}

function general(value: number, precision: number | undefined): string {
  const { digits, point } =
    precision === undefined ? shortestDecimal(value) : rounded(exactDecimal(value), precision || 1);
  const significant = digits.replace(/0+$/, '').length;
  const isLarge = point > (precision === undefined ? 6 : precision || 1);
  return point < -3 || isLarge
    ? scientific({ digits, point }, significant - 1)
    : fixed({ digits, point }, significant - point);
}

/** Go's `strconv.FormatFloat`. With no precision, as few digits as identify the value. */
export function formatFloat(value: number, format: 'e' | 'f' | 'g', precision?: number): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  if (value < 0 || Object.is(value, -0)) return `-${formatFloat(-value, format, precision)}`;
  if (format === 'g') return general(value, precision);
  const decimal = precision === undefined ? shortestDecimal(value) : exactDecimal(value);
  if (format === 'e') {
    const places = precision ?? decimal.digits.length - 1;
    return scientific(rounded(decimal, places + 1), places);
  }
  const places = precision ?? decimal.digits.length - decimal.point;
  return fixed(rounded(decimal, decimal.point + places), places);
}
