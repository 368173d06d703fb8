import ipaddr from 'ipaddr.js';

/** `special` is what no receiver has: link-local, a cloud's metadata service, multicast and the like. */
export type AddressKind = 'ordinary' | 'loopback' | 'special';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const SPECIAL_RANGES = new Set(['unspecified', 'broadcast', 'multicast', 'linkLocal']);

/** The metadata services that are not link-local: Alibaba's, Azure's, Oracle's, AWS's and Google's. */
const METADATA = [
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.192/32',
  'fd00:c1::a9fe:a9fe/128',
  'fd00:ec2::/32',
  'fd20:ce::254/128',
].map((range) => ipaddr.parseCIDR(range));

/** IPv6 ranges that lead to an IPv4 address, and the byte at which they hold it. */
const IPV4_OFFSETS: Partial<Record<string, number>> = { ipv4Mapped: 12, rfc6052: 12, rfc6145: 12, '6to4': 2 };

export function classifyAddress(text: string): AddressKind {
  if (!ipaddr.isValid(text)) return 'special';
  const address = unwrapped(ipaddr.parse(text));
  const range = address.range();
  if (range === 'loopback') return 'loopback';
  const isMetadata = METADATA.some(
    ([base, bits]) => base.kind() === address.kind() && address.match(base, bits),
  );
  return isMetadata || SPECIAL_RANGES.has(range) ? 'special' : 'ordinary';
}

function unwrapped(address: Address): Address {
  const offset = address.kind() === 'ipv6' ? IPV4_OFFSETS[address.range()] : undefined;
  return offset ? ipaddr.fromByteArray(address.toByteArray().slice(offset, offset + 4)) : address;
}
