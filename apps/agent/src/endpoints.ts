import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { Metrics } from '#telemetry';

export interface Address {
  host?: string;
  port: number;
}

interface Reply {
  status: number;
  body: string;
  contentType?: string;
}

/** Serves `/healthz`, `/readyz` and `/metrics`. */
export async function serve(address: Address, metrics: Metrics, isReady: () => boolean): Promise<Server> {
  async function answer({ method, url = '' }: IncomingMessage): Promise<Reply> {
    if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'use GET\n' };
    switch (url.split('?')[0]) {
      case '/healthz':
        return { status: 200, body: 'ok\n' };
      case '/readyz':
        return isReady() ? { status: 200, body: 'ok\n' } : { status: 503, body: 'waiting for the cluster\n' };
      case '/metrics':
        return { status: 200, body: await metrics.render(), contentType: metrics.contentType };
      default:
        return { status: 404, body: 'try /healthz, /readyz or /metrics\n' };
    }
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ({ status, body, contentType = 'text/plain' }) =>
        response.writeHead(status, { 'content-type': contentType }).end(body),
      (error: Error) => response.writeHead(500, { 'content-type': 'text/plain' }).end(`${error.message}\n`),
    );
  });
  await once(server.listen(address), 'listening').catch((error: Error) => {
    throw new Error(`cannot listen on ${address.host ?? ''}:${address.port}: ${error.message}`);
  });
  return server;
}
