import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { stringifyJson } from '#api';
import { DatabaseError } from '#database';
import { CLOSE, WIRE_LIMITS, type GatewayMessage, type Hello, type Request } from '#protocol/gateway';
import type { Logger } from '#telemetry';
import { admit } from './admission.js';
import { Credit } from './credit.js';
import { Malformed, parseHello, parseRequest } from './schemas.js';
import { Session, type Log } from './session.js';
import type { Listener, Switchboard } from './switchboard.js';
import type { Tables } from './tables.js';

/** The time that an agent gets to take a close. */
const CLOSING_MS = 2000;
/** Of requests that wait their turn. */
const OPEN_BYTES = 4 * WIRE_LIMITS.messageBytes;
/** More than any one reply. */
const UNREAD_BYTES = 16 * 1024 * 1024;
const REFUSAL = 'the hub does not know this key; run "tranche join --gateway" for a new token';

export type Ending = keyof typeof CLOSE;

export interface Surroundings {
  tables: Tables;
  switchboard: Switchboard;
  changeLog: Log;
  log: Logger;
  helloMs: number;
  pingMs: number;
  onRequest: (type: string) => void;
  onEnd: (why: Ending) => void;
}

/** One socket: its handshake, its limits, and its requests in order. Whatever goes wrong ends only this one. */
export class Connection implements Listener {
  key = '';
  #cluster?: string;
  #session?: Session;
  #isEnded = false;
  #isAnswering = true;
  #open = { requests: 0, bytes: 0 };
  /** One request at a time, so that a sign of life is logged after the reports that were sent before it. */
  #turn: Promise<void> = Promise.resolve();
  #deadline: NodeJS.Timeout;
  readonly #nonce = randomBytes(32).toString('base64url');
  readonly #credit = new Credit(WIRE_LIMITS.credit, WIRE_LIMITS.creditPerSecond);

