import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { KubeObject, Resource } from '#api';
import { Discovery, Informer, isNotServed, KubeClient, KubeError } from '#kube';
import { nameSelector } from '#replica';

export interface WatchScope {
  /** The service account to read as, as a user name. The hub's own identity if absent. */
  user?: string;
  resource: Resource;
  namespace?: string;
  name?: string;
}

export type WatchState = { objects: readonly KubeObject[] } | { refusal: string };

const WATCH_SECONDS = 10;
const MAX_BACKOFF_MS = 3000;
/**
 * An API server that has just started refuses what it will allow a moment later. Believing it would fail
 * every cluster and start a rollout, so a watch that has worked keeps its objects for this long.
 */
const REFUSAL_GRACE_MS = 15_000;

/** One watch, shared by every policy that reads the same objects as the same user. */
class Watch {
  readonly listeners = new Set<() => void>();
  readonly #informer: Informer;
  #waiting: { resolve: () => void; reject: (error: Error) => void }[] = [];
  #refusal: string | undefined;
  #refusedSinceMs: number | undefined;
  /** A list alone does not show that the user may watch. */
  #hasWatched = false;

  constructor(client: KubeClient, { resource, namespace, name }: WatchScope, onNotServed: () => void) {
    this.#informer = new Informer(client, resource, {
      namespace,
      fieldSelector: nameSelector(name),
      watchSeconds: WATCH_SECONDS,
      maxBackoffMs: MAX_BACKOFF_MS,
      onError: (error) => {
        if (isNotServed(error)) onNotServed();
        this.#fail(error);
      },
      onWatchOpen: () => {
        this.#hasWatched = true;
        this.#refusedSinceMs = undefined;
        this.#settle(undefined);
      },
    });
    this.#informer.onChange(() => this.#notify());
    this.#informer.start();
  }

  /** Rejects if the first attempt to read fails for a passing reason. */
  async read(): Promise<WatchState> {
    if (!this.#hasWatched && this.#refusal === undefined) {
      await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    }
    return this.#refusal === undefined ? { objects: this.#informer.list() } : { refusal: this.#refusal };
  }

  stop(): void {
    this.#informer.stop();
    this.#reject(new Error(`the watch of ${this.#informer.resource.plural} was stopped`));
  }

  #fail(error: Error): void {
    if (!(error instanceof KubeError && [400, 403, 404, 405].includes(error.status))) {
      this.#refusedSinceMs = undefined;
      return this.#reject(error);
    }
    this.#refusedSinceMs ??= performance.now();
    const lasted = performance.now() - this.#refusedSinceMs >= REFUSAL_GRACE_MS;
    if (!this.#hasWatched || lasted) this.#settle(this.#refusal ?? error.message);
  }

  #settle(refusal: string | undefined): void {
    const changed = refusal !== this.#refusal;
    this.#refusal = refusal;
    if (changed) this.#notify();
    for (const { resolve } of this.#waiting.splice(0)) resolve();
  }

  #reject(error: Error): void {
    for (const { reject } of this.#waiting.splice(0)) reject(error);
  }

  #notify(): void {
    for (const listener of this.listeners) listener();
  }
}

export interface Subscription {
  read(): Promise<WatchState>;
  close(): void;
}

/** Watches of the objects that hub templates read. Each runs for as long as somebody subscribes to it. */
@Injectable()
export class ObjectWatches implements OnModuleDestroy {
  readonly #watches = new Map<string, Watch>();

  constructor(
    private readonly client: KubeClient,
    private readonly discovery: Discovery,
  ) {}

  /** `onChange` runs at each change after the first read. */
  subscribe(scope: WatchScope, onChange: () => void): Subscription {
    const key = scopeKey(scope);
    const watch = this.#watches.get(key) ?? this.#open(key, scope);
    let hasRead = false;
    const listener = (): void => (hasRead ? onChange() : undefined);
    watch.listeners.add(listener);
    return {
      read: () => watch.read().finally(() => (hasRead = true)),
      close: () => {
        if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
        watch.stop();
        this.#watches.delete(key);
      },
    };
  }

  clientFor(user: string | undefined): KubeClient {
    return user === undefined ? this.client : this.client.impersonating(user);
  }

  onModuleDestroy(): void {
    for (const watch of this.#watches.values()) watch.stop();
  }

  #open(key: string, scope: WatchScope): Watch {
    const watch = new Watch(this.clientFor(scope.user), scope, () =>
      this.discovery.forget(scope.resource.apiVersion),
    );
    this.#watches.set(key, watch);
    return watch;
  }
}

export function scopeKey({ user = '', resource, namespace = '', name = '' }: WatchScope): string {
  return `${user} ${resource.apiVersion} ${resource.kind} ${namespace} ${name}`;
}
