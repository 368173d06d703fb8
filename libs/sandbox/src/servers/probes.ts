import { once } from 'node:events';
import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { connect } from 'node:net';
import { LOOPBACK } from '../ports.js';

const TIMEOUT_MS = 10_000;

export function answersOk(url: string, options: RequestOptions = {}): Promise<boolean> {
  const { get } = url.startsWith('https:') ? https : http;
  return new Promise((resolve) => {
    get(url, { ...options, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, (response) => {
      resolve(response.resume().statusCode === 200);
    }).on('error', () => resolve(false));
  });
}

export async function answersPing(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    socket.write('PING\r\n');
    const [reply] = (await once(socket, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) })) as [Buffer];
    return /^(\+PONG|-NOAUTH)/.test(reply.toString());
  } finally {
    socket.destroy();
  }
}
