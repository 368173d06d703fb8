import { backoffMs } from '#kube';
import type { Logger } from '#telemetry/logger';

/** Handles one key. Resolves to the milliseconds after which it wants to run again, if it does. */
export type Work = (key: string) => Promise<number | undefined>;

const SLOTS = 8;
/** A pass that takes longer gives up its slot, so that stuck keys cannot starve the others. */
const SLOT_HELD_MS = 250;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** A key may run this many times in a row, and from then on once in `STEADY_PACE_MS`. */
const BURST = 20;
const STEADY_PACE_MS = 500;

interface Entry {
  running?: Promise<void>;
  again: boolean;
  failures: number;
  /** When the runs so far are paid off at the steady pace. */
  paidAtMs: number;
  timer?: { handle: NodeJS.Timeout; atMs: number };
}

/** The shortest of the delays that are given. */
export function soonest(...delaysMs: (number | undefined)[]): number | undefined {
  const given = delaysMs.filter((delayMs) => delayMs !== undefined);
  return given.length > 0 ? Math.max(0, Math.min(...given)) : undefined;
}

/** Runs each key's work one pass at a time, on the monotonic clock. A key added during its pass runs again. */
export class WorkQueue {
  readonly #entries = new Map<string, Entry>();
  readonly #ready = new Set<string>();
  #freeSlots = 0;
  #stopped = false;

  constructor(
    private readonly log: Logger,
    private readonly failureMessage: string,
    private readonly work: Work,
  ) {}

  /** Keys are collected, and none runs, until this is called. */
  start(): void {
    this.#freeSlots = SLOTS;
    this.#fillSlots();
  }

  add(key: string): void {
    if (this.#stopped || this.#ready.has(key)) return;
    const entry = this.#entries.get(key) ?? { again: false, failures: 0, paidAtMs: 0 };
    this.#entries.set(key, entry);
    const throttledMs = entry.paidAtMs - BURST * STEADY_PACE_MS - performance.now();
    if (entry.running) {
      entry.again = true;
    } else if (throttledMs > 0) {
      this.#addAfter(key, entry, throttledMs);
    } else {
      this.#ready.add(key);
      queueMicrotask(() => this.#fillSlots());
    }
  }

  /** Resolves once the passes under way have ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#ready.clear();
    const entries = [...this.#entries.values()];
    for (const { timer } of entries) clearTimeout(timer?.handle);
    await Promise.all(entries.flatMap(({ running }) => running ?? []));
  }

  #addAfter(key: string, entry: Entry, delayMs: number): void {
    const atMs = performance.now() + delayMs;
    if (this.#stopped || (entry.timer && entry.timer.atMs <= atMs)) return;
    clearTimeout(entry.timer?.handle);
    const fire = (): void => {
      entry.timer = undefined;
      this.add(key);
    };
    // A delay beyond 31 bits would fire at once. Waking early costs only an idle pass.
    entry.timer = { atMs, handle: setTimeout(fire, Math.min(Math.ceil(delayMs), 2 ** 31 - 1)) };
  }

  #fillSlots(): void {
    for (const key of this.#ready) {
      if (this.#freeSlots === 0) return;
      this.#ready.delete(key);
      const entry = this.#entries.get(key);
      if (entry) entry.running = this.#run(key, entry);
    }
  }

  async #run(key: string, entry: Entry): Promise<void> {
    const release = this.#takeSlot();
    clearTimeout(entry.timer?.handle);
    entry.timer = undefined;
    entry.paidAtMs = Math.max(entry.paidAtMs, performance.now()) + STEADY_PACE_MS;
    let delayMs: number | undefined;
    try {
      // Yielding first lets `running` be set before the work can add its own key.
      delayMs = await Promise.resolve(key).then(this.work);
      entry.failures = 0;
    } catch (error) {
      const failures = ++entry.failures;
      // Only failures 1, 2, 4, 8... are logged, so that a long outage does not flood the log.
      if (Number.isInteger(Math.log2(failures)))
        this.log.warn({ key, failures, err: error }, this.failureMessage);
      delayMs = backoffMs(entry.failures, FIRST_RETRY_MS, MAX_RETRY_MS);
    }
    const { again } = entry;
    entry.running = undefined;
    entry.again = false;
    if (delayMs !== undefined) this.#addAfter(key, entry, delayMs);
    if (again) this.add(key);
    this.#forgetIdleKeys();
    release();
  }

  #takeSlot(): () => void {
    this.#freeSlots--;
    let held = true;
    const release = (): void => {
      if (!held) return;
      held = false;
      clearTimeout(timer);
      this.#freeSlots++;
      this.#fillSlots();
    };
    const timer = setTimeout(release, SLOT_HELD_MS);
    return release;
  }

  #forgetIdleKeys(): void {
    const nowMs = performance.now();
    for (const [key, { running, timer, paidAtMs }] of this.#entries) {
      if (!running && !timer && paidAtMs < nowMs && !this.#ready.has(key)) this.#entries.delete(key);
    }
  }
}
