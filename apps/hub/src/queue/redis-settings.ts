import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';

export interface RedisSettings {
  host: string;
  port: number;
  db: number;
  username?: string;
  password?: string;
  tls?: ConnectionOptions;
}

const EXPECTED =
  '--redis-url must look like redis://[user:password@]host[:port][/database], or rediss://... for TLS; ' +
  'percent-encode any special character in the password';

/** No error repeats the URL, which may hold a password. */
export function redisSettings(text: string, caFile?: string): RedisSettings {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const wellFormed = url?.hostname && /^(\/\d*)?$/.test(url.pathname) && !url.search && !url.hash;
  if (!wellFormed || !/^rediss?:$/.test(url.protocol)) throw new Error(EXPECTED);
  const secure = url.protocol === 'rediss:';
  if (caFile && !secure) throw new Error('--redis-ca-file needs a --redis-url that starts with rediss://');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return {
    host,
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1)),
    username: decode(url.username),
    password: decode(url.password),
    tls: secure ? { ca: caFile && readCa(caFile), servername: isIP(host) ? undefined : host } : undefined,
  };
}

function decode(text: string): string | undefined {
  try {
    return decodeURIComponent(text) || undefined;
  } catch {
    throw new Error(EXPECTED);
  }
}

function readCa(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Error(`cannot read --redis-ca-file: ${(error as Error).message}`, { cause: error });
  }
}
