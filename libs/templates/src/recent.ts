import type { Awaitable } from './types.js';

/** Remembers results by their input. It starts afresh when they outweigh its capacity. */
export class RecentResults<T> {
  readonly #results = new Map<string, T>();
  #weight = 0;

  constructor(private readonly capacity: number) {}

  /** A failure is not remembered. */
  get(input: string, compute: () => T): T;
  get(input: string, compute: () => Awaitable<T>): Awaitable<T>;
  get(input: string, compute: () => Awaitable<T>): Awaitable<T> {
    if (this.#results.has(input)) return this.#results.get(input) as T;
    const result = compute();
    return result instanceof Promise
      ? result.then((value) => this.#keep(input, value))
      : this.#keep(input, result);
  }

  #keep(input: string, result: T): T {
    const weight = 100 + input.length;
    if (this.#weight + weight > this.capacity) {
      this.#results.clear();
      this.#weight = 0;
    }
    this.#results.set(input, result);
    this.#weight += weight;
    return result;
  }
}
