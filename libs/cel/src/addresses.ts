import type { CelInput, CelMap } from '@bufbuild/cel';
import ipaddr from 'ipaddr.js';
import { func, method, succeeds, unwrap, wrap, type LibraryFunction } from './function.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Network = [address: Address, prefixLength: number];

const MAX_IP_LENGTH = 45;

/** As strict as Kubernetes: no short or octal IPv4, no zone, no IPv4 mapped into IPv6. */
function parseIp(text: string): Address {
  if (text.length > MAX_IP_LENGTH) throw new Error('not an IP address');
  if (ipaddr.IPv4.isValidFourPartDecimal(text)) return ipaddr.IPv4.parse(text);
  const address = ipaddr.IPv6.parse(text);
  if (address.zoneId || address.isIPv4MappedAddress()) throw new Error('not an IP address');
  return address;
}

function parseCidr(text: string): Network {
  return [parseIp(text.replace(/\/\d+$/, '')), ipaddr.parseCIDR(text)[1]];
}

const ip = (address: Address): CelInput => wrap('ip', address.toString());
const cidr = ([address, length]: Network): CelInput => wrap('cidr', `${address.toString()}/${length}`);
const ipOf = (value: CelMap): Address => parseIp(unwrap('ip', value));
const cidrOf = (value: CelMap): Network => parseCidr(unwrap('cidr', value));

function contains([base, length]: Network, [address, innerLength]: Network): boolean {
  return base.kind() === address.kind() && innerLength >= length && address.match(base, length);
}

function within(address: Address, ...networks: string[]): boolean {
  return networks.some((network) => contains(parseCidr(network), [address, Infinity]));
}

function masked(value: CelMap): CelInput {
  const [address, length] = cidrOf(value);
  const family = address.kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6;
  return cidr([family.networkAddressFromCIDR(unwrap('cidr', value)), length]);
}

const NOT_GLOBAL = ['unspecified', 'broadcast', 'loopback', 'multicast', 'linkLocal'];

/** RFC 3986's own expression. The WHATWG parser would drop default ports and rewrite paths. */
const URL_PARTS = /^(?:([A-Za-z][-+.\w]*):|(?=\/))(?:\/\/(?:[^/?#@]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/;

function parseUrl(text: string): { scheme: string; host: string; path: string; query: string } {
  const match = URL_PARTS.exec(text);
  const [, scheme = '', host = '', path = '', query = ''] = match ?? [];
  if (!match || (host !== '' && !URL.canParse(`x://${host}`))) throw new Error('not an absolute URL');
  return { scheme: scheme.toLowerCase(), host, path, query };
}

function urlMethod(name: string, read: (url: ReturnType<typeof parseUrl>) => CelInput): LibraryFunction {
  return method(name, ['map'], (value) => read(parseUrl(unwrap('url', value))));
}

/** Kubernetes' IP, CIDR and URL libraries. */
export const ADDRESSES: LibraryFunction[] = [
  func('ip', ['string'], (text) => ip(parseIp(text))),
  func('isIP', ['string'], (text) => succeeds(() => parseIp(text))),
  func('ip.isCanonical', ['string'], (text) => parseIp(text).toString() === text),
  func('string', ['map'], (value) => unwrap(value.has('@ip') ? 'ip' : 'cidr', value)),
  method('family', ['map'], (value) => (ipOf(value).kind() === 'ipv4' ? 4n : 6n)),
  method('isUnspecified', ['map'], (value) => within(ipOf(value), '0.0.0.0/32', '::/128')),
  method('isLoopback', ['map'], (value) => ipOf(value).range() === 'loopback'),
  method('isLinkLocalUnicast', ['map'], (value) => ipOf(value).range() === 'linkLocal'),
  method('isLinkLocalMulticast', ['map'], (value) => within(ipOf(value), '224.0.0.0/24', 'ff02::/16')),
  method('isGlobalUnicast', ['map'], (value) => !NOT_GLOBAL.includes(ipOf(value).range())),
  func('cidr', ['string'], (text) => cidr(parseCidr(text))),
  func('isCIDR', ['string'], (text) => succeeds(() => parseCidr(text))),
  method('containsIP', ['map', 'map'], (outer, inner) => contains(cidrOf(outer), [ipOf(inner), Infinity])),
  method('containsIP', ['map', 'string'], (outer, inner) =>
    contains(cidrOf(outer), [parseIp(inner), Infinity]),
  ),
  method('containsCIDR', ['map', 'map'], (outer, inner) => contains(cidrOf(outer), cidrOf(inner))),
  method('containsCIDR', ['map', 'string'], (outer, inner) => contains(cidrOf(outer), parseCidr(inner))),
  method('ip', ['map'], (value) => ip(cidrOf(value)[0])),
  method('prefixLength', ['map'], (value) => BigInt(cidrOf(value)[1])),
  method('masked', ['map'], masked),
  func('url', ['string'], (text) => parseUrl(text) && wrap('url', text)),
  func('isURL', ['string'], (text) => succeeds(() => parseUrl(text))),
  urlMethod('getScheme', ({ scheme }) => scheme),
  urlMethod('getHost', ({ host }) => host),
  urlMethod('getHostname', ({ host }) => host.replace(/:\d*$|[[\]]/g, '')),
  urlMethod('getPort', ({ host }) => /:(\d+)$/.exec(host)?.[1] ?? ''),
  urlMethod('getEscapedPath', ({ path }) => path.replace(/[^%]+/g, encodeURI)),
  urlMethod('getQuery', ({ query }) => {
    const values = new Map<string, string[]>();
    for (const [key, value] of new URLSearchParams(query)) {
      if (!values.get(key)?.push(value)) values.set(key, [value]);
    }
    return values;
  }),
];
