// The messages of docs/gateway-protocol.md. Within one version, fields are only ever added, and are optional.
import { hash } from 'node:crypto';
import { compareNames, type ManagedClusterStatus, type PolicySpec, type PolicyStatus } from '#api';
import type { Assignment, Content } from '../assignment.js';
import type { SignOfLife } from '../lease.js';

/** The WebSocket subprotocol, which is the version. */
export const SUBPROTOCOL = 'tranche.v1';

export const WIRE_LIMITS = {
  /** Of all that an agent may send before it is welcomed. */
  helloBytes: 8 * 1024,
  helloMs: 10_000,
  /** Of one message from an agent. An API server takes no larger report. */
  messageBytes: 1536 * 1024,
  /** Requests that may await their replies. */
  openRequests: 32,
  /** A connection has this much credit, and earns it back at a steady rate. A request costs 1. */
  credit: 5000,
  creditPerSecond: 50,
  /** Each so many bytes of it cost 1 more. */
  bytesPerCredit: 16 * 1024,
  /** A status ends as a write to etcd. */
  statusCredit: 100,
  /** The gateway pings this often, and ends a connection that has not answered by the next time. */
  pingMs: 30_000,
} as const;

/** Why a gateway closes a connection, beyond WebSocket's own codes. */
export const CLOSE = {
  malformed: 4400,
  /** The key is not the cluster's, and nothing vouches for it. */
  refused: 4401,
  slow: 4408,
  tooFrequent: 4429,
  /** Through no fault of the agent's. */
  tryAgain: 4503,
} as const;

export interface Signed {
  key: string;
  signature: string;
}

export interface Hello extends Signed {
  type: 'hello';
  cluster: string;
  /** Either of these vouches for a key that the hub does not know yet. */
  token?: string;
  previous?: Signed;
}

/** A replica as its agent gets it. */
export interface WireOffer {
  id: string;
  version: number;
  /** It was changed by hand on the API server from which it moved here. */
  edited?: true;
  specHash: string;
  /** The spec is left out if the agent has it. */
  assignment: Omit<Assignment, 'content'> & { content: Omit<Content, 'spec'> & { spec?: PolicySpec } };
  report?: PolicyStatus;
}

/** What an agent can ask, and what it is answered. No request names a cluster: a connection has only its own. */
export interface Calls {
  sync: {
    request: { digest: string };
    result: {
      /** The version of each replica, by name. Left out if the digest was right. */
      versions?: Record<string, number>;
      leaseSeconds: number;
      sealedKeys?: string;
      nowMs: number;
    };
  };
  read: { request: { policy: string; specHash?: string }; result: { offer?: WireOffer } };
  /** With no `version`, the replica has changed or gone, and nothing was stored. */
  report: { request: { policy: string; over: number; report: PolicyStatus }; result: { version?: number } };
  renew: { request: { sign: SignOfLife; holder: string; atMs: number }; result: { before: SignOfLife } };
  contest: { request: { instance: string }; result: object };
  status: { request: { status: ManagedClusterStatus }; result: object };
}

export type Request = {
  [Type in keyof Calls]: { type: Type; id: number } & Calls[Type]['request'];
}[keyof Calls];

export type GatewayMessage =
  | { type: 'challenge'; nonce: string }
  | { type: 'welcome' }
  /** A hint to read these again, or with none to sync. One that is lost costs only time. */
  | { type: 'changed'; policies?: string[] }
  | { type: 'reply'; id: number; result: object }
  | { type: 'error'; id: number; message: string };

export function manifestDigest(versions: Iterable<readonly [policy: string, version: number]>): string {
  const lines = [...versions].map(([policy, version]) => `${policy} ${version}\n`);
  return hash('sha256', lines.sort(compareNames).join(''));
}
