import { createHash, createHmac, randomBytes } from 'node:crypto';
import { IV_BYTES, KEY_BYTES } from '#templates';
import type { EncryptionKeys } from '#templates';
import type { ClusterKey, ClusterKeys } from './types.js';

/** Revisions are worked out under this key, so that the real one has no bearing on them. Never delivered. */
export const REVISION_KEYS: EncryptionKeys = { key: Buffer.alloc(KEY_BYTES), iv: Buffer.alloc(IV_BYTES) };

/** For a run that should encrypt nothing. If it does so after all, nobody can read the result. */
export const LOST_KEYS: EncryptionKeys = { key: randomBytes(KEY_BYTES), iv: randomBytes(IV_BYTES) };

export function newClusterKey(): ClusterKey {
  return { key: randomBytes(KEY_BYTES), seed: randomBytes(KEY_BYTES) };
}

/** One key for every cluster, stored nowhere. For copies that are looked at and never delivered. */
export function throwawayKeys(key: ClusterKey = newClusterKey()): ClusterKeys {
  return { peek: () => Promise.resolve(key), obtain: () => Promise.resolve(key) };
}

export function keyFingerprint(key: Uint8Array): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 16);
}

/** The IV is the same at every rewrite of one revision, and cannot be foreseen without the key. */
export function encryptionKeys(key: Uint8Array, revision: string): EncryptionKeys {
  return { key, iv: createHmac('sha256', key).update(revision).digest().subarray(0, IV_BYTES) };
}
