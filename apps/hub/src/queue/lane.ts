import { failedAs } from '#engine';
import { isAlreadyExists, isConflict } from '#kube';
import { backoffMs, KeyedQueue, namespaceOfKey, systemClock } from '#scheduling';
import type { Logger } from '#telemetry';

export interface Handler {
  /**
   * One pass over a key, from current state. A throw is retried with back-off. Only the earliest wake-up
   * of a key is kept, so every pass must say when it next wants one. `signal` aborts when this hub may no
   * longer work on the key: pass it to every write.
   */
  reconcile(key: string, signal: AbortSignal): Promise<{ wakeAtMs?: number } | void>;
  /** The keys that may need work. Every sweep runs them all, so leave out those known to be settled. */
  keys(): Iterable<string>;
  /** How many keys of one namespace a hub works on at once. 8 by default. */
  concurrency?: number;
  /** Whose share of the workers a key uses. By default, what comes before its first slash. */
  tenantOf?: (key: string) => string;
}

export type PassOutcome = 'done' | 'conflict' | 'error' | 'aborted';

/** What a lane asks of its backend. */
export interface LaneDriver {
  /** The lane has due keys to take. Called often, and before the backend starts too. */
  collect(lane: Lane): void;
  /** Has another hub wake the key if this one is gone by then. Returns the function that cancels this. */
  backUp?(lane: Lane, key: string, delayMs: number): (() => void) | undefined;
}

export interface LaneSurroundings {
  backend: LaneDriver;
  log: Logger;
  onPass(kind: string, outcome: PassOutcome, durationMs: number): void;
}

const DEFAULT_CONCURRENCY = 8;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;

/** One kind's work in this process: a handler, and the queue of its keys, which a backend drives. */
export class Lane {
  readonly queue: KeyedQueue;
  readonly concurrency: number;
  readonly tenantOf: (key: string) => string;

  constructor(
    readonly kind: string,
    private readonly handler: Handler,
    private readonly surroundings: LaneSurroundings,
  ) {
    const { backend, log } = surroundings;
    this.concurrency = handler.concurrency ?? DEFAULT_CONCURRENCY;
    this.tenantOf = handler.tenantOf ?? namespaceOfKey;
    this.queue = new KeyedQueue({
      clock: systemClock,
      concurrency: this.concurrency,
      tenantOf: this.tenantOf,
      work: (key, signal) => this.#pass(key, signal),
      retryInMs: (failures) => backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS),
      onFailure: ({ error, ...failure }) =>
        log[lostRace(error) ? 'debug' : 'warn']({ kind, err: error, ...failure }, 'a pass failed'),
      onDue: () => backend.collect(this),
      backUp: (key, delayMs) => backend.backUp?.(this, key, delayMs),
    });
  }

  sweep(): void {
    this.queue.forgetFailures();
    try {
      for (const key of this.handler.keys()) this.queue.add(key);
    } catch (err) {
      this.surroundings.log.error({ kind: this.kind, err }, 'cannot list the keys to sweep');
    }
  }

  async #pass(key: string, signal: AbortSignal): Promise<void> {
    const startedAtMs = performance.now();
    let outcome: PassOutcome = 'done';
    try {
      const result = await this.handler.reconcile(key, signal);
      if (result?.wakeAtMs !== undefined) this.queue.addAt(key, result.wakeAtMs);
    } catch (error) {
      outcome = signal.aborted ? 'aborted' : lostRace(error) ? 'conflict' : 'error';
      throw error;
    } finally {
      this.surroundings.onPass(this.kind, outcome, performance.now() - startedAtMs);
    }
  }
}

/** Losing a race to a newer write is how preconditions are meant to work. */
function lostRace(error: unknown): boolean {
  return isConflict(error) || isAlreadyExists(error) || failedAs(error, 'Conflict');
}
