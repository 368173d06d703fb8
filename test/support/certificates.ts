import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A certificate for a user of that name, or for a server at `host`. It is its own CA. */
export function selfSigned(folder: string, name: string, host = 'IP:127.0.0.1') {
  const [certFile, keyFile] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'.split(' ');
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${host}`];
  execFileSync('openssl', [...request, ...subject, '-out', certFile, '-keyout', keyFile], { stdio: 'pipe' });
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}
