import { createHash } from 'node:crypto';
import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import { fromBytes, toBytes } from '../values/bytes.js';
import { decoded, encodeJson, type JsonStyle } from '../values/encode.js';
import { Float, type Value, type TemplateFunction } from '../values/value.js';
import { fn, orElse, type Functions } from './define.js';

const illegalBase64 = (offset: number): string => `illegal base64 data at input byte ${offset}`;

/** As in Sprig and OCM, bad input gives the error's text as the value. */
function decodeBase64(text: string): string {
  const compact = text.replace(/[\r\n]/g, '');
  const digits = compact.search(/[^A-Za-z\d+/]|$/);
  const [partial, rest] = [digits % 4, compact.slice(digits)];
  const padding = partial < 2 ? '' : '='.repeat(4 - partial);
  if (rest === padding && partial !== 1) return fromBytes(Buffer.from(compact, 'base64'));
  if (rest === '') return illegalBase64(text.length - partial);
  const position = digits + (rest.startsWith(padding) ? padding.length : Number(rest === '='));
  let offset = 0;
  for (let passed = 0; passed < position || /[\r\n]/.test(text.charAt(offset)); offset++) {
    if (!/[\r\n]/.test(text.charAt(offset))) passed++;
  }
  return illegalBase64(offset);
}

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** Reads `values` as a stream of bits, `from` at a time, and cuts it into pieces of `to` bits. */
function regroup(values: Iterable<number>, from: number, to: number): number[] {
  const pieces: number[] = [];
  let [pending, bits] = [0, 0];
  for (const value of values) {
    pending = ((pending << from) | value) & 0xffff;
    for (bits += from; bits >= to; bits -= to) pieces.push((pending >> (bits - to)) & (2 ** to - 1));
  }
  if (bits > 0 && to < from) pieces.push((pending << (to - bits)) & (2 ** to - 1));
  return pieces;
}

function encodeBase32(text: string): string {
  const digits = regroup(toBytes(text), 8, 5).map((digit) => BASE32[digit]);
  return digits.join('').padEnd(Math.ceil(digits.length / 8) * 8, '=');
}

function decodeBase32(text: string): string {
  const compact = text.replace(/[\r\n]/g, '');
  const digits = /^([A-Z2-7]*)(?:|=|={3,4}|={6})$/.exec(compact)?.[1];
  if (digits === undefined || compact.length % 8 !== 0) throw new Fault('illegal base32 data');
  return fromBytes(
    Buffer.from(
      regroup(
        [...digits].map((digit) => BASE32.indexOf(digit)),
        5,
        8,
      ),
    ),
  );
}

function adler32(text: string): string {
  let [a, b] = [1, 0];
  for (const byte of toBytes(text)) {
    a = (a + byte) % 65521;
    b = (b + a) % 65521;
  }
  return String(b * 65536 + a);
}

function hashing(algorithm: string): TemplateFunction {
  return fn(['run', 'string'], (run, text) => {
    run.spend(4);
    return createHash(algorithm).update(toBytes(text)).digest('hex');
  });
}

function parseJson(run: Run, text: string): Value {
  run.spend(text.length / 8);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new Fault('the text is not valid JSON');
  }
  return decoded(json, (number) => new Float(number));
}

const strictJson = (style: JsonStyle): TemplateFunction => fn(['any'], (value) => encodeJson(value, style));
const lenientJson = (style: JsonStyle): TemplateFunction =>
  fn(['any'], (value) => orElse('', () => encodeJson(value, style)));

export const encoding = {
  b64enc: fn(['string'], (text) => toBytes(text).toString('base64')),
  b64dec: fn(['string'], decodeBase64),
  b32enc: fn(['string'], encodeBase32),
  b32dec: fn(['string'], decodeBase32),
  sha1sum: hashing('sha1'),
  sha256sum: hashing('sha256'),
  sha512sum: hashing('sha512'),
  adler32sum: fn(['string'], adler32),
  toJson: lenientJson({}),
  mustToJson: strictJson({}),
  toPrettyJson: lenientJson({ pretty: true }),
  mustToPrettyJson: strictJson({ pretty: true }),
  toRawJson: strictJson({ raw: true }),
  mustToRawJson: strictJson({ raw: true }),
  fromJson: fn(['run', 'string'], (run, text) => orElse(null, () => parseJson(run, text))),
  mustFromJson: fn(['run', 'string'], parseJson),
} satisfies Functions;
