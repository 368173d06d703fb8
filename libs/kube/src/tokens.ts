import { KINDS } from '#api';
import type { KubeClient } from './client.js';
import { objectPath, type ObjectRef } from './paths.js';
import type { CallOptions } from './requests.js';

/** What a ServiceAccount's token says of itself, unverified. Its times are by the issuer's clock. */
export interface TokenClaims {
  account: Required<ObjectRef>;
  issuedAtSeconds: number;
  lifetimeSeconds: number;
}

/** The server may grant a shorter life than is asked for. */
export async function requestToken(
  client: KubeClient,
  { account, lifetimeSeconds }: Pick<TokenClaims, 'account' | 'lifetimeSeconds'>,
  options: CallOptions = {},
): Promise<string> {
  const reply = await client.request<{ status: { token: string } }>({
    verb: 'create',
    method: 'POST',
    path: `${objectPath(KINDS.ServiceAccount, account)}/token`,
    body: { spec: { expirationSeconds: lifetimeSeconds } },
    ...options,
  });
  return reply.status.token;
}

/** Undefined for anything but a ServiceAccount's token that expires. */
export function tokenClaims(token: string): TokenClaims | undefined {
  try {
    const payload = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
    const { sub, iat, exp } = JSON.parse(payload) as Record<string, unknown>;
    const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(String(sub)) ?? [];
    if (!namespace || !name || typeof iat !== 'number' || typeof exp !== 'number') return undefined;
    return { account: { namespace, name }, issuedAtSeconds: iat, lifetimeSeconds: exp - iat };
  } catch {
    return undefined;
  }
}
