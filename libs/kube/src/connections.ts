import { createRequire } from 'node:module';
import { createSecureContext } from 'node:tls';
import type * as undici from 'undici';
import type { Credentials } from './credentials.js';
import type { KubeConfig } from './kubeconfig.js';
import { proxyAgent } from './proxy.js';

const require = createRequire(import.meta.url);
// undici's index also loads fetch, WebSocket and its mocks, which doubles what it costs in memory.
const Pool = require('undici/lib/dispatcher/pool.js') as typeof undici.Pool;

/**
 * Watches have connections of their own, so they never hold up a request. So do requests with a borrowed
 * token: the server would take our client certificate in preference to the token.
 */
export type Lane = 'requests' | 'watches' | 'borrowed';

const REQUEST_CONNECTIONS = 128;
/** Below the 90 s after which an API server closes an idle connection, and most load balancers' 60 s. */
const KEEP_ALIVE_MS = 50_000;

/** The connection pools to one API server. */
export class Connections {
  readonly #pools = new Map<Lane, undici.Dispatcher>();
  #tls?: Credentials;

  constructor(private readonly cluster: KubeConfig['cluster']) {}

  pool(wanted: Lane, credentials: Credentials): undici.Dispatcher {
    const { ca, cert, key } = credentials;
    if (this.#tls?.ca !== ca || this.#tls?.cert !== cert || this.#tls?.key !== key) {
      for (const pool of this.#pools.values()) this.retire(pool);
      this.#tls = credentials;
    }
    const lane = wanted === 'borrowed' && !cert ? 'requests' : wanted;
    let pool = this.#pools.get(lane);
    if (!pool) {
      pool = this.#open(lane, lane === 'borrowed' ? { ca } : { ca, cert, key });
      this.#pools.set(lane, pool);
    }
    return pool;
  }

  /** Lets the pool finish what it carries. Later requests get new connections. */
  retire(pool: undici.Dispatcher): void {
    for (const [lane, current] of this.#pools) {
      if (current !== pool) continue;
      this.#pools.delete(lane);
      pool.close(() => undefined);
    }
  }

  async close(): Promise<void> {
    const pools = [...this.#pools.values()];
    this.#pools.clear();
    await Promise.all(pools.map((pool) => pool.destroy()));
  }

  #open(lane: Lane, certificates: Omit<Credentials, 'headers'>): undici.Dispatcher {
    const { server, proxyUrl, skipTLSVerify, tlsServerName } = this.cluster;
    const tls = {
      secureContext: createSecureContext(certificates),
      rejectUnauthorized: !skipTLSVerify,
      servername: tlsServerName,
    };
    const options = {
      connections: lane === 'watches' ? null : REQUEST_CONNECTIONS,
      keepAliveTimeout: KEEP_ALIVE_MS,
      // Each exchange has a deadline of its own.
      headersTimeout: 0,
      bodyTimeout: 0,
    };
    if (!proxyUrl) return new Pool(new URL(server).origin, { ...options, connect: tls });
    return proxyAgent({ ...options, uri: proxyUrl, requestTls: tls });
  }
}
