/**
 * `manifest` is what kubectl reads: bare `yes`, `no`, `on`, `off`, `y` and `n` are booleans.
 * `rendered` is how a template's output is read: they are strings.
 * In both, `0644` is octal, while `00:11:22`, `e8` and dates are strings.
 */
export type Dialect = 'manifest' | 'rendered';

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = { manifest: /^(?:true|True|TRUE|y|Y|yes|Yes|YES|on|On|ON)$/, rendered: /^(?:true|True|TRUE)$/ };
const FALSE = {
  manifest: /^(?:false|False|FALSE|n|N|no|No|NO|off|Off|OFF)$/,
  rendered: /^(?:false|False|FALSE)$/,
};
const PREFIXED_INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+)$/;
const LONG_INTEGER = /^([-+]?)(\d{16,19})$/;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/** What an unquoted scalar means. */
export function resolvePlain(text: string, dialect: Dialect): string | number | bigint | boolean | null {
  if (NULL.test(text)) return null;
  if (TRUE[dialect].test(text)) return true;
  if (FALSE[dialect].test(text)) return false;
  return (/^[-+.\d]/.test(text) ? resolveNumber(text) : undefined) ?? text;
}

function resolveNumber(text: string): number | bigint | undefined {
  if (/^[-+]?\.(?:inf|Inf|INF)$/.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^\.(?:nan|NaN|NAN)$/.test(text)) return NaN;
  const digits = text.startsWith('.') ? text : text.replaceAll('_', '');
  const [, sign, magnitude] = PREFIXED_INTEGER.exec(digits) ?? [];
  if (magnitude !== undefined) {
    const literal = magnitude.replace(/^0(?=\d)/, '0o');
    if (Number(literal) < 2 ** 64) return integer(sign, literal);
  }
  const [, decimalSign, long] = LONG_INTEGER.exec(digits) ?? [];
  if (long !== undefined) return integer(decimalSign, long);
  const value = DECIMAL.test(digits) ? Number(digits) + 0 : NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** An int64 that a number cannot hold is a bigint. Past 64 bits an API server holds a float too. */
function integer(sign: string | undefined, literal: string): number | bigint {
  const value = sign === '-' ? -BigInt(literal) : BigInt(literal);
  return Number.isSafeInteger(Number(value)) || BigInt.asIntN(64, value) !== value ? Number(value) : value;
}