  constructor(
    private readonly socket: WebSocket,
    raw: Duplex,
    private readonly around: Surroundings,
  ) {
    this.#deadline = setTimeout(() => this.end('slow', 'no hello came in time'), around.helloMs);
    // Bytes are counted as they come, so that neither a stranger nor a stream of empty frames costs much.
    let strangerBytes = 0;
    raw.on('data', ({ length }: Buffer) => {
      if (this.#session) return void this.#spend(length / WIRE_LIMITS.bytesPerCredit);
      if ((strangerBytes += length) <= WIRE_LIMITS.helloBytes) return;
      this.end('malformed', 'the hello is too large');
      socket.pause();
    });
    socket.on('message', (data: Buffer, isBinary) => this.#take(data, isBinary));
    socket.on('ping', () => this.#spend(1));
    socket.on('pong', () => (this.#isAnswering = this.#spend(1)));
    // The library has then closed the socket itself, with the code that WebSocket has for the fault.
    socket.on('error', ({ message }) => this.end('malformed', message));
    // Each has its own timer, since pinging all at once would hold up every reply.
    const pings = setInterval(() => this.#ping(), around.pingMs);
    socket.once('close', () => {
      clearInterval(pings);
      this.#letGo();
      clearTimeout(this.#deadline);
    });
    this.#send({ type: 'challenge', nonce: this.#nonce });
  }

  get isAdmitted(): boolean {
    return this.#session !== undefined;
  }

  noteChange(): void {
    this.#session?.noteChange();
  }

  hint(policies?: string[]): void {
    if (this.#session) this.#send({ type: 'changed', policies });
  }

  revoke(): void {
    this.end('refused', REFUSAL);
  }

  displace(): void {
    this.end('tooFrequent', 'the cluster has too many connections');
  }

  /** A pong waits behind a message that is sent slowly, and a ping behind replies that are not read. */
  #ping(): void {
    if (!this.#isAnswering || this.socket.bufferedAmount > UNREAD_BYTES)
      return this.end('slow', 'no pong came in time');
    this.#isAnswering = false;
    this.socket.ping();
  }

  end(why: Ending, reason: string): void {
    if (this.#isEnded) return;
    // Strangers must not fill the log.
    const level = this.#session && why !== 'tryAgain' ? 'warn' : 'debug';
    this.around.log[level]({ cluster: this.#cluster, reason }, 'ending a connection');
    this.around.onEnd(why);
    this.#letGo();
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.socket.terminate(), CLOSING_MS);
    this.socket.close(CLOSE[why], reason.replace(/[^ -~]/g, '?').slice(0, 120));
  }

  #letGo(): void {
    this.#isEnded = true;
    if (this.#cluster) this.around.switchboard.remove(this.#cluster, this);
  }

  #spend(cost: number): boolean {
    const isCovered = this.#credit.spend(cost);
    if (!isCovered) this.end('tooFrequent', 'too many messages');
    return isCovered;
  }

  #take(data: Buffer, isBinary: boolean): void {
    if (this.#isEnded) return;
    try {
      if (isBinary) throw new Malformed('messages must be text');
      if (this.#session) return this.#enqueue(this.#session, parseRequest(data.toString()), data.length);
      if (this.#cluster) throw new Malformed('wait for the welcome');
      this.#greet(parseHello(data.toString())).catch((error: unknown) => this.#fail(error));
    } catch (error) {
      this.#fail(error);
    }
  }

  async #greet(hello: Hello): Promise<void> {
    const { tables, switchboard, changeLog } = this.around;
    const { cluster } = hello;
    [this.#cluster, this.key] = [cluster, hello.key];
    // Before the key is looked up, so that no revocation can fall between the two.
    switchboard.add(cluster, this);
    const admission = await admit(hello, this.#nonce, tables.members);
    if (admission === 'Refused') return this.revoke();
    if (admission === 'Proposed') return this.end('tryAgain', 'waiting for the hub to record this key');
    if (this.#isEnded) return;
    clearTimeout(this.#deadline);
    this.#session = new Session(cluster, tables, changeLog);
    switchboard.makeRoom(cluster);
    this.#send({ type: 'welcome' });
  }

  #enqueue(session: Session, request: Request, bytes: number): void {
    const open = this.#open;
    if (++open.requests > WIRE_LIMITS.openRequests || (open.bytes += bytes) > OPEN_BYTES)
      return this.end('tooFrequent', 'too many requests await their replies');
    if (!this.#spend(request.type === 'status' ? WIRE_LIMITS.statusCredit : 1)) return;
    this.around.onRequest(request.type);
    this.#turn = this.#turn
      .then(async () => {
        if (this.#isEnded) return;
        const reply = await this.#answer(session, request);
        open.requests--;
        open.bytes -= bytes;
        // An agent that does not read holds up its own requests, and so no replies pile up here.
        await new Promise((sent) => this.#send(reply, sent));
      })
      .catch((error: unknown) => this.#fail(error));
  }

  async #answer(session: Session, request: Request): Promise<GatewayMessage> {
    const { id } = request;
    try {
      return { type: 'reply', id, result: await session.answer(request) };
    } catch (error) {
      if (!(error instanceof DatabaseError)) throw error;
      return { type: 'error', id, message: shownOf(error) };
    }
  }

  #fail(err: unknown): void {
    if (err instanceof Malformed) return this.end('malformed', err.message);
    if (err instanceof DatabaseError) return this.end('tryAgain', shownOf(err));
    this.around.log.error({ cluster: this.#cluster, err }, 'cannot serve a connection');
    this.end('tryAgain', 'the gateway has failed');
  }

  #send(message: GatewayMessage, onSent?: (error?: Error) => void): void {
    this.socket.send(stringifyJson(message), onSent);
  }
}

/** The driver's words may name the database's host and user. */
function shownOf({ code, message }: DatabaseError): string {
  return code === undefined ? message : 'the gateway cannot use its database';
}
