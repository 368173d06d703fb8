import type { LogLevel } from '#telemetry';

/** Injects the `HubOptions`. */
export const HUB_OPTIONS = Symbol('HubOptions');

export interface HubOptions {
  kubeconfig?: string;
  context?: string;
  /** Port 0 takes any free port. No host means every address. */
  listen: { host?: string; port: number };
  tlsCertFile?: string;
  tlsKeyFile?: string;
  /** Without it the queue is embedded, and only the hub that holds the Lease works. */
  redisUrl?: string;
  /** URLs with commas between. The host of `redisUrl` is then the primary's name. */
  redisSentinels?: string;
  redisCaFile?: string;
  redisPrefix?: string;
  /** PostgreSQL, for the clusters that use a gateway. Without it there are none. */
  databaseUrl?: string;
  /** Runs a gateway in this process too. */
  gatewayListen?: { host?: string; port: number };
  /** Of the hub's Lease. The kubeconfig's by default. */
  namespace?: string;
  /** The hosts that checks and webhooks may call. None by default. */
  allowHost?: string[];
  placement: 'builtin' | 'external';
  removalGraceMs: number;
  /** For how long a closed audit record is kept, and how many of them in one namespace. */
  auditRetention: { ageMs: number; count: number };
  sweepIntervalMs: number;
  /** Gives `policy_governance_info` a series for each replica. */
  propagatedMetrics?: boolean;
  logLevel: LogLevel;
}
