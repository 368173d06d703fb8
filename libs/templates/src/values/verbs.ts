import { Fault } from '../errors.js';
import { checkSize } from '../limits.js';
import { toBytes } from './bytes.js';
import { formatFloat } from './floats.js';
import { hex, quote, UNPRINTABLE } from './print.js';
import { Dict, Float, Struct, typeName, type Value } from './value.js';

/** One `%` directive of a format. */
export interface Directive {
  verb: string;
  flags: string;
  width: number;
  precision?: number;
}

export function formatValue(value: Value, directive: Directive): string {
  const { verb, flags } = directive;
  if (verb === 'T') return pad(truncate(typeName(value), directive), directive);
  if (verb === 'p' || (flags.includes('#') && verb === 'v' && typeof value === 'object'))
    throw unsupported(value, directive);
  if (value == null) return verb === 'v' ? pad('<nil>', directive) : `%!${verb}(<nil>)`;
  // With %v, a plus asks for the names of fields and not for a sign.
  return formatNested(value, verb === 'v' ? { ...directive, flags: flags.replace('+', '') } : directive);
}

function formatNested(value: Value, directive: Directive): string {
  if (value == null) return '<nil>';
  if (Array.isArray(value)) return `[${joined(value, (item) => formatNested(item, directive))}]`;
  if (value instanceof Dict) {
    return `map[${joined(value.sorted(), (entry) => entry.map((part) => formatNested(part, directive)).join(':'))}]`;
  }
  const text = formatScalar(value, directive);
  return (
    text ??
    `%!${directive.verb}(${typeName(value)}=${formatScalar(value, { ...directive, verb: typeof value === 'string' ? 's' : 'v' })})`
  );
}

/** A width applies to every item, so the total is checked as it grows. */
function joined<T>(items: T[], format: (item: T) => string): string {
  let size = 0;
  const pieces = items.map((item) => {
    const piece = format(item);
    checkSize((size += piece.length));
    return piece;
  });
  return pieces.join(' ');
}

/** Undefined if the verb does not suit the type. */
function formatScalar(
  value: boolean | string | number | bigint | Float | Struct,
  directive: Directive,
): string | undefined {
  if (typeof value === 'boolean')
    return 'tv'.includes(directive.verb) ? pad(String(value), directive) : undefined;
  if (typeof value === 'string') return formatString(value, directive);
  if (value instanceof Float) return formatReal(value, directive);
  if (!(value instanceof Struct)) return formatInteger(BigInt(value), directive);
  if ('vsqxX'.includes(directive.verb)) return formatString(value.toString(), directive);
  if (value.integer === undefined) throw unsupported(value, directive);
  return formatInteger(value.integer, directive);
}

function formatString(text: string, directive: Directive): string | undefined {
  const { verb, flags } = directive;
  if (verb === 'x' || verb === 'X') {
    const prefix = flags.includes('#') ? '0x' : '';
    const digits = toBytes(text).subarray(0, directive.precision).toString('hex');
    const body = flags.includes(' ') ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits;
    return pad(matchCase(body && prefix + body, verb), directive);
  }
  const cut = truncate(text, directive);
  if (verb === 'v') return pad(flags.includes('#') ? quote(cut) : cut, directive);
  if (verb !== 'q') return verb === 's' ? pad(cut, directive) : undefined;
  const isRaw = flags.includes('#') && !/[^\t -_a-~\x80-\ud7ff\ue000-\ufefe\uff00-\u{10ffff}]/u.test(cut);
  return pad(isRaw ? `\`${cut}\`` : quote(cut, '"', flags.includes('+')), directive);
}

const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const base = BASES.get(verb);
  if (base === undefined) return formatCharacter(value, directive);
  const spaced = { ...directive, flags: flags.replace('0', '') };
  if (precision === 0 && value === 0n) return pad('', spaced);
  const sign = value < 0n ? '-' : positiveSign(directive);
  const minimum = precision ?? (isZeroPadded(directive) ? directive.width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(base).padStart(minimum, '0');
  const alternate = { 2: '0b', 8: digits.startsWith('0') ? '' : '0', 16: '0x' }[base] ?? '';
  const prefix = (verb === 'O' ? '0o' : '') + (flags.includes('#') ? alternate : '');
  return pad(sign + matchCase(prefix + digits, verb), spaced);
}

function formatCharacter(value: bigint, directive: Directive): string | undefined {
  const { verb, flags } = directive;
  const isRune = value >= 0n && value <= 0x10ffffn && (value < 0xd800n || value > 0xdfffn);
  const character = isRune ? String.fromCodePoint(Number(value)) : '\ufffd';
  if (verb === 'c') return pad(character, directive);
  if (verb === 'q') return pad(quote(character, "'", flags.includes('+')), directive);
  if (verb !== 'U') return undefined;
  const digits =
    value < 0n
      ? BigInt.asUintN(64, value).toString(16)
      : hex(Number(value), Math.max(directive.precision ?? 0, 4));
  const shown = flags.includes('#') && isRune && !UNPRINTABLE.test(character) ? ` '${character}'` : '';
  return pad(`U+${digits.toUpperCase()}${shown}`, { ...directive, flags: flags.replace('0', '') });
}

function formatReal(float: Float, directive: Directive): string | undefined {
  const { verb, flags, precision, width } = directive;
  if (!'vgGeEfFbxX'.includes(verb)) return undefined;
  if ('bxX'.includes(verb) || flags.includes('#')) throw unsupported(float, directive);
  const format = verb === 'v' ? 'g' : (verb.toLowerCase() as 'e' | 'f' | 'g');
  const text = formatFloat(float.value, format, format === 'g' ? precision : (precision ?? 6));
  const sign = /^[-+]/.exec(text)?.[0] ?? positiveSign(directive);
  const digits = text.replace(/^[-+]/, '').replace('e', 'EG'.includes(verb) ? 'E' : 'e');
  const minimum = isZeroPadded(directive) && Number.isFinite(float.value) ? width - sign.length : 0;
  return pad(sign + digits.padStart(minimum, '0'), { ...directive, flags: flags.replace('0', '') });
}

function positiveSign({ flags }: Directive): string {
  if (flags.includes('+')) return '+';
  return flags.includes(' ') ? ' ' : '';
}

function isZeroPadded({ flags }: Directive): boolean {
  return flags.includes('0') && !flags.includes('-');
}

function matchCase(text: string, verb: string): string {
  return verb === 'X' ? text.toUpperCase() : text;
}

function truncate(text: string, { precision }: Directive): string {
  return precision === undefined ? text : [...text.slice(0, precision * 2)].slice(0, precision).join('');
}

function pad(text: string, directive: Directive): string {
  if (directive.width * 2 <= text.length) return text;
  const padding = (isZeroPadded(directive) ? '0' : ' ').repeat(
    Math.max(0, directive.width - [...text].length),
  );
  return directive.flags.includes('-') ? text + padding : padding + text;
}

function unsupported(value: Value, { flags, verb }: Directive): Fault {
  return new Fault(`%${flags}${verb} is not supported for ${typeName(value)}`);
}
