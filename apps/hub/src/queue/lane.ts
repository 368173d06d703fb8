import { backoffMs, isAlreadyExists, isConflict } from '#kube';
import type { Logger } from '#telemetry';
import type { Backend } from './backend.js';

export interface Handler {
  /**
   * One pass over a key, from current state. A throw is retried with back-off. Only the earliest wake-up
   * of a key is kept, so every pass must say when it next wants one. `signal` aborts when this hub may no
   * longer work on the key: pass it to every write.
   */
  reconcile(key: string, signal: AbortSignal): Promise<{ wakeAtMs?: number } | void>;
  /** The keys that may need work. Every sweep runs them all, so leave out those known to be settled. */
  keys(): Iterable<string>;
  /** How many keys one hub works on at once. 8 by default. */
  concurrency?: number;
}

export type Outcome = 'done' | 'conflict' | 'error' | 'aborted';

export interface LaneSurroundings {
  backend: Backend;
  log: Logger;
  onPass(kind: string, outcome: Outcome, durationMs: number): void;
}

interface Alarm {
  timeMs: number;
  timer: NodeJS.Timeout;
  cancelBackup?: () => void;
}

const DEFAULT_CONCURRENCY = 8;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One kind's work in this process: which keys are due, running or waiting for a time. */
export class Lane {
  readonly concurrency: number;
  readonly #due = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #dueAgain = new Set<string>();
  readonly #alarms = new Map<string, Alarm>();
  readonly #failures = new Map<string, number>();
  #closed = false;

  constructor(
    readonly kind: string,
    private readonly handler: Handler,
    private readonly surroundings: LaneSurroundings,
  ) {
    this.concurrency = handler.concurrency ?? DEFAULT_CONCURRENCY;
  }

  get dueCount(): number {
    return this.#due.size;
  }

  get runningCount(): number {
    return this.#running.size;
  }

  enqueue(key: string): void {
    if (this.#running.has(key)) {
      this.#dueAgain.add(key);
    } else if (!this.#due.has(key)) {
      this.#due.add(key);
      this.surroundings.backend.collect(this);
    }
  }

  enqueueAt(key: string, timeMs: number): void {
    if (this.#closed || !(timeMs < (this.#alarms.get(key)?.timeMs ?? Infinity))) return;
    this.#cancelAlarm(key);
    const ring = (): void => {
      this.#cancelAlarm(key);
      // Timers run on another clock than `Date`, and may be early by it.
      if (Date.now() < timeMs) this.enqueueAt(key, timeMs);
      else this.enqueue(key);
    };
    const timer = setTimeout(ring, Math.min(Math.max(timeMs - Date.now(), 0), LONGEST_TIMER_MS));
    this.#alarms.set(key, {
      timeMs,
      timer,
      cancelBackup: this.surroundings.backend.backUp?.(this, key, timeMs),
    });
  }

  sweep(): void {
    // Another hub may have ended a run of failures that began here.
    for (const key of this.#failures.keys()) {
      if (!this.#alarms.has(key) && !this.#running.has(key)) this.#failures.delete(key);
    }
    try {
      for (const key of this.handler.keys()) this.enqueue(key);
    } catch (err) {
      this.surroundings.log.error({ kind: this.kind, err }, 'cannot list the keys to sweep');
    }
  }

  /** Makes the wake-ups' backups anew, for a backend that may have lost them. */
  backUpAlarms(): void {
    for (const [key, { timeMs }] of [...this.#alarms]) {
      this.#cancelAlarm(key);
      this.enqueueAt(key, timeMs);
    }
  }

  /** Hands over due keys, the oldest first. */
  take(limit: number): string[] {
    const keys: string[] = [];
    for (const key of this.#due) {
      if (keys.length >= limit) break;
      keys.push(key);
      this.#due.delete(key);
    }
    return keys;
  }

  /** Never rejects. A key that is delivered while it still runs here waits for that pass to end. */
  async run(key: string, signal: AbortSignal): Promise<void> {
    while (this.#running.has(key)) await this.#running.get(key);
    this.#due.delete(key);
    const pass = Promise.resolve().then(async () => {
      await this.#pass(key, signal);
      this.#running.delete(key);
      if (this.#dueAgain.delete(key) || signal.aborted) this.enqueue(key);
    });
    this.#running.set(key, pass);
    await pass;
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** Leaves the wake-ups' backups for another hub. */
  close(): void {
    this.#closed = true;
    for (const { timer } of this.#alarms.values()) clearTimeout(timer);
  }

  async #pass(key: string, signal: AbortSignal): Promise<void> {
    const startedAtMs = performance.now();
    let outcome: Outcome = 'done';
    try {
      signal.throwIfAborted();
      const result = await this.handler.reconcile(key, signal);
      this.#failures.delete(key);
      if (result?.wakeAtMs !== undefined) this.enqueueAt(key, result.wakeAtMs);
    } catch (error) {
      outcome = signal.aborted ? 'aborted' : this.#retryLater(key, error);
    }
    this.surroundings.onPass(this.kind, outcome, performance.now() - startedAtMs);
  }

  #retryLater(key: string, err: unknown): Outcome {
    const failures = (this.#failures.get(key) ?? 0) + 1;
    const retryInMs = backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS);
    this.#failures.set(key, failures);
    this.enqueueAt(key, Date.now() + retryInMs);
    // Losing a race to a newer write is how preconditions are meant to work.
    const lostRace = isConflict(err) || isAlreadyExists(err);
    const level = lostRace ? 'debug' : 'warn';
    this.surroundings.log[level]({ kind: this.kind, key, err, failures, retryInMs }, 'a pass failed');
    return lostRace ? 'conflict' : 'error';
  }

  #cancelAlarm(key: string): void {
    const alarm = this.#alarms.get(key);
    clearTimeout(alarm?.timer);
    alarm?.cancelBackup?.();
    this.#alarms.delete(key);
  }
}
