import { createRequire } from 'node:module';
import { BlockList, isIP } from 'node:net';
import type * as undici from 'undici';

const require = createRequire(import.meta.url);

const SCHEMES = ['http:', 'https:', 'socks5:'];
const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1'];
/** Until a proxy answers, the connection counts as taken, even once its request has given up. */
const TUNNEL_TIMEOUT_MS = 30_000;

/**
 * The proxy that `HTTPS_PROXY` and `NO_PROXY` choose for a URL, by kubectl's rules. undici's own reading knows
 * no address ranges, which Kubernetes users list. Throws if the proxy that it would use is no URL.
 */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const proxy = (env.HTTPS_PROXY || env.https_proxy)?.trim();
  if (!proxy || !['https:', 'wss:'].includes(url.protocol)) return undefined;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  const entries = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(/[\s,]+/);
  if ([...NEVER_PROXIED, ...entries].some((entry) => covers(entry, host, url.port || '443')))
    return undefined;

  return checkedProxy(proxy.includes('://') ? proxy : `http://${proxy}`, 'HTTPS_PROXY');
}

/** Throws if it is no proxy's URL. The error names the setting and not its value, which may hold a password. */
export function checkedProxy(proxy: string, setting: string): string {
  if (isProxyUrl(proxy)) return proxy;
  throw new Error(
    `${setting} must be a URL like http://user:password@host:3128, or https:// or socks5://. ` +
      'In a password, write % as %25, / as %2F, ? as %3F and # as %23',
  );
}

function isProxyUrl(text: string): boolean {
  try {
    const url = new URL(text);
    loginIn(url);
    // A bare `/`, `?` or `#` in a password ends the host early, so the user's name would be called.
    return SCHEMES.includes(url.protocol) && !`${url.pathname}${url.search}${url.hash}`.includes('@');
  } catch {
    return false;
  }
}

function loginIn({ username, password }: URL): string | undefined {
  return username || password ? decodeURIComponent(`${username}:${password}`) : undefined;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, wantedPort = port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  const name = bracketed ?? plain ?? entry;
  if (!name || wantedPort !== port) return false;
  if (isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.').replace(/\.$/, '');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** @param range An address, with or without a prefix length. */
function isInRange(address: string, range: string): boolean {
  const family = isIP(address);
  const [type, width] = family === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [, base = '', bits = width] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(base) !== family || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits), type);
  return list.check(address, type);
}

/** Tunnels through a proxy. Only a process that has one pays for loading all of undici. */
export function proxyAgent(
  options: undici.ProxyAgent.Options,
  tunnelTimeoutMs = TUNNEL_TIMEOUT_MS,
): undici.Dispatcher {
  const { Pool, ProxyAgent } = require('undici') as typeof undici;
  const login = loginIn(new URL(options.uri));
  return new ProxyAgent({
    ...options,
    // undici leaves out a login that has no password, such as a token.
    token: login && `Basic ${Buffer.from(login).toString('base64')}`,
    clientFactory: (origin, settings) => new Pool(origin, { ...settings, headersTimeout: tunnelTimeoutMs }),
  });
}

/** Where a proxy is, without its password. */
export function proxyAddress(proxy: string): string {
  return new URL(proxy).host;
}

/** In plain words, if the error is a proxy's refusal to open a tunnel. */
export function proxyRefusal({ message }: Error): string | undefined {
  const status = /^Proxy response \((\d+)\)/.exec(message)?.[1];
  const advice = status === '407' ? '; check the user and password in its URL' : '';
  return status && `the proxy answered ${status}${advice}`;
}
