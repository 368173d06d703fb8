import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import type { Cluster } from '#sandbox';

export interface ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  watch: boolean;
  atMs: number;
}

/** `expired` ends a watch as the server does when its position is too old; `cut` drops the connection. */
export type Fault =
  'cut' | 'silent' | 'expired' | { status: number; retryAfterSeconds?: number; body?: string };

interface Rule {
  fault: Fault;
  when: (request: ProxiedRequest) => boolean;
  times: number;
}

const REQUESTS_KEPT = 10_000;
const EXPIRED = { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' };

/** Stands between a client and a real API server, on loopback, and fails as told. */
export class FaultProxy {
  /** The latest requests, the failed ones too. */
  readonly requests: ProxiedRequest[] = [];
  connectionCount = 0;
  readonly #rules = new Set<Rule>();
  readonly #replies = new Map<http.ServerResponse, http.ClientRequest | undefined>();
  readonly #asked = new WeakMap<http.ServerResponse, ProxiedRequest>();
  readonly #server = http.createServer({ keepAliveTimeout: 90_000 }, (...exchange) =>
    this.#serve(...exchange),
  );
  readonly #agent: https.Agent;

  private constructor(private readonly target: Cluster) {
    this.#agent = new https.Agent({ ca: target.ca, keepAlive: true });
    this.#server.on('connection', () => this.connectionCount++);
  }

  static async start(target: Cluster): Promise<FaultProxy> {
    const proxy = new FaultProxy(target);
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${portOf(this.#server)}`;
  }

  /** The path of a kubeconfig that takes one of the server's users through the proxy. */
  kubeconfig(user?: string): string {
    const path = `${this.target.kubeconfig(user)}-via-${portOf(this.#server)}`;
    writeKubeconfig(path, { server: this.url }, { token: this.target.token(user) });
    return path;
  }

  /** Fails new requests, by default all of them until `heal`. Returns the function that ends this fault. */
  inject(
    fault: Fault,
    { when = () => true, times = Infinity }: Partial<Omit<Rule, 'fault'>> = {},
  ): () => void {
    const rule = { fault, when, times };
    this.#rules.add(rule);
    return () => void this.#rules.delete(rule);
  }

  /** Ends every injected fault. What is already silent stays so. */
  heal(): void {
    this.#rules.clear();
  }

  /** Drops the open watches and the requests in flight. */
  cut(): void {
    for (const reply of this.#replies.keys()) reply.destroy();
  }

  /** Leaves the open watches and the requests in flight connected, but sends nothing more on them. */
  silence(when: Rule['when'] = () => true): void {
    for (const [reply, upstream] of this.#replies) {
      if (!when(this.#asked.get(reply)!)) continue;
      this.#replies.set(reply, undefined);
      upstream?.destroy();
    }
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
    await once(this.#server, 'close');
  }

  #serve(request: http.IncomingMessage, reply: http.ServerResponse): void {
    const { pathname: path, searchParams: query } = new URL(this.url + request.url);
    const seen = { method: request.method ?? '', path, query, watch: query.has('watch'), atMs: Date.now() };
    if (this.requests.push(seen) > 2 * REQUESTS_KEPT) this.requests.splice(0, REQUESTS_KEPT);
    this.#asked.set(reply, seen);
    const rule = [...this.#rules].find(({ when, times }) => times > 0 && when(seen));
    this.#replies.set(reply, rule ? undefined : this.#forward(request, reply));
    reply.once('close', () => {
      if (!reply.writableFinished) this.#replies.get(reply)?.destroy();
      this.#replies.delete(reply);
    });
    if (!rule) return;
    rule.times--;
    fail(reply, rule.fault === 'expired' && !seen.watch ? { status: 410 } : rule.fault);
  }

  #forward(request: http.IncomingMessage, reply: http.ServerResponse): http.ClientRequest {
    const { method, url, headers } = request;
    const passOnFailure = (): unknown => this.#replies.get(reply) && reply.destroy();
    const upstream = https.request(
      this.target.url + url,
      { method, headers, agent: this.#agent },
      (answer) => {
        reply.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        answer.on('error', passOnFailure).pipe(reply);
      },
    );
    return request.pipe(upstream.on('error', passOnFailure));
  }
}

function fail(reply: http.ServerResponse, fault: Fault): void {
  if (fault === 'silent') return;
  if (fault === 'cut') return void reply.destroy();
  if (fault === 'expired') return void reply.end(`${JSON.stringify({ type: 'ERROR', object: EXPIRED })}\n`);
  const { status, retryAfterSeconds, body = http.STATUS_CODES[status] } = fault;
  reply
    .writeHead(status, retryAfterSeconds === undefined ? {} : { 'retry-after': retryAfterSeconds })
    .end(body);
}

/** Relays TCP to a loopback port, such as Redis's. Give it a TLS server to put TLS in front. */
export async function startRelay(targetPort: number, server: net.Server = net.createServer()) {
  const sockets = new Set<net.Socket>();
  let silent = false;
  server.on('setSecureContext' in server ? 'secureConnection' : 'connection', (near: net.Socket) => {
    const far = net.connect(targetPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on('data', (data) => silent || to.write(data));
      from.on('error', () => undefined).once('close', () => sockets.delete(from) && to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: portOf(server),
    /** New connections go to this port, as when a name comes to mean another server. Open ones stay. */
    redirect: (port: number) => void (targetPort = port),
    /** From now on it loses every byte, and keeps the connections open. */
    silence: () => void (silent = true),
    stop: () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A kubeconfig of one context, from a cluster's and a user's fields. */
export function writeKubeconfig(path: string, cluster: object, user: object): void {
  const config = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
}

function portOf(server: net.Server): number {
  return (server.address() as net.AddressInfo).port;
}
