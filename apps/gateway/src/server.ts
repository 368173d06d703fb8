import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { Batcher, Database, Feed } from '#database';
import { SUBPROTOCOL, WIRE_LIMITS } from '#protocol/gateway';
import type { Logger, Metrics } from '#telemetry';
import { Connection, type Surroundings } from './connection.js';
import { Credit } from './credit.js';
import type { Log } from './session.js';
import { Switchboard } from './switchboard.js';
import { tablesOf } from './tables.js';

const MAX_CONNECTIONS = 15_000;
/** A fleet that reconnects at once is let in at this rate, and the rest are told when to come back. */
const HANDSHAKES_PER_SECOND = 500;
const RETRY_AFTER_SECONDS = 5;
/** The syncs of this long share one read of the log. */
const SYNCS_GATHER_MS = 50;

export interface GatewayOptions {
  databaseUrl: string;
  /** Port 0 takes any free port. No host means every address. */
  listen: { host?: string; port: number };
  /** Without it, TLS must end at something in front. */
  tls?: { cert: Buffer; key: Buffer };
  maxConnections?: number;
  patience?: { helloMs: number; pingMs: number };
  log: Logger;
  metrics: Metrics;
}

export interface RunningGateway {
  /** With the port that was bound. */
  url: string;
  server: http.Server;
  stop(): Promise<void>;
}

/** Resolves once it listens; `/readyz` tells when it can serve. It keeps nothing, and needs only the database. */
export async function startGateway(options: GatewayOptions): Promise<RunningGateway> {
  const { tls, log, metrics, maxConnections = MAX_CONNECTIONS, patience = WIRE_LIMITS } = options;
  const { helloMs, pingMs } = patience;
  const database = new Database(options.databaseUrl, 'tranche-gateway');
  const tables = tablesOf(database);
  const switchboard = new Switchboard(tables.members, log, () => database.requireSchema());
  const feed = new Feed(database, switchboard, 'gateway');
  const connections = new Set<Connection>();
  const around = {
    tables,
    switchboard,
    changeLog: changeLogOf(feed, switchboard),
    log,
    helloMs,
    pingMs,
    ...meters(metrics, connections),
  };

  const timeouts = { headersTimeout: helloMs, requestTimeout: helloMs };
  const settings = { ...timeouts, connectionsCheckingInterval: helloMs / 2 };
  const server = tls
    ? https.createServer({ ...settings, ...tls, handshakeTimeout: helloMs })
    : http.createServer(settings);
  server.on('request', ({ url }: http.IncomingMessage, response: http.ServerResponse) => {
    const isWell = url === '/livez' || (url === '/readyz' && !switchboard.problem);
    const status = isWell ? 200 : url === '/readyz' ? 503 : 426;
    response.writeHead(status, { connection: 'close' }).end(`${http.STATUS_CODES[status]}\n`);
  });
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    maxPayload: WIRE_LIMITS.messageBytes,
    handleProtocols: () => SUBPROTOCOL,
  });
  const handshakes = new Credit(HANDSHAKES_PER_SECOND, HANDSHAKES_PER_SECOND);
  server.on('upgrade', (request: http.IncomingMessage, raw: Duplex, head: Buffer) => {
    const offered = request.headers['sec-websocket-protocol']?.split(/\s*,\s*/);
    if (!offered?.includes(SUBPROTOCOL)) return turnAway(raw, 426, `Sec-WebSocket-Protocol: ${SUBPROTOCOL}`);
    if (switchboard.problem || connections.size >= maxConnections || !handshakes.spend(1))
      return turnAway(raw, 503, `Retry-After: ${RETRY_AFTER_SECONDS}`);
    sockets.handleUpgrade(request, raw, head, (socket) => {
      const connection = new Connection(socket, raw, around);
      connections.add(connection);
      socket.once('close', () => connections.delete(connection));
    });
  });

  await once(server.listen(options.listen), 'listening').catch((error: Error) => {
    throw new Error(`the gateway cannot listen: ${error.message}`);
  });
  server.on('error', (err) => log.warn({ err }, 'cannot take a connection'));
  feed.start();
  const { address, port } = server.address() as AddressInfo;
  const url = `${tls ? 'wss' : 'ws'}://${address.includes(':') ? `[${address}]` : address}:${port}`;
  log.info({ url }, 'the gateway is listening');

  const stop = async (): Promise<void> => {
    feed.stop();
    const closed = new Promise((resolve) => server.close(resolve).closeAllConnections());
    for (const connection of connections) connection.end('tryAgain', 'the gateway is stopping');
    await closed;
    await database.close();
  };
  return { url, server, stop };
}

function changeLogOf(feed: Feed, switchboard: Switchboard): Log {
  const rounds = new Batcher<undefined, undefined>(() => feed.catchUp().then(() => []), {
    gatherMs: SYNCS_GATHER_MS,
  });
  return {
    awaitWitness: (position) => switchboard.awaitWitness(position),
    catchUp: () => rounds.add(undefined).then(() => switchboard.caughtUpAtMs),
  };
}

function turnAway(raw: Duplex, status: number, header: string): void {
  const lines = [
    `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}`,
    header,
    'Connection: close',
    'Content-Length: 0',
  ];
  raw.on('error', () => undefined).end(`${lines.join('\r\n')}\r\n\r\n`, () => raw.destroy());
}

function meters(metrics: Metrics, connections: Set<Connection>): Pick<Surroundings, 'onRequest' | 'onEnd'> {
  metrics.gauge({
    name: 'tranche_gateway_connections',
    help: "Agents' open sockets.",
    collect: (gauge) => gauge.set(connections.size),
  });
  const requests = metrics.counter({
    name: 'tranche_gateway_requests_total',
    help: 'Requests from agents.',
    labelNames: ['type'],
  });
  const ends = metrics.counter({
    name: 'tranche_gateway_closes_total',
    help: 'Connections that the gateway ended: malformed, refused, slow, tooFrequent or tryAgain.',
    labelNames: ['reason'],
  });
  return { onRequest: (type) => requests.inc({ type }), onEnd: (reason) => ends.inc({ reason }) };
}
