import { isUtf8 } from 'node:buffer';

/*
 * A Go string is bytes, and `b64dec` or `trunc` can make one that is not UTF-8. Such a byte is kept as the
 * lone surrogate U+DC00 + byte, so that `b64dec | b64enc` and `b64dec | sha256sum` are right for any data.
 */
const STRAY_BYTE = /[\udc80-\udcff]/u;
const STRAY_BASE = 0xdc00;

export function hasStrayBytes(text: string): boolean {
  return STRAY_BYTE.test(text);
}

/** The byte that this character stands for, if it is a stray one. */
export function strayByte(character: string): number | undefined {
  const byte = character.charCodeAt(0) - STRAY_BASE;
  return byte >= 0x80 && byte <= 0xff ? byte : undefined;
}

export function toBytes(text: string): Buffer {
  if (!hasStrayBytes(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(text.length * 3);
  let size = 0;
  for (const character of text) {
    const code = character.charCodeAt(0);
    const byte = code < 0x80 ? code : strayByte(character);
    if (byte === undefined) size += bytes.write(character, size);
    else bytes[size++] = byte;
  }
  return bytes.subarray(0, size);
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length;) {
    const lead = bytes.readUInt8(at);
    const width = lead < 0xc2 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const isWhole = width > 1 && isUtf8(bytes.subarray(at, at + width));
    text += isWhole
      ? bytes.toString('utf8', at, at + width)
      : String.fromCharCode(lead < 0x80 ? lead : STRAY_BASE + lead);
    at += isWhole ? width : 1;
  }
  return text;
}

export function byteLength(text: string): number {
  return hasStrayBytes(text) ? toBytes(text).length : Buffer.byteLength(text);
}

export function sliceBytes(text: string, start: number, end?: number): string {
  return fromBytes(toBytes(text).subarray(start, end));
}

/** By bytes, which differs from JavaScript's order only where there are surrogates. */
export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(toBytes(a), toBytes(b));
  return a < b ? -1 : 1;
}

/** `text` without the characters at its ends that pass `test`. A regex anchored at the end is quadratic. */
export function trimWhile(text: string, test: (character: string) => boolean): string {
  let [start, end] = [0, text.length];
  while (start < end && test(text.charAt(start))) start++;
  while (end > start && test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function isSpace(character: string): boolean {
  return /\p{White_Space}/u.test(character);
}
