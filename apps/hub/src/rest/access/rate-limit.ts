import { ExpiringCache } from './expiring-cache.js';

const MAX_KEYS = 10_000;

/** A token bucket for each key. */
export class RateLimit {
  readonly #buckets: ExpiringCache<{ left: number; atMs: number }>;

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
    private readonly nowMs: () => number = () => performance.now(),
  ) {
    // A bucket that has had time to fill is the same as none.
    this.#buckets = new ExpiringCache((burst / perSecond) * 1000, MAX_KEYS, nowMs);
  }

  /** False, and nothing is spent, if the key has too little left. A negative cost gives some back. */
  spend(key: string, cost = 1): boolean {
    const atMs = this.nowMs();
    const bucket = this.#buckets.get(key) ?? { left: this.burst, atMs };
    const left = Math.min(this.burst, bucket.left + ((atMs - bucket.atMs) / 1000) * this.perSecond) - cost;
    if (left >= 0) this.#buckets.set(key, { left, atMs });
    return left >= 0;
  }
}
