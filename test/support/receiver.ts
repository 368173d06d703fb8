import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'vitest';
import { KINDS } from '#api';
import { object } from './builders.js';

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  json: ReturnType<typeof JSON.parse>;
  /** Absent until it has been answered. */
  status?: number;
}

type Answer = number | { status: number; body: string };

/** A local server for webhooks and checks to call. Set `answer` to make it fail, or keep a caller waiting. */
export class Receiver {
  url = '';
  answer: (request: Received) => Answer | Promise<Answer> = () => 200;
  readonly requests: Received[] = [];

  /** The bodies of the requests that it answered with 200. */
  get accepted() {
    return this.requests.filter(({ status }) => status === 200).map(({ json }) => json);
  }
}

export const NEVER = new Promise<never>(() => undefined);

export async function startReceiver({ onTestFinished }: TestContext): Promise<Receiver> {
  const receiver = new Receiver();
  const server = createServer(async (request, response) => {
    const { method = '', url: path = '', headers } = request;
    const body = await text(request).catch(() => '');
    const received: Received = { method, path, headers, body, json: body ? JSON.parse(body) : undefined };
    receiver.requests.push(received);
    const answer = await receiver.answer(received);
    const reply = typeof answer === 'number' ? { status: answer, body: '' } : answer;
    received.status = reply.status;
    response.writeHead(reply.status, { 'content-type': 'text/plain; version=0.0.4' }).end(reply.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return receiver;
}

export function secret(name: string, stringData: Record<string, string>) {
  return object(KINDS.Secret, name, { stringData });
}
