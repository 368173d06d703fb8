import { Redis } from 'ioredis';
import { backoffMs, pause } from '#kube';
import type { Logger } from '#telemetry';
import { throttledWarning } from '../logging.js';
import { waitAtMost, type Backend } from './backend.js';
import { BullLane } from './bull-lane.js';
import type { Lane } from './lane.js';
import type { RedisSettings } from './redis-settings.js';

/** Longer than the 10 s for which an idle worker blocks. */
const SILENCE_LIMIT_MS = 15_000;
const STOP_PATIENCE_MS = 2000;

/** Shares keys among every hub replica that uses the same Redis and prefix. */
export class RedisBackend implements Backend {
  readonly #redis: Redis;
  readonly #shared = new Map<Lane, BullLane>();
  readonly #stopping = new AbortController();
  readonly #warn: (error: Error) => void;
  #lastError?: Error;
  #paused = false;

  constructor(
    private readonly settings: RedisSettings,
    private readonly findPrefix: () => Promise<string>,
    private readonly log: Logger,
  ) {
    this.#warn = throttledWarning(log, 'the queue has trouble with Redis; retrying');
    this.#redis = new Redis({
      ...settings,
      lazyConnect: true,
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_LIMIT_MS,
      disconnectTimeout: 100,
      retryStrategy: (attempts) => backoffMs(attempts, 100, 1000),
    });
    this.#redis.on('error', (error) => this.#fail(error));
  }

  get working(): boolean {
    return this.#redis.status === 'ready';
  }

  get problem(): string | undefined {
    if (this.working && !this.#lastError) return undefined;
    const { host, port } = this.settings;
    return `cannot use Redis at ${host}:${port}: ${this.#lastError?.message ?? 'not connected'}`;
  }

  start(lanes: readonly Lane[]): void {
    void this.#connect(lanes);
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
    this.#redis.disconnect();
  }

  async #connect(lanes: readonly Lane[]): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const prefix = await this.findPrefix();
        if (signal.aborted) return;
        this.#redis.on('ready', () => this.#onReady(lanes, prefix));
        this.#redis.on('close', () =>
          this.#shared.forEach((lane) => lane.abortPasses('Redis is out of reach')),
        );
        // A failure is also an `error` event, and is retried.
        return await this.#redis.connect().catch(() => undefined);
      } catch (error) {
        this.#fail(error as Error);
        await pause(backoffMs(failures, 500, 10_000), signal);
      }
    }
  }

  /** Redis may have come back empty, so everything is sent again. */
  #onReady(lanes: readonly Lane[], prefix: string): void {
    if (this.#stopping.signal.aborted) return;
    this.#lastError = undefined;
    this.log.info({ host: this.settings.host, port: this.settings.port, prefix }, 'connected to Redis');
    const link = {
      redis: this.#redis,
      prefix,
      onError: this.#warn,
      onSent: (error?: Error) => (error ? this.#fail(error) : (this.#lastError = undefined)),
    };
    for (const lane of lanes) {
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
