import { CliError } from './errors.js';

/** Reads the value of `--listen`. With no host, it means every interface. */
export function parseAddress(text: string, flag = '--listen'): { host?: string; port: number } {
  const [, ipv6, host, port] = /^(?:\[([^\]]+)\]|([^:/]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new CliError(`${flag} must be HOST:PORT, such as 127.0.0.1:8080, not "${text}"`);
  }
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}
