const CONCURRENCY = 16;
const RETRY_MS = 1000;

/** Works on keys a few at a time, never twice on one key at once, and again after a failure. */
export class KeyQueue {
  readonly #waiting = new Set<string>();
  readonly #running = new Set<string>();
  readonly #timers = new Set<NodeJS.Timeout>();
  #stopped = false;

  constructor(
    private readonly work: (key: string) => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  add(key: string): void {
    if (this.#stopped) return;
    this.#waiting.add(key);
    this.#startWork();
  }

  addAfter(key: string, delayMs: number): void {
    this.after(delayMs, () => this.add(key));
  }

  /** A timer that ends with the queue. */
  after(delayMs: number, action: () => void): void {
    if (this.#stopped) return;
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
    }, delayMs);
    this.#timers.add(timer);
  }

  stop(): void {
    this.#stopped = true;
    this.#waiting.clear();
    this.#timers.forEach(clearTimeout);
  }

  #startWork(): void {
    for (const key of this.#waiting) {
      if (this.#running.size >= CONCURRENCY) return;
      if (!this.#running.has(key)) void this.#run(key);
    }
  }

  async #run(key: string): Promise<void> {
    this.#waiting.delete(key);
    this.#running.add(key);
    try {
      await this.work(key);
    } catch (error) {
      if (!this.#stopped) this.onError(error);
      this.addAfter(key, RETRY_MS);
    }
    this.#running.delete(key);
    this.#startWork();
  }
}
