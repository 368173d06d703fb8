/** Remembers results by their input. It starts afresh when they outweigh its capacity. */
export class RecentResults<T> {
  readonly #results = new Map<string, T>();
  #weight = 0;

  constructor(private readonly capacity: number) {}

  get(input: string, compute: () => T, weigh: (result: T) => number = () => 100 + input.length): T {
    if (this.#results.has(input)) return this.#results.get(input) as T;
    const result = compute();
    const weight = weigh(result);
    if (this.#weight + weight > this.capacity) {
      this.#results.clear();
      this.#weight = 0;
    }
    this.#results.set(input, result);
    this.#weight += weight;
    return result;
  }
}
