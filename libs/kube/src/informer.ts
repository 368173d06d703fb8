import type { KubeObject, Resource } from '#api';
import { backoffMs, pause } from './backoff.js';
import type { KubeClient } from './client.js';
import { KubeError } from './errors.js';
import type { Selection } from './requests.js';
import { Store, type StoreOptions } from './store.js';
import { HealthTracker, type WatchHealth } from './watch-health.js';

export interface InformerOptions<T, Stored = T> extends Selection, StoreOptions<T, Stored> {
  metadataOnly?: boolean;
  pageSize?: number;
  /** Each watch lasts from this to twice this, which bounds how long a silent connection goes unseen. */
  watchSeconds?: number;
  /** The longest wait between two attempts. */
  maxBackoffMs?: number;
  /** Runs each time that the server accepts a watch. */
  onWatchOpen?: () => void;
}

const WATCH_SECONDS = 30;
/** How long a watch may take to open, and to end once that is due. */
const WATCH_PATIENCE_MS = 5000;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 10_000;
/** A watch that ends sooner counts as a failure, so that a server which ends them all is not flooded. */
const HEALTHY_WATCH_MS = 900;

/** A cache of one collection that lists, then watches, and retries for as long as it runs. */
export class Informer<T extends KubeObject = KubeObject, Stored = T> extends Store<T, Stored> {
  /** Resolves once the cache is full. It never rejects, and stays pending if the informer stops first. */
  readonly synced: Promise<void>;
  #markSynced = (): void => undefined;
  readonly #stopping = new AbortController();
  readonly #healthListeners = new Set<(health: WatchHealth) => void>();
  readonly #tracker = new HealthTracker((health) => {
    for (const listener of this.#healthListeners) listener(health);
  });
  #watching = new AbortController();
  #heardAtMs = 0;
  #running = false;

  constructor(
    private readonly client: KubeClient,
    readonly resource: Resource,
    private readonly options: InformerOptions<T, Stored> = {},
  ) {
    super(options);
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  get health(): WatchHealth {
    return this.#tracker.health;
  }

  /** Runs whenever `health.connected` changes. */
  onHealthChange(listener: (health: WatchHealth) => void): void {
    this.#healthListeners.add(listener);
  }

  start(): this {
    if (!this.#running) void this.#run(this.#stopping.signal);
    this.#running = true;
    return this;
  }

  /** Final. The cache keeps what it holds. */
  stop(): void {
    this.#stopping.abort();
    this.#watching.abort();
  }

  /** Replaces the open watch, for a caller who has reason to think that it has gone silent. */
  reconnect(): void {
    this.#watching.abort();
  }

  async #run(signal: AbortSignal): Promise<void> {
    let mustList = true;
    let failures = 0;
    while (!signal.aborted) {
      let retryAfterMs = 0;
      let watchedFromMs = Infinity;
      try {
        if (mustList) await this.#list(signal);
        mustList = false;
        watchedFromMs = performance.now();
        signal.throwIfAborted();
        const watching = (this.#watching = new AbortController()).signal;
        await this.#watch(watching).catch((error: unknown) => {
          if (!watching.aborted) throw error;
        });
        if (performance.now() - watchedFromMs >= HEALTHY_WATCH_MS) {
          failures = 0;
          continue;
        }
      } catch (error) {
        if (signal.aborted) return;
        if (this.health.connected && performance.now() - watchedFromMs >= HEALTHY_WATCH_MS) failures = 0;
        this.#recordFailure(error as Error);
        mustList ||= !canResume(error);
        if (error instanceof KubeError) retryAfterMs = (error.details?.retryAfterSeconds ?? 0) * 1000;
      }
      const maxMs = this.options.maxBackoffMs ?? MAX_BACKOFF_MS;
      await pause(
        Math.max(Math.min(retryAfterMs, 60_000), backoffMs(++failures, FIRST_BACKOFF_MS, maxMs)),
        signal,
      );
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const listing = this.beginList();
    let resourceVersion = '';
    for await (const page of this.client.listPages<T>(this.resource, { ...this.options, signal })) {
      listing.add(page.items);
      resourceVersion = page.resourceVersion;
    }
    signal.throwIfAborted();
    // From here on the cache is current, and whoever a listener wakes must find it so.
    if (!this.hasSynced) this.#tracker.connected(Date.now());
    this.#heardAtMs = Date.now();
    listing.commit(resourceVersion);
    this.#markSynced();
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { watchSeconds = WATCH_SECONDS } = this.options;
    await this.client.watch<T>(this.resource, {
      ...this.options,
      resourceVersion: this.resourceVersion ?? '',
      timeoutSeconds: Math.round(watchSeconds * (1 + Math.random())),
      timeoutMs: WATCH_PATIENCE_MS,
      signal,
      onOpen: () => {
        this.#heardAtMs = Date.now();
        this.#tracker.connected(this.#heardAtMs);
        this.options.onWatchOpen?.();
      },
      onEvent: (event) => {
        this.#heardAtMs = Date.now();
        if (!signal.aborted) this.applyEvent(event);
      },
    });
  }

  #recordFailure(error: Error): void {
    const known = error instanceof KubeError ? error : undefined;
    // Silence began when we last heard anything. A server found down at the start may have been so for long.
    const unnoticed = known?.reason === 'Timeout' || (!this.hasSynced && known?.transient);
    this.#tracker.lost(error, unnoticed ? this.#heardAtMs : Date.now());
    if (known?.status !== 410) this.options.onError?.(error);
  }
}

/** Whether the watch's position is still good. One ahead of the server's follows a restore of etcd. */
function canResume(error: unknown): boolean {
  if (!(error instanceof KubeError) || error.reason === 'BadReply') return false;
  const isAhead = error.details?.causes?.some((cause) => cause.reason === 'ResourceVersionTooLarge');
  return (error.transient && !isAhead) || error.status === 401;
}
