/** A map whose entries expire, and whose oldest entry makes way when it is full. */
export class ExpiringCache<Value> {
  readonly #entries = new Map<string, { value: Value; expiresAtMs: number }>();

  constructor(
    private readonly lifetimeMs: number,
    private readonly capacity: number,
    private readonly nowMs: () => number = () => performance.now(),
  ) {}

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAtMs > this.nowMs() ? entry.value : undefined;
  }

  set(key: string, value: Value): void {
    const nowMs = this.nowMs();
    this.#entries.delete(key);
    // Every entry lives equally long, so the map's order is the order of expiry.
    for (const [oldest, { expiresAtMs }] of this.#entries) {
      if (expiresAtMs > nowMs && this.#entries.size < this.capacity) break;
      this.#entries.delete(oldest);
    }
    this.#entries.set(key, { value, expiresAtMs: nowMs + this.lifetimeMs });
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }
}

/** Askers of one question share its answer, even while it is on its way. A failure is not kept. */
export function remembered<T>(
  cache: ExpiringCache<Promise<T>>,
  key: string,
  ask: () => Promise<T>,
): Promise<T> {
  let answer = cache.get(key);
  if (answer === undefined) {
    answer = ask();
    cache.set(key, answer);
    answer.catch(() => cache.delete(key));
  }
  return answer;
}
