import { backoffMs, pause } from '#kube';
import type { Logger } from '#telemetry';
import { throttledWarning } from '../logging.js';
import { waitAtMost, type Backend } from './backend.js';
import { BullLane } from './bull-lane.js';
import type { Lane } from './lane.js';
import { RedisConnection } from './redis-connection.js';
import type { RedisSettings } from './redis-settings.js';

const STOP_PATIENCE_MS = 2000;

/** Shares keys among every hub replica that uses the same Redis and prefix. */
export class RedisBackend implements Backend {
  readonly #connection: RedisConnection;
  readonly #shared = new Map<Lane, BullLane>();
  readonly #stopping = new AbortController();
  readonly #warn: (error: Error) => void;
  #lanes: readonly Lane[] = [];
  #prefix = '';
  /** Why the prefix is unknown, or the latest jobs were refused. */
  #lastError?: Error;
  #paused = false;

  constructor(
    private readonly settings: RedisSettings,
    private readonly findPrefix: () => Promise<string>,
    private readonly log: Logger,
  ) {
    this.#warn = throttledWarning(log, 'the queue has trouble with Redis; retrying');
    this.#connection = new RedisConnection(settings, {
      onWritable: () => this.#onWritable(),
      onClosed: () => this.#shared.forEach((lane) => lane.abortPasses('Redis is out of reach')),
      onError: (error) => this.#stopping.signal.aborted || this.#warn(error),
    });
  }

  get working(): boolean {
    return this.#connection.writable;
  }

  get problem(): string | undefined {
    if (this.working && !this.#lastError) return undefined;
    const error = this.#connection.error ?? this.#lastError;
    return `cannot use Redis at ${this.settings.place}: ${error?.message ?? 'not connected'}`;
  }

  get refusesWork(): boolean {
    return this.#connection.refusesWrites;
  }

  start(lanes: readonly Lane[]): void {
    this.#lanes = lanes;
    void this.#connect();
  }

  collect(lane: Lane): void {
    this.#shared.get(lane)?.collect();
  }

  backUp(lane: Lane, key: string, delayMs: number): (() => void) | undefined {
    return this.#shared.get(lane)?.backUp(key, delayMs);
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    for (const shared of this.#shared.values()) shared.setPaused(paused);
  }

  async depth(lane: Lane): Promise<number> {
    let waiting = 0;
    const count = this.working ? this.#shared.get(lane)?.waitingCount() : undefined;
    if (count)
      await waitAtMost(
        1000,
        count.then((answer) => (waiting = answer)),
      );
    return lane.queue.dueCount + waiting;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    const shared = [...this.#shared.values()];
    await waitAtMost(STOP_PATIENCE_MS, Promise.all(shared.map((lane) => lane.drain())));
    const closed = Promise.all(shared.map((lane) => lane.close()));
    await waitAtMost(this.working ? STOP_PATIENCE_MS : 0, closed);
    this.#connection.close();
  }

  async #connect(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        this.#prefix = await this.findPrefix();
        this.#lastError = undefined;
        if (!signal.aborted) this.#connection.open(`${this.#prefix}:probe`);
        return;
      } catch (error) {
        this.#fail(error as Error);
        await pause(backoffMs(failures, 500, 10_000), signal);
      }
    }
  }

  /** Redis may have come back empty, so everything is sent again. */
  #onWritable(): void {
    if (this.#stopping.signal.aborted) return;
    this.#lastError = undefined;
    this.log.info({ redis: this.settings.place, prefix: this.#prefix }, 'connected to Redis');
    const link = {
      redis: this.#connection.redis,
      prefix: this.#prefix,
      isWritable: () => this.working,
      onError: this.#warn,
      onSent: (error?: Error) => (error ? this.#fail(error) : (this.#lastError = undefined)),
    };
    for (const lane of this.#lanes) {
      const shared = this.#shared.get(lane) ?? new BullLane(lane, link);
      this.#shared.set(lane, shared);
      shared.setPaused(this.#paused);
      lane.queue.renewBackups();
      lane.sweep();
      shared.connected();
    }
  }

  #fail(error: Error): void {
    if (this.#stopping.signal.aborted) return;
    this.#lastError = error;
    this.#warn(error);
  }
}
