import { expect, it } from 'vitest';
import { proxyFor } from './proxy.js';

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

it.each(['ftp://me:hush@proxy', 'http://me:hush@proxy:port'])('refuses %s without quoting it', (value) => {
  expect(() => proxyFor(url, { HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY must be a URL(?!.*hush)/);
});
