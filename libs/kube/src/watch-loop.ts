import type { KubeObject, Resource } from '#api';
import { backoffMs, sleep, systemClock } from '#scheduling';
import type { KubeClient } from './client.js';
import { KubeError } from './errors.js';
import type { Selection, WatchEvent } from './requests.js';
import { Witness } from './witness.js';

export interface WatchLoopOptions extends Selection {
  metadataOnly?: boolean;
  /** Each watch lasts from this to twice this, which bounds how long a silent connection goes unseen. */
  watchSeconds?: number;
  /** The longest wait between two attempts. */
  maxBackoffMs?: number;
}

export interface Follower<T extends KubeObject> {
  /** Starts from what the server holds, whatever was known before. Resolves to the version to watch from. */
  list(signal: AbortSignal): Promise<string>;
  /** Every change since the list, once, in order. */
  onEvent(event: WatchEvent<T>): void;
  /** A watch is open, and continues what came before it. */
  onOpen?(): void;
  /** It is retried. */
  onFailure?(error: Error): void;
}

const WATCH_SECONDS = 30;
/** How long a watch may take to open, and to end once that is due. */
const WATCH_PATIENCE_MS = 5000;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 10_000;
const MAX_RETRY_AFTER_MS = 60_000;
/** A watch that ends sooner counts as a failure, so that a server which ends them all is not flooded. */
const HEALTHY_WATCH_MS = 900;
/** A watch that ends this near to its term was ended by a server that is still there. A busy process sees that late. */
const ON_TIME_MS = { early: 1000, late: 4000 };

/**
 * Lists, then watches, and retries until it is stopped. It trusts a position only straight after a list, or
 * after a watch that ran its term. After any other end the server may have been restored; see `Witness`.
 */
export class WatchLoop<T extends KubeObject = KubeObject> {
  readonly #stopping = new AbortController();
  #watching = new AbortController();
  #running = false;
  /** Undefined while it is not to be trusted. */
  #position?: string;
  #lastChange?: WatchEvent<T>;
  #failures = 0;

  constructor(
    private readonly client: KubeClient,
    private readonly resource: Resource,
    private readonly options: WatchLoopOptions,
    private readonly follower: Follower<T>,
  ) {}

  start(): void {
    if (!this.#running) void this.#run(this.#stopping.signal);
    this.#running = true;
  }

  /** Final. */
  stop(): void {
    this.#stopping.abort();
    this.#watching.abort();
  }

  /** Replaces the open watch, for a caller who has reason to think that it has gone silent. */
  reconnect(): void {
    this.#watching.abort();
  }

  async #run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const mustList = this.#position === undefined && !this.#lastChange;
      try {
        if (mustList) this.#position = await this.follower.list(signal);
        signal.throwIfAborted();
        if (!(await this.#watch())) await this.#backOff(0, signal);
      } catch (error) {
        if (signal.aborted) return;
        this.follower.onFailure?.(error as Error);
        if (!canResume(error)) this.#lastChange = undefined;
        const known = error instanceof KubeError ? error : undefined;
        // A server that has just refused an old position is there to be asked for a new one.
        if (mustList || known?.status !== 410) await this.#backOff(known?.details?.retryAfterSeconds, signal);
      }
    }
  }

  #backOff(retryAfterSeconds = 0, signal: AbortSignal): Promise<void> {
    const ownMs = backoffMs(++this.#failures, FIRST_BACKOFF_MS, this.options.maxBackoffMs ?? MAX_BACKOFF_MS);
    return sleep(
      systemClock,
      Math.max(ownMs, Math.min(retryAfterSeconds * 1000, MAX_RETRY_AFTER_MS)),
      signal,
    );
  }

  /** Resolves to whether the watch was a healthy one. */
  async #watch(): Promise<boolean> {
    const {
      namespace,
      labelSelector,
      fieldSelector,
      metadataOnly,
      watchSeconds = WATCH_SECONDS,
    } = this.options;
    const timeoutSeconds = Math.round(watchSeconds * (1 + Math.random()));
    const witness =
      this.#position === undefined && this.#lastChange ? new Witness(this.#lastChange) : undefined;
    const watching = (this.#watching = new AbortController());
    let position = witness?.replayFrom ?? this.#position ?? '';
    let openedAtMs = Infinity;
    const followedMs = (): number => (witness?.proven === false ? 0 : performance.now() - openedAtMs);
    this.#position = undefined;
    try {
      await this.client.watch<T>(this.resource, {
        ...{ namespace, labelSelector, fieldSelector, metadataOnly, timeoutSeconds },
        resourceVersion: position,
        timeoutMs: WATCH_PATIENCE_MS,
        signal: watching.signal,
        onOpen: () => {
          openedAtMs = performance.now();
          if (witness) witness.expect((error) => watching.abort(error));
          else this.follower.onOpen?.();
        },
        onEvent: (event) => {
          if (watching.signal.aborted) return;
          position = event.object.metadata.resourceVersion ?? position;
          this.#hear(event, witness);
        },
      });
      if (witness?.proven === false) this.#lastChange = undefined;
      else if (isOnTime(followedMs() - timeoutSeconds * 1000)) this.#position = position;
    } catch (error) {
      if (error instanceof KubeError || !watching.signal.aborted) throw error;
    } finally {
      witness?.dismiss();
      if (followedMs() >= HEALTHY_WATCH_MS) this.#failures = 0;
    }
    return followedMs() >= HEALTHY_WATCH_MS;
  }

  #hear(event: WatchEvent<T>, witness: Witness<T> | undefined): void {
    if (witness?.proven === false) {
      witness.hear(event);
      if (witness.proven) this.follower.onOpen?.();
      return;
    }
    if (event.type !== 'BOOKMARK') this.#lastChange = event;
    this.follower.onEvent(event);
  }
}

function isOnTime(pastTermMs: number): boolean {
  return pastTermMs > -ON_TIME_MS.early && pastTermMs < ON_TIME_MS.late;
}

/** Whether the same watch is worth asking for again. */
function canResume(error: unknown): boolean {
  if (!(error instanceof KubeError) || error.reason === 'BadReply') return false;
  const isAhead = error.details?.causes?.some((cause) => cause.reason === 'ResourceVersionTooLarge');
  return (error.transient && !isAhead) || error.status === 401;
}
