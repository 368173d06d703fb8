import { createHash } from 'node:crypto';
import { canonicalJson } from './json.js';

/** 128 bits of the SHA-256 of a value's canonical JSON, in hex. It is stored, so it must never change. */
export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}
