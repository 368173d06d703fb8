import { fromBytes, hasStrayBytes, strayByte, toBytes } from '../values/bytes.js';
import { fitsInt64, parseInteger, parseReal } from '../values/cast.js';
import { ESCAPES } from '../values/print.js';
import { Float, int, type Value } from '../values/value.js';
import { syntaxError, type Token } from './lexer.js';

const ESCAPE = /\\(?:x([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/g;

export function stringLiteral({ text, line }: Token): string {
  const body = text.slice(1, -1);
  if (text.startsWith('`')) return body.replaceAll('\r', '');
  const value = body.replace(
    ESCAPE,
    (escape, ...[hex, octal, short, long, letter]: (string | undefined)[]) => {
      const code = octal ? parseInt(octal, 8) : parseInt(hex ?? short ?? long ?? '', 16);
      if (hex ?? octal) return fromBytes(Buffer.of(code));
      if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
      const character = letter === text[0] ? letter : ESCAPES.get(letter ?? '');
      if (character === undefined)
        throw syntaxError(`invalid escape ${escape} in a string; write \\\\ for a backslash`, line);
      return character;
    },
  );
  return hasStrayBytes(value) ? fromBytes(toBytes(value)) : value;
}

export function characterLiteral(token: Token): number {
  const [character, extra] = stringLiteral(token);
  if (character === undefined || extra !== undefined) {
    throw syntaxError('malformed character constant; strings take double quotes', token.line);
  }
  return strayByte(character) ?? character.codePointAt(0) ?? 0;
}

export function numberLiteral({ text, line }: Token): Value {
  const integer = parseInteger(text);
  if (integer !== undefined && fitsInt64(integer)) return int(integer);
  if (integer !== undefined) throw syntaxError(`${text} overflows int`, line);
  const real = /[.eE]/.test(text) ? parseReal(text) : undefined;
  if (real === undefined) throw syntaxError(`bad number syntax: ${text}`, line);
  return new Float(real);
}
