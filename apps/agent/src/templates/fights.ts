/** A repair that is undone within this time did not hold. */
const HELD_MS = 3000;
/** Someone at a keyboard may undo a repair a few times. Only a controller keeps at it. */
const FREE_REPAIRS = 10;
const MAX_TRUCE_MS = 15_000;

interface Streak {
  repairs: number;
  /** When the next repair is allowed. */
  untilMs: number;
}

/** Spots objects that another controller keeps changing back, and spaces out the writes to them. */
export class Fights {
  readonly #streaks = new Map<string, Streak>();

  /** The 10th quick repair of one object brings a truce of 1 s, the 11th 2 s, and so on up to 15 s. */
  record(objectKeys: Iterable<string>, nowMs: number): void {
    for (const [key, { untilMs }] of this.#streaks) {
      if (nowMs > untilMs + HELD_MS) this.#streaks.delete(key);
    }
    for (const key of new Set(objectKeys)) {
      const repairs = (this.#streaks.get(key)?.repairs ?? 0) + 1;
      const truceMs = repairs < FREE_REPAIRS ? 0 : 1000 * 2 ** (repairs - FREE_REPAIRS);
      this.#streaks.set(key, { repairs, untilMs: nowMs + Math.min(truceMs, MAX_TRUCE_MS) });
    }
  }

  /** How much longer writes are held back. */
  truceMs(nowMs: number): number {
    let untilMs = nowMs;
    for (const streak of this.#streaks.values()) untilMs = Math.max(untilMs, streak.untilMs);
    return untilMs - nowMs;
  }

  clear(): void {
    this.#streaks.clear();
  }
}
