import type { Resource } from '#api';
import { KubeError, WatchLoop, type KubeClient, type WatchLoopOptions, type WatchEvent } from '#kube';

/** One object, a namespace's objects, or with neither field all of a kind. */
export interface Scope {
  namespace?: string;
  name?: string;
}

/** With no event, anything in the scope may have changed. */
export type ScopeListener = (event?: WatchEvent) => void;

const WATCH_SECONDS = 60;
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
  readonly #loop: WatchLoop;
  #markStarted?: () => void;

  constructor(
    private readonly client: KubeClient,
    private readonly resource: Resource,
    readonly scope: Scope,
  ) {
    this.started = new Promise((resolve) => (this.#markStarted = resolve));
    const options = { ...this.#selection, watchSeconds: WATCH_SECONDS, maxBackoffMs: MAX_RETRY_MS };
    this.#loop = new WatchLoop(client, resource, options, {
      list: (signal) => this.#findPosition(signal),
      onEvent: (event) => this.#tell(event),
    });
    this.#loop.start();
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
    this.#loop.stop();
  }

  get #selection(): WatchLoopOptions {
    const { namespace, name } = this.scope;
    const fieldSelector = name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    return { namespace, fieldSelector, metadataOnly: true };
  }

  async #findPosition(signal: AbortSignal): Promise<string> {
    try {
      const pages = this.client.listPages(this.resource, { ...this.#selection, pageSize: 1, signal });
      let position = '';
      for await (const page of pages) {
        position = page.resourceVersion;
        break;
      }
      this.#tellAll();
      return position;
    } catch (error) {
      // Listeners are told even if the server refuses the search: that is the polling.
      if (error instanceof KubeError && error.status !== 0) this.#tellAll();
      throw error;
    } finally {
      this.#markStarted?.();
      this.#markStarted = undefined;
    }
  }

  #tell(event: WatchEvent): void {
    const { namespace, name } = event.object.metadata;
    if (event.type === 'BOOKMARK') return;
    for (const key of new Set([{ namespace, name }, { namespace }, {}].map(scopeKey))) {
      for (const listener of this.#listeners.get(key) ?? []) listener(event);
    }
  }

  /** What changed in a gap is unknown. Before the start there is none, since nobody has read yet. */
  #tellAll(): void {
    if (this.#markStarted) return;
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }
}
