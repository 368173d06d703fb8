import type { Clock } from './clock.js';

interface Timer {
  dueAtMs: number;
  run: () => void;
}

/** A clock that moves only when it is told to. Timers that fall due together run in the order they were set. */
export class VirtualClock implements Clock {
  /** Sorted so that the next to run is the last. */
  readonly #timers: Timer[] = [];
  #elapsedMs = 0;

  constructor(private startMs = 0) {}

  /** How long until the next timer, if there is one. */
  get nextInMs(): number | undefined {
    const next = this.#timers.at(-1);
    return next && next.dueAtMs - this.#elapsedMs;
  }

  now(): number {
    return this.startMs + this.#elapsedMs;
  }

  monotonic(): number {
    return this.#elapsedMs;
  }

  after(delayMs: number, run: () => void): () => void {
    const timer = { dueAtMs: this.#elapsedMs + (delayMs > 0 ? delayMs : 0), run };
    this.#timers.splice(this.#placeFor(timer), 0, timer);
    return () => {
      const index = this.#timers.indexOf(timer, this.#placeFor(timer));
      if (index >= 0) this.#timers.splice(index, 1);
    };
  }

  /** Runs the timers that fall due, and lets promises settle before and after each. One call at a time. */
  async advance(durationMs: number): Promise<void> {
    const endMs = this.#elapsedMs + durationMs;
    await Promise.resolve();
    await microtasksDone();
    for (let next = this.#timers.at(-1); next && next.dueAtMs <= endMs; next = this.#timers.at(-1)) {
      this.#timers.pop();
      this.#elapsedMs = next.dueAtMs;
      next.run();
      await microtasksDone();
    }
    this.#elapsedMs = endMs;
  }

  /** Moves `now` alone, either way, as when someone sets a machine's time. */
  jump(byMs: number): void {
    this.startMs += byMs;
  }

  /** The index of the first timer that is due no later than this one. */
  #placeFor({ dueAtMs }: Timer): number {
    let low = 0;
    let high = this.#timers.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#timers[middle]?.dueAtMs ?? 0) > dueAtMs) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** A tick that is asked for from a microtask comes once no microtask is left, and costs no system call. */
function microtasksDone(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
