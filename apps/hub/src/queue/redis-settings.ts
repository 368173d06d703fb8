import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';

export interface RedisFlags {
  redisUrl: string;
  redisSentinels?: string;
  redisCaFile?: string;
}

export interface RedisSettings {
  /** Names the server in messages. It holds no secret. */
  place: string;
  options: Omit<RedisOptions, 'replyMapping'>;
}

interface RedisUrl {
  host: string;
  port?: number;
  db: number;
  username?: string;
  password?: string;
  secure: boolean;
}

const ENCODING = 'or rediss://... for TLS; percent-encode any special character in the password';
const BAD_URL = `--redis-url must look like redis://[user:password@]host[:port][/database], ${ENCODING}`;
const BAD_SENTINELS = `--redis-sentinels must be URLs with commas between, like redis://[user:password@]host[:port], ${ENCODING}`;
const SENTINEL_TIMEOUT_MS = 3000;

/** No error repeats a URL, which may hold a password. */
export function redisSettings({ redisUrl, redisSentinels, redisCaFile }: RedisFlags): RedisSettings {
  const server = parseUrl(redisUrl, BAD_URL);
  const sentinels = redisSentinels?.split(',').map((text) => parseUrl(text.trim(), BAD_SENTINELS));
  if (redisCaFile && ![server, ...(sentinels ?? [])].some(({ secure }) => secure))
    throw new Error('--redis-ca-file needs a --redis-url that starts with rediss://');
  const ca = redisCaFile ? readCa(redisCaFile) : undefined;
  if (sentinels) return throughSentinels(server, sentinels, ca);
  const { secure, host, port = 6379, ...login } = server;
  const tls = secure ? { ca, servername: isIP(host) ? undefined : host } : undefined;
  return { place: `${host}:${port}`, options: { ...login, host, port, tls } };
}

function throughSentinels(server: RedisUrl, sentinels: RedisUrl[], ca?: Buffer): RedisSettings {
  const { secure, host: name, port, ...login } = server;
  if (port !== undefined)
    throw new Error("with --redis-sentinels, --redis-url has the primary's name in place of host:port");
  const [first] = sentinels as [RedisUrl];
  const logins = sentinels.map((each) => JSON.stringify([each.secure, each.username, each.password]));
  if (new Set(logins).size > 1)
    throw new Error('every URL of --redis-sentinels must have the same scheme, user and password');
  return {
    place: `primary ${name}`,
    options: {
      ...login,
      name,
      tls: secure ? { ca } : undefined,
      enableTLSForSentinelMode: secure,
      sentinels: sentinels.map((each) => ({ host: each.host, port: each.port ?? 26379 })),
      sentinelUsername: first.username,
      sentinelPassword: first.password,
      sentinelTLS: first.secure ? { ca } : undefined,
      sentinelCommandTimeout: SENTINEL_TIMEOUT_MS,
    },
  };
}

function parseUrl(text: string, expected: string): RedisUrl {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const wellFormed = url?.hostname && /^(\/\d*)?$/.test(url.pathname) && !url.search && !url.hash;
  if (!wellFormed || !/^rediss?:$/.test(url.protocol)) throw new Error(expected);
  try {
    return {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: url.port ? Number(url.port) : undefined,
      db: Number(url.pathname.slice(1)),
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      secure: url.protocol === 'rediss:',
    };
  } catch {
    throw new Error(expected);
  }
}

function readCa(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Error(`cannot read --redis-ca-file: ${(error as Error).message}`, { cause: error });
  }
}
