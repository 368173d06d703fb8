const QUANTITY = /^([-+]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([-+]?\d{1,3}))?$/;
const DECIMAL_SUFFIXES = 'num kMGTPE';
const BINARY_SUFFIXES = ' KMGTPE';
const MAX_LENGTH = 256;

/**
 * The exact amount of a Kubernetes quantity, in billionths, or undefined if the text is not one.
 * Finer fractions round up, as in Kubernetes, so two quantities are equal just when their results are.
 */
export function parseQuantity(quantity: string | number): bigint | undefined {
  const text = String(quantity);
  const match = text.length > MAX_LENGTH ? null : QUANTITY.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = match;
  if (whole + fraction === '') return undefined;

  const powerOf1024 = binary ? BINARY_SUFFIXES.indexOf(binary.charAt(0)) : 0;
  const powerOf10 = decimal ? (DECIMAL_SUFFIXES.indexOf(decimal) - 3) * 3 : Number(exponent ?? 0);
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(powerOf1024);
  const shift = powerOf10 + 9 - fraction.length;
  const scale = 10n ** BigInt(Math.abs(shift));
  const amount = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -amount : amount;
}
