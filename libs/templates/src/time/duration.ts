import { fitsInt64 } from '../values/cast.js';

export const SECOND = 1_000_000_000n;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
export const MILLISECOND = 1_000_000n;

const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: MILLISECOND,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};
const PART = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|[uµμm]?s|m|h)/gy;

/** Go's `time.ParseDuration`, in nanoseconds. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0n;
  if (unsigned === '' || unsigned.length > 200 || unsigned.replace(PART, '') !== '') return undefined;
  let total = 0n;
  for (const [, whole = '', fraction = '', unit = ''] of unsigned.matchAll(PART)) {
    total += (BigInt(whole + fraction) * (UNITS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
  }
  if (text.startsWith('-')) total = -total;
  return fitsInt64(total) ? total : undefined;
}

function inUnits(nanoseconds: bigint, unit: bigint): string {
  const fraction = String(unit + (nanoseconds % unit))
    .slice(1)
    .replace(/0+$/, '');
  return String(nanoseconds / unit) + (fraction && `.${fraction}`);
}

export function formatDuration(nanoseconds: bigint): string {
  if (nanoseconds < 0n) return `-${formatDuration(-nanoseconds)}`;
  if (nanoseconds === 0n) return '0s';
  if (nanoseconds < 1000n) return `${nanoseconds}ns`;
  if (nanoseconds < MILLISECOND) return `${inUnits(nanoseconds, 1000n)}µs`;
  if (nanoseconds < SECOND) return `${inUnits(nanoseconds, MILLISECOND)}ms`;
  const hours = nanoseconds >= HOUR ? `${nanoseconds / HOUR}h` : '';
  const minutes = nanoseconds >= MINUTE ? `${(nanoseconds / MINUTE) % 60n}m` : '';
  return `${hours}${minutes}${inUnits(nanoseconds % MINUTE, SECOND)}s`;
}
