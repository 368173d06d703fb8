import { createRequire } from 'node:module';
import { BlockList, isIP } from 'node:net';
import type * as undici from 'undici';

const require = createRequire(import.meta.url);

const SCHEMES = ['http:', 'https:', 'socks5:'];
const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1'];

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

  const text = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (URL.canParse(text) && SCHEMES.includes(new URL(text).protocol)) return text;
  // The value may hold a password.
  throw new Error('HTTPS_PROXY must be a URL like http://user:password@host:3128, or https:// or socks5://');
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
export function proxyAgent(options: undici.ProxyAgent.Options): undici.Dispatcher {
  return new (require('undici') as typeof undici).ProxyAgent(options);
}

/** Where a proxy is, without its password. */
export function proxyAddress(proxy: string): string {
  return URL.canParse(proxy) ? new URL(proxy).host : 'that proxy-url names';
}

/** In plain words, if the error is a proxy's refusal to open a tunnel. */
export function proxyRefusal({ message }: Error): string | undefined {
  const status = /^Proxy response \((\d+)\)/.exec(message)?.[1];
  const advice = status === '407' ? '; put its user and password in its URL' : '';
  return status && `the proxy answered ${status}${advice}`;
}
