import { Injectable } from '@nestjs/common';
import { KINDS, type Secret } from '#api';
import { KubeClient, KubeError } from '#kube';
import { OutboundError } from './errors.js';

export interface Credentials {
  /** The value of the header. */
  authorization?: string;
  ca?: string;
  /** For a webhook whose URL is itself a secret. */
  url?: string;
  signingKey?: string;
}

const KEYS = ['token', 'username', 'password', 'ca.crt', 'url', 'signingKey'];

/** Reads a Secret anew for each call, so that a rotation needs no restart. */
@Injectable()
export class CredentialReader {
  constructor(private readonly client: KubeClient) {}

  /** @param namespace That of the object which names the Secret. No field lets a user choose another. */
  async read(namespace: string, name: string | undefined, signal: AbortSignal): Promise<Credentials> {
    if (name === undefined) return {};
    if (!/^[a-z0-9][-.a-z0-9]*$/.test(name)) {
      throw new OutboundError(`secretName must be the name of a Secret in namespace ${namespace}`);
    }
    const secret = await this.client
      .get<Secret>(KINDS.Secret, { namespace, name }, { signal })
      .catch((error) => {
        // A passing fault of the API server says nothing of the receiver, so it is not its failure.
        if (!(error instanceof KubeError) || error.transient) throw error;
        throw new OutboundError(`the hub cannot read Secret ${name}: ${error.reason}`);
      });
    if (!secret) throw new OutboundError(`Secret ${name} does not exist in namespace ${namespace}`);
    return credentialsIn(secret);
  }
}

export function credentialsIn({ metadata: { name }, data = {} }: Secret): Credentials {
  // `echo` and editors end a value with a newline, and some begin it with a byte-order mark.
  const values = KEYS.map((key) =>
    Buffer.from(data[key] ?? '', 'base64')
      .toString()
      .replace(/^\uFEFF|\r?\n$/g, ''),
  );
  if (!values.some(Boolean))
    throw new OutboundError(`Secret ${name} has none of the keys ${KEYS.join(', ')}`);
  const [token, username, password, ca, url, signingKey] = values.map((value) => value || undefined);
  if (token && /[^\x21-\x7e]/.test(token.trim())) {
    throw new OutboundError(`the token in Secret ${name} must be one word of ASCII, with no "Bearer"`);
  }
  const basic =
    (username ?? password) && Buffer.from(`${username ?? ''}:${password ?? ''}`).toString('base64');
  const authorization = token ? `Bearer ${token.trim()}` : basic && `Basic ${basic}`;
  return { authorization, ca, url: url?.trim(), signingKey };
}
