import type { Clock } from './clock.js';
import { Pace, type PaceLimit } from './pace.js';
import { Turns } from './turns.js';
import { WakeUps, type BackUp } from './wake-ups.js';

export interface Failure {
  key: string;
  error: unknown;
  /** How many passes in a row have failed, this one included. */
  failures: number;
  retryInMs: number;
}

export interface QueueOptions {
  clock: Clock;
  /**
   * One pass over a key, from current state. Resolves to the delay after which it wants another. Only a key's
   * earliest wake-up is kept, so every pass must say so again. A throw is retried, unless `signal` has aborted.
   */
  work: (key: string, signal: AbortSignal) => Promise<number | void>;
  retryInMs: (failures: number) => number;
  onFailure?: (failure: Failure) => void;
  /** How many passes one tenant may have at once; see `Turns`. */
  concurrency: number;
  /** Without this, all keys are one tenant's. */
  tenantOf?: (key: string) => string;
  /** A pass that takes longer gives up its worker and goes on, so that stuck keys cannot starve the others. */
  workerHeldMs?: number;
  pace?: PaceLimit;
  /** For an owner that decides where and when keys run: it hears that some may, and calls `fill` or `take`. */
  onDue?: () => void;
  backUp?: BackUp;
}

/** Runs work by key. A key never runs twice at once, and any number of events during its pass cause one more. */
export class KeyedQueue {
  readonly #due: Turns<string>;
  readonly #passes = new Map<string, { ended: Promise<void>; again: boolean }>();
  readonly #controllers = new Set<AbortController>();
  readonly #failures = new Map<string, number>();
  readonly #wakeUps: WakeUps;
  readonly #pace?: Pace;
  #state: 'new' | 'started' | 'stopped' = 'new';
  #filling = false;

  constructor(private readonly options: QueueOptions) {
    const { clock, concurrency, tenantOf = () => '', pace, backUp } = options;
    this.#due = new Turns(concurrency, tenantOf);
    this.#wakeUps = new WakeUps(clock, (key) => this.add(key), backUp);
    this.#pace = pace && new Pace(clock, pace);
  }

  /** Keys that wait for a worker. */
  get dueCount(): number {
    return this.#due.waitingCount;
  }

  /** Keys are collected, and none runs, until this is called. */
  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#announce();
  }

  /** Cheap enough to call for every event. */
  add(key: string): void {
    if (this.#state === 'stopped') return;
    const pass = this.#passes.get(key);
    const waitMs = this.#pace?.waitMs(key) ?? 0;
    if (pass) pass.again = true;
    else if (waitMs > 0) this.addAfter(key, waitMs);
    else if (this.#due.add(key)) this.#announce();
  }

  addAfter(key: string, delayMs: number): void {
    if (this.#state !== 'stopped') this.#wakeUps.after(key, delayMs);
  }

  /** The key is not woken until the clock's `now` has reached the time. */
  addAt(key: string, timeMs: number): void {
    if (this.#state !== 'stopped') this.#wakeUps.at(key, timeMs);
  }

  /** Begins a pass for every due key that can have a worker. */
  fill(): void {
    for (let turn = this.#due.next(); turn; turn = this.#due.next()) void this.#work(turn.item, turn.release);
  }

  /** Hands over due keys, in turn, for the owner to `run` here or elsewhere. */
  take(limit: number): string[] {
    return this.#due.take(limit);
  }

  /** Never rejects. It waits for a pass that the key still has. A key whose pass is aborted is due again. */
  async run(key: string, signal: AbortSignal): Promise<void> {
    while (this.#passes.has(key)) await this.#passes.get(key)?.ended;
    this.#due.delete(key);
    this.#pace?.charge(key);
    // Yielding first lets the pass be known before the work can add its own key.
    const ended = Promise.resolve().then(async () => {
      await this.#attempt(key, signal);
      this.#passes.delete(key);
      if (pass.again || signal.aborted) this.add(key);
    });
    const pass = { ended, again: false };
    this.#passes.set(key, pass);
    await ended;
  }

  /** Aborts the passes that `fill` began. */
  abortPasses(reason: string): void {
    for (const controller of this.#controllers) controller.abort(new Error(reason));
  }

  /** Resolves once the passes under way have ended. */
  async idle(): Promise<void> {
    await Promise.all([...this.#passes.values()].map(({ ended }) => ended));
  }

  /** Forgets the failures of keys that were handed over, whose retry may have succeeded elsewhere. */
  forgetFailures(): void {
    for (const key of this.#failures.keys()) {
      if (!this.#wakeUps.has(key) && !this.#passes.has(key)) this.#failures.delete(key);
    }
  }

  renewBackups(): void {
    this.#wakeUps.renewBackups();
  }

  /** Drops what waits, aborts what runs, and resolves once that has ended. */
  stop(): Promise<void> {
    this.#state = 'stopped';
    this.#due.take(Infinity);
    this.#wakeUps.stop();
    this.abortPasses('the queue is stopping');
    return this.idle();
  }

  #announce(): void {
    if (this.dueCount === 0) return;
    if (this.options.onDue) return this.options.onDue();
    if (this.#state !== 'started' || this.#filling) return;
    this.#filling = true;
    void Promise.resolve().then(() => {
      this.#filling = false;
      this.fill();
    });
  }

  async #work(key: string, release: () => void): Promise<void> {
    const { clock, workerHeldMs } = this.options;
    const free = (): void => {
      release();
      this.#announce();
    };
    const cancelTimer = workerHeldMs === undefined ? undefined : clock.after(workerHeldMs, free);
    const controller = new AbortController();
    this.#controllers.add(controller);
    await this.run(key, controller.signal);
    this.#controllers.delete(controller);
    cancelTimer?.();
    free();
  }

  async #attempt(key: string, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    try {
      const delayMs = await this.options.work(key, signal);
      this.#failures.delete(key);
      if (typeof delayMs === 'number') this.addAfter(key, delayMs);
    } catch (error) {
      if (signal.aborted) return;
      const failures = (this.#failures.get(key) ?? 0) + 1;
      const retryInMs = this.options.retryInMs(failures);
      this.#failures.set(key, failures);
      this.addAfter(key, retryInMs);
      this.options.onFailure?.({ key, error, failures, retryInMs });
    }
  }
}
