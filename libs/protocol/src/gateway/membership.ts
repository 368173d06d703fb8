import { hash, randomBytes } from 'node:crypto';
import type { KubeObject } from '#api';
import { PUBLIC_KEY } from './keys.js';

/** On a ManagedCluster. They are the record of who may speak for it, and the database holds only a copy. */
export const MEMBERSHIP = {
  /** `gateway` keeps its replicas in the database. A label would be an input of hub templates. */
  transport: 'tranche.dev/transport',
  /** A token's hash, a space, and when it expires. The hub takes it away as it records the agent's key. */
  joinToken: 'tranche.dev/join-token',
  agentKey: 'tranche.dev/agent-key',
} as const;

/** In the namespace of a hub that has opened a database. */
export const DATABASE_LEASE = 'tranche-database';

export interface Membership {
  key?: string;
  token?: { hash: string; untilMs: number };
}

export function usesGateway(cluster: KubeObject | undefined): boolean {
  return cluster?.metadata.annotations?.[MEMBERSHIP.transport] === 'gateway';
}

/** An annotation that cannot be read admits nobody. */
export function readMembership({ metadata: { annotations = {} } }: KubeObject): Membership {
  const key = annotations[MEMBERSHIP.agentKey] ?? '';
  const [, digest, until = ''] = /^([0-9a-f]{64}) (\S+)$/.exec(annotations[MEMBERSHIP.joinToken] ?? '') ?? [];
  const untilMs = Date.parse(until);
  return {
    key: PUBLIC_KEY.test(key) ? key : undefined,
    token: digest && untilMs ? { hash: digest, untilMs } : undefined,
  };
}

export function tokenHash(token: string): string {
  return hash('sha256', token);
}

/** A new join token, and the annotations that let it in. */
export function invitation(untilMs: number): { token: string; annotations: Record<string, string> } {
  const token = randomBytes(32).toString('base64url');
  const joinToken = `${tokenHash(token)} ${new Date(untilMs).toISOString()}`;
  return { token, annotations: { [MEMBERSHIP.transport]: 'gateway', [MEMBERSHIP.joinToken]: joinToken } };
}
