import { isUtf8 } from 'node:buffer';
import { createCipheriv, createDecipheriv } from 'node:crypto';
import { stringifyJson } from '#api';
import { TemplateError } from './errors.js';
import { someString } from './json.js';
import type { EncryptionKeys } from './types.js';

export const ENCRYPTED_PREFIX = '$ocm_encrypted:';
export const KEY_BYTES = 32;
export const IV_BYTES = 16;

/** Whether any string inside `value` holds ciphertext. */
export function hasEncrypted(value: unknown): boolean {
  return someString(value, (text) => text.includes(ENCRYPTED_PREFIX));
}

/** OCM's format: AES-256-CBC with PKCS#7 padding, in base64, after a prefix. Empty stays empty. */
export function encrypt(plaintext: string, { key, iv }: EncryptionKeys): string {
  if (plaintext === '') return '';
  const cipher = createCipheriv('aes-256-cbc', key, iv);
  return ENCRYPTED_PREFIX + Buffer.concat([cipher.update(plaintext), cipher.final()]).toString('base64');
}

/** Ciphertext, and any letters or digits that follow it with nothing in between. */
export const CIPHERTEXT = /\$ocm_encrypted:[A-Za-z\d+/]+={0,2}/g;

/** Each ciphertext inside `value`, once. */
export function ciphertextsIn(value: unknown): string[] {
  return [...new Set(stringifyJson(value).match(CIPHERTEXT))];
}

/** `text` with every ciphertext in it decrypted. Throws a `TemplateError` if neither key fits. */
export function decrypt(text: string, keys: EncryptionKeys): string {
  return text.replace(CIPHERTEXT, (token) => {
    const encoded = token.slice(ENCRYPTED_PREFIX.length);
    for (const length of possibleLengths(encoded)) {
      const bytes = Buffer.from(encoded.slice(0, length), 'base64');
      const plaintext = decipher(bytes, keys.key, keys.iv) ?? decipher(bytes, keys.previousKey, keys.iv);
      if (plaintext !== undefined) return plaintext + encoded.slice(length);
    }
    throw new TemplateError('decryption', "an encrypted value does not match this cluster's encryption key");
  });
}

/** Base64 ends at its padding. Three blocks take 64 characters and need none, so text may run on after them. */
function possibleLengths(encoded: string): number[] {
  const unpadded = encoded.length - (encoded.length % 64);
  const shorter = [0, 64, 128, 192].map((less) => unpadded - less);
  const padded = encoded.length - (encoded.length % 4);
  return [padded, ...shorter].filter((length) => length > 0);
}

/** A wrong key gives valid padding one time in 256, so the plaintext must also be UTF-8. */
function decipher(bytes: Buffer, key: Uint8Array | undefined, iv: Uint8Array): string | undefined {
  if (!key) return undefined;
  try {
    const cipher = createDecipheriv('aes-256-cbc', key, iv);
    const plaintext = Buffer.concat([cipher.update(bytes), cipher.final()]);
    return plaintext.length > 0 && isUtf8(plaintext) ? plaintext.toString() : undefined;
  } catch {
    return undefined;
  }
}
