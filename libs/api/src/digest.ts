import { hash } from 'node:crypto';
import { canonicalJson } from './json.js';

/** 128 bits of the SHA-256 of a value's canonical JSON, in hex. It is stored, so it must never change. */
export function digest(value: unknown): string {
  return hash('sha256', canonicalJson(value)).slice(0, 32);
}
