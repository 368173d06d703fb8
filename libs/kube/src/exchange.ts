import { setMaxListeners } from 'node:events';
import type { Dispatcher } from 'undici';
import { KubeError, unreachableError, type ErrorResponse } from './errors.js';

/** Takes a successful reply's body as it arrives. */
export interface BodyStream {
  /** How long the server was asked to keep the stream open. */
  lifetimeMs: number;
  onOpen(): void;
  onChunk(chunk: Buffer): void;
}

export interface ExchangeOptions {
  server: string;
  /** For the whole exchange; for a stream, for its start and for its end once that is due. */
  timeoutMs: number;
  signal?: AbortSignal;
  discardBody?: boolean;
  stream?: BodyStream;
}

export type Reply = ErrorResponse;

/** One HTTP request and its reply, on undici's lowest interface, which allocates no streams. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly #chunks: Buffer[] = [];
  #status = 0;
  #retryAfterSeconds?: number;
  #controller?: Dispatcher.DispatchController;
  #failure?: Error;
  #timer: NodeJS.Timeout;
  #overdue = false;

  private constructor(
    private readonly options: ExchangeOptions,
    private readonly resolve: (reply: Reply) => void,
    private readonly reject: (error: Error) => void,
  ) {
    this.#timer = setTimeout(this.#timeOut, options.timeoutMs);
    // One signal commonly covers far more requests than the ten at which Node suspects a leak.
    if (options.signal) setMaxListeners(0, options.signal);
    options.signal?.addEventListener('abort', this.#abort);
  }

  static run(
    pool: Dispatcher,
    request: Dispatcher.DispatchOptions,
    options: ExchangeOptions,
  ): Promise<Reply> {
    options.signal?.throwIfAborted();
    return new Promise((resolve, reject) => pool.dispatch(request, new Exchange(options, resolve, reject)));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // A request given up while it waited for a connection must never go out.
    if (this.#failure) controller.abort(this.#failure);
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, unknown>): void {
    this.#status = status;
    const retryAfter = Number(headers['retry-after']);
    if (retryAfter >= 0) this.#retryAfterSeconds = retryAfter;
    const { stream, timeoutMs } = this.options;
    if (!stream || !succeeded(status)) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#overdue = true;
      this.#timer = setTimeout(this.#timeOut, timeoutMs);
    }, stream.lifetimeMs);
    stream.onOpen();
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    const { stream, discardBody } = this.options;
    if (this.#failure) return;
    if (!succeeded(this.#status) || !(stream ?? discardBody)) this.#chunks.push(chunk);
    // A stream that still delivers a backlog is late, not silent.
    else if (this.#overdue) this.#timer.refresh();
    try {
      if (succeeded(this.#status)) stream?.onChunk(chunk);
    } catch (error) {
      this.#fail(error as Error);
    }
  }

  onResponseEnd(): void {
    this.#release();
    const body = Buffer.concat(this.#chunks).toString();
    this.resolve({ status: this.#status, body, retryAfterSeconds: this.#retryAfterSeconds });
  }

  onResponseError(_: unknown, error: Error): void {
    this.#release();
    this.reject(this.#failure ?? unreachableError(this.options.server, error));
  }

  readonly #abort = (): void => this.#fail(this.options.signal?.reason as Error);

  readonly #timeOut = (): void => {
    const { server, timeoutMs } = this.options;
    const message = `the API server at ${server} did not answer within ${Math.ceil(timeoutMs / 1000)} s`;
    this.#fail(new KubeError(message, 0, 'Timeout'));
  };

  #fail(error: Error): void {
    this.#failure = error;
    this.#release();
    this.reject(error);
    this.#controller?.abort(error);
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.options.signal?.removeEventListener('abort', this.#abort);
  }
}

export function succeeded(status: number): boolean {
  return status >= 200 && status < 300;
}
