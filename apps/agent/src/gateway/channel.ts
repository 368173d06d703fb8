import type { Agent } from 'node:http';
import { WebSocket } from 'ws';
import { parseJson, printable, stringifyJson } from '#api';
import { SUBPROTOCOL, WIRE_LIMITS, type Calls, type GatewayMessage, type Hello } from '#protocol/gateway';
import { Allowances } from '#scheduling';

/** Longer than a gateway waits for its database, so that silence means a dead socket or a frozen gateway. */
const SILENCE_MS = 15_000;
/** An assignment with the next revision beside it, and a report. */
const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;
/** A request counts as one for each so many bytes, which keeps those that wait under the gateway's limit. */
const BYTES_PER_REQUEST = 128 * 1024;
const OPEN_REQUESTS = WIRE_LIMITS.openRequests / 2;

export interface Route {
  url: string;
  /** PEM. By default the system's. */
  ca?: string;
  /** Leads through a proxy. */
  agent?: Agent;
}

export class ChannelError extends Error {
  /** @param retryAfterMs The gateway asks to be left alone for this long. */
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(printable(message));
  }
}

/** One connection to a gateway. It is never opened again. */
export class Channel {
  /** Rejects if the gateway does not let the agent in. */
  readonly welcomed: Promise<void>;
  /** Resolves to why it ended. */
  readonly ended: Promise<ChannelError>;
  readonly #socket: WebSocket;
  readonly #waiting = new Map<number, { resolve: (result: never) => void; reject: (error: Error) => void }>();
  readonly #room = new Allowances(OPEN_REQUESTS);
  #lastId = 0;
  #isWelcomed = false;
  #end?: ChannelError;
  #welcome = (): void => undefined;
  #markEnded: (error: ChannelError) => void = () => undefined;
  #watchdog?: NodeJS.Timeout;

  constructor(
    { url, ca, agent }: Route,
    private readonly hello: (nonce: string) => Hello,
    private readonly onChanged: (policies?: string[]) => void,
  ) {
    this.ended = new Promise((resolve) => (this.#markEnded = resolve));
    this.welcomed = new Promise((resolve, reject) => {
      this.#welcome = resolve;
      void this.ended.then(reject);
    });
    const options = { ca, agent, perMessageDeflate: false, maxPayload: MAX_MESSAGE_BYTES };
    this.#socket = new WebSocket(url, SUBPROTOCOL, options)
      // Any byte counts, since a large message may take long on a thin line.
      .once('upgrade', ({ socket }) =>
        this.#socket.once('open', () => socket.on('data', () => this.#watch())),
      )
      .once('unexpected-response', (_, { statusCode, headers }) => {
        const retryAfterMs = Math.min(Number(headers['retry-after']) || 0, 300) * 1000;
        this.close(new ChannelError(`the gateway answered HTTP ${statusCode}`, retryAfterMs));
      })
      .on('message', (data: Buffer) => this.#take(data))
      .on('error', ({ message, code }: NodeJS.ErrnoException) =>
        this.close(new ChannelError(message || `${code}`)),
      )
      .once('close', (code, reason) =>
        this.close(new ChannelError(reason.toString() || `closed with ${code}`)),
      );
    this.#watch();
  }

  /** Replies come in the order of the requests. */
  async call<Type extends keyof Calls>(
    type: Type,
    request: Calls[Type]['request'],
  ): Promise<Calls[Type]['result']> {
    const id = ++this.#lastId;
    const text = stringifyJson({ type, id, ...request });
    const bytes = Buffer.byteLength(text);
    if (bytes > WIRE_LIMITS.messageBytes)
      throw new Error(`the ${type} is too large for the gateway: ${bytes} bytes`);
    const send = (): Promise<Calls[Type]['result']> =>
      new Promise((resolve, reject) => {
        if (this.#end) return reject(this.#end);
        this.#waiting.set(id, { resolve, reject });
        if (this.#waiting.size === 1) this.#watch();
        this.#socket.send(text);
      });
    return this.#room.within('', Math.ceil(bytes / BYTES_PER_REQUEST), send);
  }

  close(why: ChannelError): void {
    if (this.#end) return;
    this.#end = why;
    clearTimeout(this.#watchdog);
    this.#socket.terminate();
    for (const { reject } of this.#waiting.values()) reject(why);
    this.#waiting.clear();
    this.#markEnded(why);
  }

  #watch(): void {
    clearTimeout(this.#watchdog);
    if (this.#end) return;
    const isIdle = this.#isWelcomed && this.#waiting.size === 0;
    const silent = (): void => this.close(new ChannelError('the gateway has gone silent'));
    this.#watchdog = setTimeout(silent, SILENCE_MS + (isIdle ? WIRE_LIMITS.pingMs : 0));
  }

  #take(data: Buffer): void {
    if (this.#end) return;
    try {
      this.#act(parseJson(data.toString(), { modelled: true }) as GatewayMessage);
      this.#watch();
    } catch {
      this.close(new ChannelError('the gateway sent a message that cannot be read'));
    }
  }

  /** A type that it does not know is from a newer gateway, and is passed over. */
  #act(message: GatewayMessage): void {
    switch (message.type) {
      case 'challenge':
        return this.#socket.send(JSON.stringify(this.hello(message.nonce)));
      case 'welcome':
        this.#isWelcomed = true;
        return this.#welcome();
      case 'changed':
        return this.onChanged(message.policies);
      case 'reply':
      case 'error': {
        const waiting = this.#waiting.get(message.id);
        this.#waiting.delete(message.id);
        if (message.type === 'reply') waiting?.resolve(message.result as never);
        else waiting?.reject(new ChannelError(message.message));
      }
    }
  }
}
