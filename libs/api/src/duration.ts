const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

/** Go holds a duration as 64 bits of nanoseconds, which is about 292 years. */
const MAX_MS = 2 ** 63 / 1e6;

/** Milliseconds in a Go duration such as `90s` or `1h30m`, or undefined if the text is not one. */
export function parseDurationMs(text: string): number | undefined {
  const body = text.replace(/^[-+]/, '');
  if (body === '0') return 0;
  const part = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/y;
  let total = 0;
  do {
    const [, amount, unit = ''] = part.exec(body) ?? [];
    if (amount === undefined) return undefined;
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  } while (part.lastIndex < body.length);
  if (total > MAX_MS) return undefined;
  // Rounding to nanoseconds drops the error of binary fractions: 1.1s is 1100, not 1100.0000000000002.
  return Number(total.toFixed(6)) * (text.startsWith('-') ? -1 : 1);
}
