/** A value and its past. A hub or an agent that lags acts on one of the values since some time. */
export class Fact<T> {
  readonly #changes: { atMs: number; value: T }[];

  constructor(
    private readonly clock: { now(): number },
    first: T,
  ) {
    this.#changes = [{ atMs: -Infinity, value: first }];
  }

  get now(): T {
    return this.#changes.at(-1)!.value;
  }

  set now(value: T) {
    if (value !== this.now) this.#changes.push({ atMs: this.clock.now(), value });
  }

  /** Newest first, with one that was replaced at that very time. */
  since(fromMs: number): T[] {
    const values: T[] = [];
    for (let index = this.#changes.length - 1; index >= 0; index--) {
      const { atMs, value } = this.#changes[index]!;
      values.push(value);
      if (atMs < fromMs) break;
    }
    return values;
  }

  /** Since when the test has held without a break. Infinity if it does not hold now. */
  heldSinceMs(test: (value: T) => boolean): number {
    const broken = this.#changes.findLastIndex(({ value }) => !test(value));
    return this.#changes[broken + 1]?.atMs ?? Infinity;
  }
}
