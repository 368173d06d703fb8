import type { Bookkeeping } from '#api';

type Fingerprint = Bookkeeping['fingerprint'];

const BUCKETS = 64;
/** Two 32-bit sums in hex: one of what the clusters bring themselves, one of their revisions. */
const HALF = 8;

/**
 * Sums up what every cluster should hold, in constant space. If the revisions in a bucket change while its
 * clusters and their own inputs do not, something shared has changed. The sums are stored: never alter them.
 */
export class BucketSums {
  readonly #own = new Uint32Array(BUCKETS);
  readonly #revisions = new Uint32Array(BUCKETS);

  add(cluster: string, own: string, revision: string): void {
    const seed = hash(0x811c9dc5, cluster);
    const bucket = seed % BUCKETS;
    this.#own[bucket] = (this.#own[bucket] ?? 0) + hash(seed, own);
    this.#revisions[bucket] = (this.#revisions[bucket] ?? 0) + hash(seed, revision);
  }

  toString(): string {
    const hex = (sum = 0): string => sum.toString(16).padStart(HALF, '0');
    return Array.from(this.#own, (own, bucket) => hex(own) + hex(this.#revisions[bucket])).join('');
  }
}

/** Whether revisions changed through a root, an override or a template's input, and not through the fleet. */
export function startsRollout(before: Fingerprint, now: Fingerprint): boolean {
  if (before.roots !== now.roots) return true;
  for (let at = 0; at < now.buckets.length; at += 2 * HALF) {
    const same = (from: number): boolean =>
      before.buckets.slice(from, from + HALF) === now.buckets.slice(from, from + HALF);
    if (!same(at + HALF) && (same(at) || before.sources !== now.sources)) return true;
  }
  return false;
}

/** FNV-1a with a final mix, so that sums of similar names do not cancel. */
function hash(seed: number, text: string): number {
  let value = seed;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return (value ^ (value >>> 13)) >>> 0;
}
