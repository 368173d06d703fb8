import type { Resource } from '#api';
import { backoffMs, KubeError, pause, type KubeClient, type WatchEvent } from '#kube';

/** One object, a namespace's objects, or with neither field all of a kind. */
export interface Scope {
  namespace?: string;
  name?: string;
}

/** With no event, anything in the scope may have changed. */
export type ScopeListener = (event?: WatchEvent) => void;

const WATCH_SECONDS = 60;
/** A watch that ends sooner counts as a failure. */
const HEALTHY_WATCH_MS = 1000;
/** Also the pace at which listeners are told to look for themselves while a kind cannot be watched. */
const MAX_RETRY_MS = 10_000;

function scopeKey({ namespace = '', name = '' }: Scope): string {
  return `${namespace}/${name}`;
}

/** Tells of changes from now on. It receives only metadata and keeps no object, however wide its scope. */
export class ChangeStream {
  /** From here on, a listener hears of every change. It never rejects. */
  readonly started: Promise<void>;
  readonly #listeners = new Map<string, Set<ScopeListener>>();
  readonly #closing = new AbortController();
  /** Where the next watch begins. Undefined when that is lost, or not yet known. */
  #position?: string;

  constructor(
    private readonly client: KubeClient,
    private readonly resource: Resource,
    readonly scope: Scope,
  ) {
    this.started = this.#findPosition().catch(() => undefined);
    void this.started.then(() => this.#run());
  }

  get unused(): boolean {
    return this.#listeners.size === 0;
  }

  covers({ namespace, name }: Scope): boolean {
    return (this.scope.namespace ?? namespace) === namespace && (this.scope.name ?? name) === name;
  }

  /** Returns the function that ends the listening. */
  listen(scope: Scope, listener: ScopeListener): () => void {
    const key = scopeKey(scope);
    const listeners = this.#listeners.get(key) ?? new Set();
    this.#listeners.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(key);
    };
  }

  close(): void {
    this.#closing.abort();
  }

  get #selection(): Parameters<KubeClient['list']>[1] {
    const { namespace, name } = this.scope;
    const fieldSelector = name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    return { namespace, fieldSelector, metadataOnly: true, signal: this.#closing.signal };
  }

  async #findPosition(): Promise<void> {
    for await (const page of this.client.listPages(this.resource, { ...this.#selection, pageSize: 1 })) {
      this.#position = page.resourceVersion;
      return;
    }
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    let failures = 0;
    while (!signal.aborted) {
      const startMs = performance.now();
      const ended = await this.#watch().then(
        () => true,
        (error: unknown) => {
          // Only a cut connection leaves the position good for certain.
          if (!(error instanceof KubeError && error.status === 0)) this.#position = undefined;
          return false;
        },
      );
      if (ended && performance.now() - startMs > HEALTHY_WATCH_MS) failures = 0;
      else await pause(backoffMs(++failures, 200, MAX_RETRY_MS), signal);
    }
  }

  async #watch(): Promise<void> {
    // What changed in the gap is unknown. Listeners are told even if the search fails: that is the polling.
    if (this.#position === undefined) await this.#findPosition().finally(() => this.#tellAll());
    await this.client.watch(this.resource, {
      ...this.#selection,
      resourceVersion: this.#position ?? '',
      timeoutSeconds: Math.round(WATCH_SECONDS * (1 + Math.random())),
      onEvent: (event) => this.#tell(event),
    });
  }

  #tell(event: WatchEvent): void {
    const { namespace, name, resourceVersion } = event.object.metadata;
    this.#position = resourceVersion;
    if (event.type === 'BOOKMARK') return;
    for (const key of new Set([{ namespace, name }, { namespace }, {}].map(scopeKey))) {
      for (const listener of this.#listeners.get(key) ?? []) listener(event);
    }
  }

  #tellAll(): void {
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }
}
