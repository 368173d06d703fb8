import { stringifyJson } from '#api';
import { pause } from './backoff.js';
import { Connections } from './connections.js';
import { CredentialSource, type Headers } from './credentials.js';
import { KubeError, refusalError, unreachableError } from './errors.js';
import { Exchange, succeeded, type BodyStream, type Reply } from './exchange.js';
import type { KubeConfig } from './kubeconfig.js';
import { queryString } from './paths.js';
import { proxyAddress } from './proxy.js';
import type { ClientOptions, RawRequest } from './requests.js';

/** How one view of a client differs from the kubeconfig's own user. */
export interface Manner {
  token?: string;
  impersonation?: Headers;
  discardBody?: boolean;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_ATTEMPTS = 5;

/** Sends authenticated requests to one API server, and repeats those that are safe to repeat. */
export class Transport {
  readonly #credentials: CredentialSource;
  readonly #connections: Connections;
  readonly #origin: string;
  /** The server and the way to it, for errors of the network. */
  readonly #route: string;
  /** Servers behind a gateway have a path, as in `https://host/k8s/clusters/c1`. */
  readonly #prefix: string;

  constructor(
    readonly config: KubeConfig,
    private readonly options: ClientOptions,
  ) {
    const url = new URL(config.cluster.server);
    this.#origin = url.origin;
    const { proxyUrl } = config.cluster;
    this.#route = proxyUrl ? `${url.origin} through the proxy ${proxyAddress(proxyUrl)}` : url.origin;
    this.#prefix = url.pathname.replace(/\/$/, '');
    this.#credentials = new CredentialSource(config);
    this.#connections = new Connections(config.cluster);
  }

  /** Resolves with the body of a successful reply. */
  async send(request: RawRequest, manner: Manner, stream?: BodyStream): Promise<string> {
    let leftMs = request.timeoutMs ?? this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    const deadlineMs = performance.now() + leftMs;
    for (let attempt = 1; ; attempt++) {
      try {
        const reply = await this.#attempt(request, manner, leftMs, stream);
        if (succeeded(reply.status)) return reply.body;
        if (reply.status === 401 && manner.token === undefined) this.#credentials.renew();
        throw refusalError(this.#origin, reply, request.resource);
      } catch (error) {
        // A watch is repeated by its owner, which knows how far it has come.
        const waitMs = stream ? undefined : retryDelayMs(error, request, attempt);
        leftMs = deadlineMs - performance.now() - (waitMs ?? 0);
        if (waitMs === undefined || leftMs <= 0) throw error;
        await pause(waitMs, request.signal);
      }
    }
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  async #attempt(
    request: RawRequest,
    manner: Manner,
    timeoutMs: number,
    stream?: BodyStream,
  ): Promise<Reply> {
    const credentials = await this.#credentials.get();
    const { method = 'GET', body, signal } = request;
    const borrowed = manner.token !== undefined;
    const headers: Headers = {
      accept: request.accept ?? 'application/json',
      'user-agent': this.options.userAgent ?? 'tranche',
      ...(borrowed ? { authorization: `Bearer ${manner.token}` } : credentials.headers),
      ...manner.impersonation,
    };
    if (body !== undefined) headers['content-type'] = request.contentType ?? 'application/json';
    const message = {
      origin: this.#origin,
      method,
      path: this.#prefix + request.path + queryString(request.query),
      headers,
      body: body === undefined || typeof body === 'string' ? body : stringifyJson(body),
    };
    let pool;
    try {
      pool = this.#connections.pool(borrowed ? 'borrowed' : stream ? 'watches' : 'requests', credentials);
    } catch (error) {
      this.#credentials.renew();
      throw unreachableError(this.#route, error as Error);
    }
    try {
      const options = { server: this.#route, timeoutMs, signal, discardBody: manner.discardBody, stream };
      const reply = await Exchange.run(pool, message, options);
      if (!stream || !succeeded(reply.status)) this.report(request, reply.status);
      return reply;
    } catch (error) {
      if (error instanceof KubeError && error.status === 0) {
        this.report(request, 0);
        // Whatever silenced this connection has probably silenced the idle ones beside it.
        if (error.reason === 'Timeout') this.#connections.retire(pool);
      }
      throw error;
    }
  }

  report({ verb, method = 'GET', resource }: RawRequest, status: number): void {
    this.options.onRequest?.({
      verb: verb ?? method.toLowerCase(),
      resource: resource?.plural ?? '',
      status,
    });
  }
}

/** A write is repeated only when the server turned it away; one with no answer may have been applied. */
function retryDelayMs(error: unknown, { method = 'GET' }: RawRequest, attempt: number): number | undefined {
  if (!(error instanceof KubeError) || attempt >= MAX_ATTEMPTS) return undefined;
  const retryAfterSeconds = error.details?.retryAfterSeconds;
  if (error.status === 429) return (retryAfterSeconds ?? 1) * 1000 * (1 + Math.random() / 4);
  if (error.status === 401) return attempt === 1 ? 0 : undefined;
  if (method !== 'GET') return undefined;
  // The server may close an idle connection just as it is reused.
  if (error.reason === 'Unreachable') return attempt === 1 ? 0 : undefined;
  return error.status >= 500 && retryAfterSeconds !== undefined ? retryAfterSeconds * 1000 : undefined;
}
