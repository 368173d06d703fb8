import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once, setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { mayConnect, type AllowList, type Grant } from './allow-list.js';
import type { Credentials } from './credentials.js';
import { OutboundError } from './errors.js';

export interface Call {
  url: string;
  /** The URL came from a Secret, so no error may name even its host. */
  urlIsSecret?: boolean;
  method: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  credentials?: Credentials;
  /** Without it, the call ends once the status has arrived. */
  readBody?: boolean;
}

export interface Reply {
  status: number;
  body: string;
}

export interface OutboundSettings {
  timeoutMs: number;
  maxReplyBytes: number;
  resolve: (hostname: string) => Promise<LookupAddress[]>;
}

const DEFAULTS: OutboundSettings = {
  timeoutMs: 10_000,
  maxReplyBytes: 4 * 2 ** 20,
  resolve: (hostname) => lookup(hostname, { all: true }),
};

/** The one way in which the hub calls a URL that a user gave. It follows no redirect and uses no proxy. */
export class OutboundClient {
  readonly #settings: OutboundSettings;

  constructor(
    private readonly allowList: AllowList,
    settings: Partial<OutboundSettings> = {},
  ) {
    this.#settings = { ...DEFAULTS, ...settings };
  }

  /** Rejects with an `OutboundError`, or with the reason of `signal`. Any status is a reply. */
  async send(call: Call, signal: AbortSignal): Promise<Reply> {
    const url = parseUrl(call.url);
    const host = call.urlIsSecret ? "the host in the Secret's url" : url.host;
    const grant = this.allowList.grantFor(url);
    if (!grant) throw new OutboundError(`${host} is not allowed; add it to the hub's --allow-host`);

    const { timeoutMs } = this.#settings;
    // Not `AbortSignal.any`, which on Node 20 leaves a trace of every call on a signal that lives long.
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const deadline = setTimeout(end, timeoutMs);
    setMaxListeners(0, signal);
    signal.addEventListener('abort', end);
    try {
      signal.throwIfAborted();
      return await this.#exchange(url, call, this.#guardedLookup(grant, host), ended.signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof OutboundError) throw error;
      if (ended.signal.aborted) throw new OutboundError(`${host} did not answer within ${timeoutMs / 1000}s`);
      // Node's messages quote hosts, headers and certificates. Its codes do not.
      throw new OutboundError(`cannot call ${host}: ${(error as NodeJS.ErrnoException).code ?? 'no reply'}`);
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener('abort', end);
    }
  }

  async #exchange(url: URL, call: Call, lookup: LookupFunction, signal: AbortSignal): Promise<Reply> {
    const { method, body, credentials: { authorization, ca } = {} } = call;
    const headers = { 'user-agent': 'tranche-hub', ...call.headers, ...(authorization && { authorization }) };
    // No connection is shared, so each goes to an address that was checked for this very call.
    const options = { method, headers, ca, lookup, signal, agent: false, autoSelectFamily: true };
    const request = (url.protocol === 'https:' ? https : http).request(url, options);
    // An error after the status has arrived shows in the response, if it matters.
    request.on('error', () => undefined).end(body);
    try {
      const [response] = (await once(request, 'response', { signal })) as [IncomingMessage];
      return { status: response.statusCode ?? 0, body: call.readBody ? await this.#read(response) : '' };
    } finally {
      request.destroy();
    }
  }

  /** The socket connects to what this gives it, so a name cannot resolve anew after it was checked. */
  #guardedLookup(grant: Grant, host: string): LookupFunction {
    return (hostname, _options, callback) => {
      this.#settings.resolve(hostname).then(
        (found) => {
          if (found.every(({ address }) => mayConnect(grant, address))) return callback(null, found);
          callback(new OutboundError(`${host} resolves to a loopback, link-local or metadata address`), []);
        },
        (error: Error) => callback(error, []),
      );
    };
  }

  async #read(response: IncomingMessage): Promise<string> {
    const { maxReplyBytes } = this.#settings;
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxReplyBytes) throw new OutboundError(`the reply is over ${maxReplyBytes / 1024} KiB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

export function describeStatus(status: number): string {
  const isRedirect = status >= 300 && status < 400;
  return `HTTP ${status}${isRedirect ? ' (redirects are not followed)' : ''}`;
}

export function parseUrl(text: string): URL {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) throw new OutboundError('the url is not a valid http or https URL');
  if (url.username || url.password) {
    throw new OutboundError('the url holds credentials; put them in the Secret as username and password');
  }
  return url;
}
