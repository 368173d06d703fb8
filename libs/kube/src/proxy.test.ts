import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { proxyAgent, proxyFor } from './proxy.js';

const HTTPS_PROXY = 'http://proxy.invalid:3128';

it.each([
  ['https://hub.example.com', '', true],
  ['wss://hub.example.com', '', true],
  ['http://hub.example.com', '', false],
  ['https://localhost:6443', '', false],
  ['https://127.0.0.2:6443', '', false],
  ['https://[::1]:6443', '', false],
  ['https://hub.example.com', '*', false],
  ['https://hub.example.com', 'other.org, Example.COM', false],
  ['https://example.com', 'example.com', false],
  ['https://badexample.com', 'example.com', true],
  ['https://example.com', '.example.com', true],
  ['https://hub.example.com.', '.example.com', false],
  ['https://hub.example.com', '*.example.com', false],
  ['https://hub.example.com', 'example.com:443', false],
  ['https://hub.example.com:6443', 'example.com:443', true],
  ['https://10.96.0.1', '10.96.0.0/12', false],
  ['https://10.128.0.1', '10.96.0.0/12', true],
  ['https://10.96.0.1:6443', '10.96.0.1:6443', false],
  ['https://10.96.0.1', '0.1', true],
  ['https://[fd00::7]', 'fd00::/8', false],
  ['https://[fd00::7]', 'fd00:0::7', false],
  ['https://[fd00::7]:6443', '[fd00::7]:443', true],
  ['https://10.96.0.1', '10.96.0.0/33,10.96.0.0/x,,:,/', true],
])('%s with NO_PROXY=%s goes through the proxy: %s', (url, NO_PROXY, isProxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY, NO_PROXY })).toBe(isProxied ? HTTPS_PROXY : undefined);
});

const url = new URL('https://hub.example.com');

it('reads lower-case names, and a proxy with no scheme', () => {
  expect(proxyFor(url, { https_proxy: 'proxy.invalid:3128' })).toBe(HTTPS_PROXY);
  expect(proxyFor(url, { HTTPS_PROXY, no_proxy: 'example.com' })).toBeUndefined();
  expect(proxyFor(url, { HTTP_PROXY: HTTPS_PROXY })).toBeUndefined();
});

it.each([
  'ftp://me:hush@proxy',
  'http://me:hush@proxy:port',
  'http://me:hush%@proxy',
  'http://me:#hush@proxy',
  'me:12/hush@proxy',
  'http://me:12?hush@proxy',
])('refuses %s without quoting it', (value) => {
  expect(() => proxyFor(url, { HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY must be a URL(?!.*hush)/);
});

/** Asks for a tunnel from a proxy that says `reply`, or nothing. */
async function askProxy(login: string, reply?: string, timeoutMs?: number) {
  let sent: string | undefined;
  const server = createServer().on('connect', ({ headers }, socket) => {
    sent = headers['proxy-authorization'];
    onTestFinished(() => void socket.destroy());
    if (reply) socket.end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const agent = proxyAgent(
    { uri: `http://${login}127.0.0.1:${(server.address() as AddressInfo).port}` },
    timeoutMs,
  );
  const error = await agent
    .request({ origin: 'https://hub.invalid', path: '/', method: 'GET' })
    .catch((cause) => cause);
  server.close();
  await agent.destroy();
  return { sent, error };
}

it.each([
  ['', undefined],
  ['me:a%23b@', `Basic ${btoa('me:a#b')}`],
  ['token@', `Basic ${btoa('token:')}`],
])('sends the login %j as kubectl does', async (login, header) => {
  expect((await askProxy(login, 'HTTP/1.1 403 No\r\n\r\n')).sent).toBe(header);
});

it('gives up a tunnel that the proxy never opens', async () => {
  expect((await askProxy('', undefined, 1)).error.code).toBe('UND_ERR_HEADERS_TIMEOUT');
});
