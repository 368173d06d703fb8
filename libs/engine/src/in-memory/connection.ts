import { sleep, type Clock } from '#scheduling';
import { StoreError } from '../store-error.js';
import type { MemoryStore, StoreListener } from './store.js';

export interface StoreRequest {
  verb: 'get' | 'list' | 'create' | 'update' | 'updateStatus' | 'delete';
  /** A replica's kind is given as `Replica`. */
  kind: string;
  /** For a list, the namespace. */
  key: string;
}

/** What goes wrong between one hub and its store. Each is asked anew every time. */
export interface Conditions {
  /** An `Unanswered` write is applied, and then fails. */
  fault?: (request: StoreRequest) => 'Refused' | 'Unavailable' | 'Unanswered' | undefined;
  /** How long a request takes. It is applied at the end. */
  latencyMs?: (request: StoreRequest) => number;
  /** How long the watch of a kind takes to deliver a change. Changes keep their order. */
  lagMs?: (kind: string) => number;
}

/** One hub's link to a `MemoryStore`. Once closed, it delivers and writes nothing, as if the process had died. */
export class MemoryConnection {
  readonly #closing = new AbortController();
  readonly #watches: (() => void)[] = [];

  constructor(
    readonly store: MemoryStore,
    private readonly conditions: Conditions = {},
  ) {}

  get clock(): Clock {
    return this.store.clock;
  }

  async send<T>(request: StoreRequest, run: (store: MemoryStore) => T, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const latencyMs = this.conditions.latencyMs?.(request) ?? 0;
    await (latencyMs > 0 ? sleep(this.clock, latencyMs) : undefined);
    const fault = this.#closing.signal.aborted ? 'Unavailable' : this.conditions.fault?.(request);
    const what = `${request.verb} of ${request.kind} ${request.key}`;
    if (fault === 'Refused') throw new StoreError(fault, `the ${what} is denied`);
    const reply = fault === 'Unavailable' ? undefined : run(this.store);
    if (fault) throw new StoreError('Unavailable', `the ${what} got no answer`);
    return reply as T;
  }

  /** Never calls the listener within a write. `lagKind` is the name under which `lagMs` is asked. */
  watch(kind: string, listener: StoreListener, lagKind = kind): void {
    let lastDueAtMs = 0;
    const stop = this.store.watch(kind, (object, gone) => {
      const nowMs = this.clock.monotonic();
      lastDueAtMs = Math.max(lastDueAtMs, nowMs + (this.conditions.lagMs?.(lagKind) ?? 0));
      this.clock.after(lastDueAtMs - nowMs, () => this.#closing.signal.aborted || listener(object, gone));
    });
    this.#watches.push(stop);
  }

  close(): void {
    this.#closing.abort();
    for (const stop of this.#watches) stop();
  }
}
