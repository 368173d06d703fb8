import { Fault } from '../errors.js';
import { checkSize } from '../limits.js';
import type { Run } from '../run.js';
import type { TemplateFunction } from '../values/value.js';
import { fn, type Functions } from './define.js';

const DIGITS = '0123456789';
const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_item, index) => 32 + index));

/** Numbers in [0, 1), of 48 bits each: enough that scaling them to an alphabet leaves no bias to speak of. */
function fractions(run: Run, count: number): number[] {
  run.spend(count);
  const bytes = run.randomBytes(count * 6);
  return Array.from({ length: count }, (_item, index) => bytes.readUIntBE(index * 6, 6) / 2 ** 48);
}

function drawnFrom(alphabet: string): TemplateFunction {
  return fn(['run', 'int'], (run, count) =>
    fractions(run, Math.max(count, 0))
      .map((fraction) => alphabet[Math.floor(fraction * alphabet.length)])
      .join(''),
  );
}

function uuid(run: Run): string {
  const bytes = run.randomBytes(16);
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x40;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export const random: Functions = {
  randAlpha: drawnFrom(LETTERS),
  randAlphaNum: drawnFrom(LETTERS + DIGITS),
  randNumeric: drawnFrom(DIGITS),
  randAscii: drawnFrom(PRINTABLE),
  randBytes: fn(['run', 'int'], (run, count) => {
    if (count < 0) throw new Fault('the count is negative');
    checkSize(count);
    return run.randomBytes(count).toString('base64');
  }),
  randInt: fn(['run', 'int', 'int'], (run, min, max) => {
    if (max <= min) throw new Fault('the upper bound must be above the lower');
    return min + Math.floor((fractions(run, 1)[0] ?? 0) * (max - min));
  }),
  shuffle: fn(['run', 'string'], (run, text) => {
    run.spend(text.length * 3);
    const characters = [...text];
    const ranked = fractions(run, characters.length).map((rank, index) => ({
      rank,
      character: characters[index],
    }));
    return ranked
      .sort((a, b) => a.rank - b.rank)
      .map(({ character }) => character)
      .join('');
  }),
  uuidv4: fn(['run'], uuid),
};
