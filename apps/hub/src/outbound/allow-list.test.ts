import { describe, expect, it } from 'vitest';
import { classifyAddress } from './addresses.js';
import { AllowList, mayConnect } from './allow-list.js';

// Nothing here opens a socket or resolves a name.
describe('the allow list', () => {
  const list = new AllowList([
    'Hooks.Example',
    '*.corp.example:443',
    'vault.corp.example',
    '10.0.0.7:9090',
    '[FD00:0::7]',
  ]);

  it.each([
    ['https://hooks.example/a', 'name'],
    ['http://HOOKS.example.:8080', 'name'],
    ['https://a.b.corp.example', 'wildcard'],
    ['https://vault.corp.example', 'name'],
    ['http://10.0.0.7:9090', 'address'],
    ['http://0xa000007:9090', 'address'],
    ['http://[fd00::7]:1', 'address'],
    ['http://a.corp.example', undefined],
    ['https://corp.example', undefined],
    ['https://evilcorp.example', undefined],
    ['https://hooks.example.evil.example', undefined],
    ['https://a.hooks.example', undefined],
    ['https://hooks.example@evil.example', undefined],
    ['https://evil.example#hooks.example', undefined],
    ['http://10.0.0.7:9091', undefined],
  ])('grants %s as %s', (url, grant) => expect(list.grantFor(new URL(url))).toBe(grant));

  it('allows nothing by default', () => {
    expect(new AllowList().grantFor(new URL('http://localhost'))).toBeUndefined();
  });

  it.each([
    '*',
    '*.',
    '*.1',
    'a.*.example',
    'https://a.example',
    'a.example/path',
    '10.0.0.0/8',
    '::1',
    'a:0',
    'a:65536',
    'u@a',
  ])('refuses the entry %s', (entry) => expect(() => new AllowList([entry])).toThrow(`not "${entry}"`));
});

describe('addresses', () => {
  it.each([
    ...['10.1.2.3', '192.168.0.1', '100.64.0.1', '203.0.113.9', 'fd12::1', '::ffff:10.1.2.3'].map((a) => [
      a,
      'ordinary',
    ]),
    ...['127.0.0.1', '127.8.9.10', '::1', '::ffff:127.0.0.1'].map((a) => [a, 'loopback']),
    ...['169.254.169.254', '169.254.170.2', 'fe80::1%eth0', '::ffff:169.254.169.254', '::ffff:a9fe:a9fe'].map(
      (a) => [a, 'special'],
    ),
    ...['64:ff9b::a9fe:a9fe', '2002:a9fe:a9fe::', 'fd00:ec2::254', '100.100.100.200', '168.63.129.16'].map(
      (a) => [a, 'special'],
    ),
    ...['0.0.0.0', '::', '224.0.0.1', 'ff02::1', '255.255.255.255', 'nonsense'].map((a) => [a, 'special']),
  ])('%s is %s', (address, kind) => expect(classifyAddress(address)).toBe(kind));

  it('lets a name lead to loopback only if it is listed itself, and to a metadata service never', () => {
    const reach = (grant) =>
      ['10.1.2.3', '127.0.0.1', '169.254.169.254'].map((address) => mayConnect(grant, address));
    expect(reach('name')).toEqual([true, true, false]);
    expect(reach('wildcard')).toEqual([true, false, false]);
  });
});
