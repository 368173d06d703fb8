import { X509Certificate } from 'node:crypto';
import type { KubeObject } from '#api';
import { field } from '../comparison/fields.js';

export interface Certificate {
  namespace: string;
  secretName: string;
  ca: boolean;
  expiresAtMs: number;
  lifetimeMs: number;
  dnsNames: string[];
}

/** The first certificate in a Secret, or undefined if it holds none that can be read. */
export function readCertificate(secret: KubeObject): Certificate | undefined {
  const { name, namespace = '', labels } = secret.metadata;
  const encoded = field(field(secret, 'data'), labels?.certificate_key_name ?? 'tls.crt');
  const certificate = typeof encoded === 'string' ? parse(Buffer.from(encoded, 'base64')) : undefined;
  if (!certificate) return undefined;
  const expiresAtMs = Date.parse(certificate.validTo);
  return {
    namespace,
    secretName: name,
    ca: certificate.ca,
    expiresAtMs,
    lifetimeMs: expiresAtMs - Date.parse(certificate.validFrom),
    dnsNames: dnsNames(certificate.subjectAltName ?? ''),
  };
}

function parse(bytes: Buffer): X509Certificate | undefined {
  try {
    return new X509Certificate(bytes);
  } catch {
    return undefined;
  }
}

/** Node writes a name that has special characters as a JSON string, with its commas escaped. */
function dnsNames(subjectAltName: string): string[] {
  return subjectAltName
    .split(', ')
    .filter((entry) => entry.startsWith('DNS:'))
    .map((entry) => entry.slice('DNS:'.length))
    .map((name) => (name.startsWith('"') ? (JSON.parse(name) as string) : name));
}
