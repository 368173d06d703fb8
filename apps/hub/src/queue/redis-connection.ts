import { Redis } from 'ioredis';
import { backoffMs } from '#scheduling';
import type { RedisSettings } from './redis-settings.js';

export interface ConnectionListener {
  /** Redis takes writes again. It may be another server, or have come back empty. */
  onWritable(): void;
  onClosed(): void;
  onError(error: Error): void;
}

/** Longer than the 10 s for which an idle worker blocks. */
const SILENCE_LIMIT_MS = 15_000;
const PROBE_EVERY_MS = 1000;

/**
 * A connection that counts as good only while a write succeeds on it. A primary that was demoted, is full or
 * has lost its replicas keeps its connections open and answers PING.
 */
export class RedisConnection {
  readonly redis: Redis;
  #probeTimer?: NodeJS.Timeout;
  #probing = false;
  #writable = false;
  #refusals = 0;
  #error?: Error;

  constructor(
    { options }: RedisSettings,
    private readonly listener: ConnectionListener,
  ) {
    this.redis = new Redis({
      ...options,
      lazyConnect: true,
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_LIMIT_MS,
      disconnectTimeout: 100,
      retryStrategy: (attempts) => backoffMs(attempts + this.#refusals, 100, 1000),
      // Only a new connection asks DNS, a load balancer or the Sentinels for the new primary.
      reconnectOnError: ({ message }) => message.includes('READONLY'),
      failoverDetector: true,
    });
    this.redis.on('error', (error) => this.#fail(error, 0));
    this.redis.on('close', () => {
      this.#writable = false;
      listener.onClosed();
    });
  }

  get writable(): boolean {
    return this.#writable && this.redis.status === 'ready';
  }

  /** The server is there, and refused the last write. */
  get refusesWrites(): boolean {
    return this.#refusals > 0;
  }

  /** The latest failure since a write succeeded. */
  get error(): Error | undefined {
    return this.#error;
  }

  open(probeKey: string): void {
    const probe = (): void => void this.#probe(probeKey);
    this.#probeTimer = setInterval(probe, PROBE_EVERY_MS);
    // A failure is also an `error` event, and is retried.
    this.redis
      .on('ready', probe)
      .connect()
      .catch(() => undefined);
  }

  close(): void {
    clearInterval(this.#probeTimer);
    this.redis.disconnect();
  }

  async #probe(key: string): Promise<void> {
    if (this.#probing || this.redis.status !== 'ready') return;
    this.#probing = true;
    try {
      await this.redis.set(key, '', 'PX', PROBE_EVERY_MS);
    } catch (error) {
      this.#writable = false;
      return this.#fail(error as Error, this.#refusals + 1);
    } finally {
      this.#probing = false;
    }
    this.#error = undefined;
    this.#refusals = 0;
    if (this.#writable) return;
    this.#writable = true;
    this.listener.onWritable();
  }

  #fail(error: Error, refusals: number): void {
    this.#error = error;
    this.#refusals = refusals;
    this.listener.onError(error);
  }
}
