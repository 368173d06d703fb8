import type { KubeObject, Resource } from '#api';
import type { KubeClient } from './client.js';
import { KubeError } from './errors.js';
import { Store, type StoreOptions } from './store.js';
import { HealthTracker, type WatchHealth } from './watch-health.js';
import { WatchLoop, type WatchLoopOptions } from './watch-loop.js';

export interface InformerOptions<T, Stored = T> extends WatchLoopOptions, StoreOptions<T, Stored> {
  pageSize?: number;
  /** Runs each time that the server accepts a watch. */
  onWatchOpen?: () => void;
}

/** A cache of one collection that lists, then watches, and retries for as long as it runs. */
export class Informer<T extends KubeObject = KubeObject, Stored = T> extends Store<T, Stored> {
  /** Resolves once the cache is full. It never rejects, and stays pending if the informer stops first. */
  readonly synced: Promise<void>;
  #markSynced = (): void => undefined;
  readonly #loop: WatchLoop<T>;
  readonly #healthListeners = new Set<(health: WatchHealth) => void>();
  readonly #tracker = new HealthTracker((health) => {
    for (const listener of this.#healthListeners) listener(health);
  });
  #heardAtMs = 0;

  constructor(
    private readonly client: KubeClient,
    readonly resource: Resource,
    private readonly options: InformerOptions<T, Stored> = {},
  ) {
    super(options);
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
    this.#loop = new WatchLoop<T>(client, resource, options, {
      list: (signal) => this.#list(signal),
      onOpen: () => {
        this.#heardAtMs = Date.now();
        this.#tracker.connected(this.#heardAtMs);
        options.onWatchOpen?.();
      },
      onEvent: (event) => {
        this.#heardAtMs = Date.now();
        this.applyEvent(event);
      },
      onFailure: (error) => this.#recordFailure(error),
    });
  }

  get health(): WatchHealth {
    return this.#tracker.health;
  }

  /** Runs whenever `health.connected` changes. */
  onHealthChange(listener: (health: WatchHealth) => void): void {
    this.#healthListeners.add(listener);
  }

  start(): this {
    this.#loop.start();
    return this;
  }

  /** Final. The cache keeps what it holds. */
  stop(): void {
    this.#loop.stop();
  }

  /** Replaces the open watch, for a caller who has reason to think that it has gone silent. */
  reconnect(): void {
    this.#loop.reconnect();
  }

  async #list(signal: AbortSignal): Promise<string> {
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
    return resourceVersion;
  }

  #recordFailure(error: Error): void {
    const known = error instanceof KubeError ? error : undefined;
    // Silence began when we last heard anything. A server found down at the start may have been so for long.
    const unnoticed = known?.reason === 'Timeout' || (!this.hasSynced && known?.transient);
    this.#tracker.lost(error, unnoticed ? this.#heardAtMs : Date.now());
    if (known?.status !== 410) this.options.onError?.(error);
  }
}
