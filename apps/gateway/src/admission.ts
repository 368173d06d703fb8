import type { Members } from '#database';
import { isSigned, isUsableKey, tokenHash, type Hello } from '#protocol/gateway';

/** `Proposed`: its key is vouched for, and counts once a hub has recorded it on the ManagedCluster. */
export type Admission = 'Admitted' | 'Proposed' | 'Refused';

/** A cluster that does not exist is refused like any other, so that names cannot be probed. */
export async function admit(hello: Hello, nonce: string, members: Members): Promise<Admission> {
  const { cluster, key, token, previous } = hello;
  if (!isSigned(hello, nonce, cluster, key)) return 'Refused';
  const member = await members.read(cluster);
  if (!member) return 'Refused';

  const isInvited = token !== undefined && tokenHash(token) === member.token;
  const isKnown = key === member.key;
  const isSuccessor = !isKnown && previous?.key === member.key && isSigned(previous, nonce, cluster, key);
  // A known key uses up a token that comes with it, which would otherwise lie about until it expired.
  const vouchers = [isInvited && member.token, isSuccessor && member.key].filter(
    (by) => typeof by === 'string',
  );
  for (const by of vouchers) {
    if (isUsableKey(key) && (await members.propose({ cluster, key, by })))
      return isKnown ? 'Admitted' : 'Proposed';
  }
  return isKnown ? 'Admitted' : 'Refused';
}
