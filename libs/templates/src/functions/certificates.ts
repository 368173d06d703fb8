import { createPrivateKey, generateKeyPair, X509Certificate, type KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import { Dict, type Value } from '../values/value.js';
import { fn, type Functions } from './define.js';
import type { CertificateRequest } from './x509.js';

const DAY_MS = 86_400_000;
/** X.509 writes a year in four digits. */
const MAX_DAYS = 2_000_000;
const generate = promisify(generateKeyPair);

const KEY_TYPES = {
  rsa: { steps: 250_000, make: () => generate('rsa', { modulusLength: 4096 }) },
  ecdsa: { steps: 1000, make: () => generate('ec', { namedCurve: 'P-256' }) },
  ed25519: { steps: 1000, make: () => generate('ed25519') },
};
const CERTIFICATE_KEY = { steps: 40_000, make: () => generate('rsa', { modulusLength: 2048 }) };
const SIGNING_STEPS = 10_000;
const READING_STEPS = 1000;

async function newKey(run: Run, { steps, make }: typeof CERTIFICATE_KEY): Promise<KeyObject> {
  run.spend(steps);
  run.volatile = true;
  return (await make()).privateKey;
}

function keyText(run: Run, key: KeyObject): string {
  const type = key.asymmetricKeyType === 'rsa' ? 'pkcs1' : key.asymmetricKeyType === 'ec' ? 'sec1' : 'pkcs8';
  const text = key.export({ type, format: 'pem' }).toString();
  run.secrets.add(text);
  return text;
}

function readPem<T>(run: Run, what: string, pem: Value, read: (pem: string) => T): T {
  run.spend(READING_STEPS);
  try {
    return read(typeof pem === 'string' ? pem : '');
  } catch {
    throw new Fault(`the ${what} is not valid PEM`);
  }
}

const readKey = (run: Run, pem: Value): KeyObject => readPem(run, 'private key', pem, createPrivateKey);
const readCertificate = (run: Run, pem: Value): X509Certificate =>
  readPem(run, 'certificate', pem, (text) => new X509Certificate(text));

const pair = (Cert: string, Key: string): Dict => new Dict(Object.entries({ Cert, Key }));

function names(values: Value, what: string, isValid: (name: string) => unknown): string[] {
  const list = values ?? [];
  if (Array.isArray(list) && list.every((name) => typeof name === 'string' && isValid(name)))
    return list as string[];
  throw new Fault(`want a list of ${what}`);
}

type Subject = [name: string, ips: Value, dnsNames: Value, days: number];

async function issue(
  run: Run,
  [name, ips, dnsNames, days]: Subject,
  how: { isCA?: boolean; ca?: Dict; key?: string },
): Promise<Dict> {
  if (Math.abs(days) > MAX_DAYS / (days < 0 ? 100 : 1)) throw new Fault('the number of days is out of range');
  const nowMs = run.nowMs();
  const request: Omit<CertificateRequest, 'key'> = {
    name,
    ips: names(ips, 'IP addresses', (ip) => isIP(ip) && !ip.includes('%')),
    dnsNames: names(dnsNames, 'DNS names', (dnsName) => /^[ -~]*$/.test(dnsName)),
    notBefore: new Date(nowMs),
    notAfter: new Date(nowMs + days * DAY_MS),
    isCA: how.isCA ?? false,
    issuer: how.ca && {
      certificate: readCertificate(run, how.ca.get('Cert')),
      key: readKey(run, how.ca.get('Key')),
    },
  };
  run.spend(SIGNING_STEPS + name.length + 100 * (request.ips.length + request.dnsNames.length));
  const key = how.key === undefined ? await newKey(run, CERTIFICATE_KEY) : readKey(run, how.key);
  const { signCertificate } = await import('./x509.js');
  return pair(await signCertificate({ ...request, key }), keyText(run, key));
}

const SUBJECT = ['run', 'string', 'any', 'any', 'int'] as const;

export const buildCustomCert = fn(['run', 'string', 'string'], (run, ...encoded) => {
  const [certificate = '', key = ''] = encoded.map((text) => Buffer.from(text, 'base64').toString());
  readCertificate(run, certificate);
  readKey(run, key);
  return pair(certificate, key);
});

/** These take the system's own randomness, so no two renderings agree. */
export const certificates: Functions = {
  genPrivateKey: fn(['run', 'string'], async (run, given) => {
    const type = given || 'rsa';
    if (!Object.hasOwn(KEY_TYPES, type))
      throw new Fault(`"${type}" is not a type of key; use rsa, ecdsa or ed25519`);
    return keyText(run, await newKey(run, KEY_TYPES[type as keyof typeof KEY_TYPES]));
  }),
  genCA: fn(['run', 'string', 'int'], (run, name, days) => issue(run, [name, [], [], days], { isCA: true })),
  genCAWithKey: fn(['run', 'string', 'int', 'string'], (run, name, days, key) =>
    issue(run, [name, [], [], days], { isCA: true, key }),
  ),
  genSelfSignedCert: fn(SUBJECT, (run, ...subject) => issue(run, subject, {})),
  genSelfSignedCertWithKey: fn([...SUBJECT, 'string'], (run, ...[name, ips, dnsNames, days, key]) =>
    issue(run, [name, ips, dnsNames, days], { key }),
  ),
  genSignedCert: fn([...SUBJECT, 'map'], (run, ...[name, ips, dnsNames, days, ca]) =>
    issue(run, [name, ips, dnsNames, days], { ca }),
  ),
  genSignedCertWithKey: fn([...SUBJECT, 'map', 'string'], (run, ...[name, ips, dnsNames, days, ca, key]) =>
    issue(run, [name, ips, dnsNames, days], { ca, key }),
  ),
};
