import type { Clock } from './clock.js';

/** A key may run `burst` times in a row, and from then on once in `everyMs`. */
export interface PaceLimit {
  burst: number;
  everyMs: number;
}

export class Pace {
  /** When each key's runs are paid off at the steady pace. The key that ran last comes last. */
  readonly #paidAtMs = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    private readonly limit: PaceLimit,
  ) {}

  /** Zero or less if the key may run. */
  waitMs(key: string): number {
    const { burst, everyMs } = this.limit;
    return (this.#paidAtMs.get(key) ?? -Infinity) - burst * everyMs - this.clock.monotonic();
  }

  charge(key: string): void {
    const nowMs = this.clock.monotonic();
    const paidAtMs = Math.max(this.#paidAtMs.get(key) ?? nowMs, nowMs) + this.limit.everyMs;
    this.#paidAtMs.delete(key);
    this.#paidAtMs.set(key, paidAtMs);
    for (const [oldKey, oldPaidAtMs] of this.#paidAtMs) {
      if (oldPaidAtMs > nowMs) break;
      this.#paidAtMs.delete(oldKey);
    }
  }
}
