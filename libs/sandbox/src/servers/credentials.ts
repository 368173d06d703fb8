import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { stringify } from 'yaml';

/** Each user's groups, by the user's name. */
export type Users = Record<string, string[]>;

/** All may do anything. They differ so that an audit log tells their requests apart. */
export const BUILT_IN_USERS: Users = {
  admin: ['system:masters'],
  hub: ['system:masters'],
  agent: ['system:masters'],
  controllers: ['system:masters'],
  kubelet: ['system:masters'],
};

export function issueTokens(users: Users): Map<string, string> {
  return new Map(Object.keys(users).map((name) => [name, randomBytes(24).toString('hex')]));
}

/** The API server's `--token-auth-file`: token, user, UID and groups, as CSV. */
export function tokenFile(users: Users, tokens: Map<string, string>): string {
  const quoted = (field: string): string => `"${field.replaceAll('"', '""')}"`;
  return [...tokens]
    .map(([name, token]) => {
      const groups = users[name] ?? [];
      const fields = [token, name, name, ...(groups.length > 0 ? [groups.join(',')] : [])];
      return `${fields.map(quoted).join(',')}\n`;
    })
    .join('');
}

export function serviceAccountKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: 'sec1', format: 'pem' }).toString();
}

export function kubeconfigText(cluster: { name: string; url: string; ca: string }, token: string): string {
  const { name, url, ca } = cluster;
  return stringify(
    {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        { name, cluster: { server: url, 'certificate-authority-data': Buffer.from(ca).toString('base64') } },
      ],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    },
    { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN', lineWidth: 0 },
  );
}
