import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { render, renderRaw } from '../../test/cluster.js';

const NOW_MS = Date.parse('2026-03-01T10:00:00Z');

test.each([
  ['rsa', 'genCA "Root, Inc" 365', 'genSignedCert', ''],
  ['ec', 'genCAWithKey "Root, Inc" 365 (genPrivateKey "ecdsa")', 'genSignedCertWithKey', '$ca.Key'],
  ['ed25519', 'genCAWithKey "Root, Inc" 365 (genPrivateKey "ed25519")', 'genSignedCertWithKey', '$ca.Key'],
])('a CA with an %s key signs a certificate', async (type, makeCA, sign, key) => {
  const { value, sensitive, volatile } = await renderRaw(
    `{{ $ca := ${makeCA} }}{{ $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}
    {{- list $ca (${sign} "web" (list "10.0.0.1" "fd00::1") (list "web.example") 30 $ca ${key}) | toJson }}`,
    { now: () => NOW_MS },
  );
  const [ca, leaf] = value.map(({ Cert }) => new X509Certificate(Cert));
  expect([ca.ca, leaf.ca, ca.publicKey.asymmetricKeyType]).toEqual([true, false, type]);
  expect([leaf.checkIssued(ca), leaf.verify(ca.publicKey), ca.verify(ca.publicKey)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(leaf.checkPrivateKey(createPrivateKey(value[1].Key))).toBe(true);
  expect(leaf).toMatchObject({
    subject: 'CN=web',
    subjectAltName: 'DNS:web.example, IP Address:10.0.0.1, IP Address:FD00:0:0:0:0:0:0:1',
    validTo: 'Mar 31 10:00:00 2026 GMT',
  });
  expect({ sensitive, volatile }).toEqual({ sensitive: true, volatile: true });
});

test('a certificate can sign itself', async () => {
  const { value } = await renderRaw('{{ genSelfSignedCert "web" nil nil 1 | toJson }}');
  const certificate = new X509Certificate(value.Cert);
  expect([certificate.issuer, certificate.verify(certificate.publicKey)]).toEqual(['CN=web', true]);
  expect(value.Key).toMatch(/^-----BEGIN RSA PRIVATE KEY-----\n/);
});

test.each([
  ['genPrivateKey "dsa"', 'use rsa, ecdsa or ed25519'],
  ['genSelfSignedCert "a" (list "10.0.0") nil 1', 'want a list of IP addresses'],
  ['genSignedCert "a" nil nil 1 (dict)', 'the certificate is not valid PEM'],
  ['genCAWithKey "a" 1 "key"', 'the private key is not valid PEM'],
  ['genCA "a" 99999999', 'out of range'],
])('%s fails', async (call, message) => {
  await expect(renderRaw(`{{ ${call} }}`)).rejects.toThrow(message);
});

test('the hub makes no keys', async () => {
  await expect(render({ a: '{{hub genCA "a" 1 hub}}' }, 'hub')).rejects.toThrow(
    'works only in managed templates',
  );
});
