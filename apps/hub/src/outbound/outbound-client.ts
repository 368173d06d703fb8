import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once, setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { proxyAgent, proxyFor, proxyRefusal } from '#kube';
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
  /** Holds `HTTPS_PROXY` and `NO_PROXY`. */
  env: NodeJS.ProcessEnv;
}

const DEFAULTS: OutboundSettings = {
  timeoutMs: 10_000,
  maxReplyBytes: 4 * 2 ** 20,
  resolve: (hostname) => lookup(hostname, { all: true }),
  env: process.env,
};

/** In a closed network, a look-up of an outside name may get no answer at all. */
const LOOKUP_PATIENCE_MS = 3000;

interface Target {
  url: URL;
  grant: Grant;
  /** What errors call it. */
  host: string;
}

/** The one way in which the hub calls a URL that a user gave. It follows no redirect. */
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

    const proxy = this.#proxyFor(url);
    const route = proxy ? `${host} through the proxy` : host;
    const { timeoutMs } = this.#settings;
    // Not `AbortSignal.any`, which on Node 20 leaves a trace of every call on a signal that lives long.
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const deadline = setTimeout(end, timeoutMs);
    setMaxListeners(0, signal);
    signal.addEventListener('abort', end);
    try {
      signal.throwIfAborted();
      const target = { url, grant, host };
      return await (proxy
        ? this.#tunnel(proxy, target, call, ended.signal)
        : this.#exchange(target, call, ended.signal));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof OutboundError) throw error;
      if (ended.signal.aborted)
        throw new OutboundError(`${route} did not answer within ${timeoutMs / 1000}s`);
      // Node's messages quote hosts, headers and certificates. Its codes do not.
      const why = proxyRefusal(error as Error) ?? (error as NodeJS.ErrnoException).code ?? 'no reply';
      throw new OutboundError(`cannot call ${route}: ${why}`);
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener('abort', end);
    }
  }

  #proxyFor(url: URL): string | undefined {
    try {
      return proxyFor(url, this.#settings.env);
    } catch (error) {
      throw new OutboundError(`the hub's ${(error as Error).message}`);
    }
  }

  async #exchange(target: Target, call: Call, signal: AbortSignal): Promise<Reply> {
    const { method, body, credentials: { ca } = {} } = call;
    const { url } = target;
    // The socket connects to what this gives it, so a name cannot resolve anew after it was checked.
    const lookup: LookupFunction = (_hostname, _options, callback) => {
      this.#checkedAddresses(target).then(
        (found) => callback(null, found),
        (error: Error) => callback(error, []),
      );
    };
    const headers = headersOf(call);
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

  async #tunnel(proxy: string, target: Target, call: Call, signal: AbortSignal): Promise<Reply> {
    const { method, body, credentials: { ca } = {} } = call;
    const { url, grant } = target;
    const origin = `https://${await this.#endOfTunnel(target)}:${url.port || 443}`;
    const servername = grant === 'address' ? undefined : url.hostname;
    const agent = proxyAgent({ uri: proxy, requestTls: { ca, servername } });
    // A request's own signal is not heard while the proxy keeps it waiting for a tunnel.
    const close = (): void => agent.destroy(() => undefined);
    signal.throwIfAborted();
    signal.addEventListener('abort', close);
    try {
      const headers = { ...headersOf(call), host: url.host };
      const response = await agent.request({
        origin,
        path: url.pathname + url.search,
        method,
        headers,
        body,
      });
      response.body.on('error', () => undefined);
      return { status: response.statusCode, body: call.readBody ? await this.#read(response.body) : '' };
    } finally {
      close();
    }
  }

  /**
   * A proxy resolves names out of the hub's sight. So under a wildcard it is given an address that the hub has
   * checked. It is trusted with a name that the operator wrote, since proxies allow by name and a closed network
   * resolves none; wherever that leads, nothing is sent to a server that has no certificate for the name.
   */
  async #endOfTunnel(target: Target): Promise<string> {
    const { url, grant, host } = target;
    if (grant === 'address') return url.hostname;
    const [first] = await Promise.race([
      this.#checkedAddresses(target).catch((error: unknown) => {
        if (error instanceof OutboundError) throw error;
        return [];
      }),
      sleep(LOOKUP_PATIENCE_MS, [], { ref: false }),
    ]);
    if (grant === 'name') return url.hostname;
    if (!first) throw new OutboundError(`the hub cannot resolve ${host}; name it in full in --allow-host`);
    return isIP(first.address) === 6 ? `[${first.address}]` : first.address;
  }

  async #checkedAddresses({ url, grant, host }: Target): Promise<LookupAddress[]> {
    const found = await this.#settings.resolve(url.hostname);
    if (found.every(({ address }) => mayConnect(grant, address))) return found;
    throw new OutboundError(`${host} resolves to a loopback, link-local or metadata address`);
  }

  async #read(response: AsyncIterable<Buffer>): Promise<string> {
    const { maxReplyBytes } = this.#settings;
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response) {
      bytes += chunk.length;
      if (bytes > maxReplyBytes) throw new OutboundError(`the reply is over ${maxReplyBytes / 1024} KiB`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }
}

function headersOf({ headers, credentials: { authorization } = {} }: Call): Record<string, string> {
  return { 'user-agent': 'tranche-hub', ...headers, ...(authorization && { authorization }) };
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
