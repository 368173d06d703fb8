import type { Clock } from './clock.js';

/** Keeps a copy of a wake-up somewhere that outlives this process. Returns the function that drops the copy. */
export type BackUp = (key: string, delayMs: number) => (() => void) | undefined;

interface WakeUp {
  /** On the monotonic clock. */
  dueAtMs: number;
  /** The time that was asked for, if it was a time and not a delay. */
  timeMs?: number;
  cancel: () => void;
  dropBackup?: () => void;
}

/** The earliest wake-up of each key. */
export class WakeUps {
  readonly #byKey = new Map<string, WakeUp>();

  constructor(
    private readonly clock: Clock,
    private readonly wake: (key: string) => void,
    private readonly backUp?: BackUp,
  ) {}

  has(key: string): boolean {
    return this.#byKey.has(key);
  }

  after(key: string, delayMs: number): void {
    this.#set(key, delayMs);
  }

  at(key: string, timeMs: number): void {
    if (this.#byKey.get(key)?.timeMs !== timeMs) this.#set(key, timeMs - this.clock.now(), timeMs);
  }

  renewBackups(): void {
    for (const [key, wakeUp] of this.#byKey) {
      wakeUp.dropBackup?.();
      wakeUp.dropBackup = this.backUp?.(key, Math.max(wakeUp.dueAtMs - this.clock.monotonic(), 0));
    }
  }

  /** Leaves the backups. */
  stop(): void {
    for (const { cancel } of this.#byKey.values()) cancel();
    this.#byKey.clear();
  }

  #set(key: string, askedMs: number, timeMs?: number): void {
    const delayMs = Math.max(askedMs, 0);
    const dueAtMs = this.clock.monotonic() + delayMs;
    if (!(dueAtMs < (this.#byKey.get(key)?.dueAtMs ?? Infinity))) return;
    this.#drop(key);
    const cancel = this.clock.after(delayMs, () => {
      this.#drop(key);
      // Delays run on the monotonic clock, so one may end before the time that it stands for.
      if (timeMs !== undefined && this.clock.now() < timeMs) this.at(key, timeMs);
      else this.wake(key);
    });
    this.#byKey.set(key, { dueAtMs, timeMs, cancel, dropBackup: this.backUp?.(key, delayMs) });
  }

  #drop(key: string): void {
    const wakeUp = this.#byKey.get(key);
    wakeUp?.cancel();
    wakeUp?.dropBackup?.();
    this.#byKey.delete(key);
  }
}
