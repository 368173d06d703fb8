// Loaded on first use: the library is large, and few policies make certificates.
import 'reflect-metadata';
import { createPublicKey, webcrypto, type KeyObject, type X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { Fault } from '../errors.js';

export interface CertificateRequest {
  name: string;
  ips: string[];
  dnsNames: string[];
  notBefore: Date;
  notAfter: Date;
  isCA: boolean;
  key: KeyObject;
  /** Absent for a certificate that its own key signs. */
  issuer?: { certificate: X509Certificate; key: KeyObject };
}

/** By the type of the key, or its curve. */
const ALGORITHMS: Record<string, { name: string; namedCurve?: string; hash?: string }> = {
  rsa: { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' },
  prime256v1: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  secp384r1: { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-384' },
  secp521r1: { name: 'ECDSA', namedCurve: 'P-521', hash: 'SHA-512' },
  ed25519: { name: 'Ed25519' },
};

/** In PEM, with the usages that Sprig gives: for servers and clients alike. */
export async function signCertificate(request: CertificateRequest): Promise<string> {
  const { name, key, issuer, notBefore, notAfter } = request;
  if (issuer?.certificate.checkPrivateKey(issuer.key) === false) {
    throw new Fault("the CA's key does not belong to its certificate");
  }
  const signer = issuer?.key ?? key;
  const algorithm = ALGORITHMS[signer.asymmetricKeyDetails?.namedCurve ?? signer.asymmetricKeyType ?? ''];
  if (!algorithm) throw new Fault('the key that signs must be RSA, ECDSA or Ed25519');
  const pkcs8 = signer.export({ type: 'pkcs8', format: 'der' });
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'der' }));
  const parent = issuer && new x509.X509Certificate(issuer.certificate.raw);
  const parentKeyId = parent?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const subject = new x509.Name([{ CN: [{ utf8String: name }] }]);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: parent?.subjectName ?? subject,
    notBefore,
    notAfter,
    publicKey,
    signingKey: await webcrypto.subtle.importKey('pkcs8', pkcs8, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
    extensions: [
      ...purposes(request),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      ...(parentKeyId ? [new x509.AuthorityKeyIdentifierExtension(parentKeyId)] : []),
    ],
  });
  return `${certificate.toString('pem').trimEnd()}\n`;
}

function purposes({ isCA, dnsNames, ips }: CertificateRequest): x509.Extension[] {
  const { digitalSignature, keyEncipherment, keyCertSign } = x509.KeyUsageFlags;
  const names = [
    ...dnsNames.map((value) => ({ type: 'dns', value }) as const),
    ...ips.map((value) => ({ type: 'ip', value }) as const),
  ];
  return [
    new x509.KeyUsagesExtension(digitalSignature | keyEncipherment | (isCA ? keyCertSign : 0), true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
    new x509.BasicConstraintsExtension(isCA, undefined, true),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
}
