import { readFileSync } from 'node:fs';
import { createSecureContext, type Server } from 'node:tls';
import type { Logger } from '#telemetry';
import type { HubOptions } from './options.js';

const RELOAD_MS = 60_000;

type CertificateFiles = Pick<HubOptions, 'tlsCertFile' | 'tlsKeyFile'>;

/** Undefined when the hub serves plain HTTP. */
export function readServingCertificate({
  tlsCertFile,
  tlsKeyFile,
}: CertificateFiles): { cert: Buffer; key: Buffer } | undefined {
  if (tlsCertFile === undefined && tlsKeyFile === undefined) return undefined;
  if (!tlsCertFile || !tlsKeyFile)
    throw new Error('--tls-cert-file and --tls-key-file must be given together');
  try {
    const pair = { cert: readFileSync(tlsCertFile), key: readFileSync(tlsKeyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    const files = `--tls-cert-file ${tlsCertFile} and --tls-key-file ${tlsKeyFile}`;
    throw new Error(`${files} must be a PEM certificate and its key: ${(error as Error).message}`, {
      cause: error,
    });
  }
}

/** Picks up a renewed certificate without a restart. */
export function followServingCertificate(server: Server, options: CertificateFiles, log: Logger): void {
  const timer = setInterval(() => {
    try {
      server.setSecureContext({ ...readServingCertificate(options) });
    } catch (err) {
      log.warn({ err }, 'keeping the previous serving certificate');
    }
  }, RELOAD_MS);
  server.once('close', () => clearInterval(timer));
}
