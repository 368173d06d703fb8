import { setFlagsFromString } from 'node:v8';
import { parseDurationMs } from '#api';
import type { HubOptions } from '#hub';
import { parseAddress } from '../../address.js';
import { CliError } from '../../errors.js';
import { parseCount, runUntilStopped } from '../../serving.js';

/** A flag reaches `HubOptions` under its own name, unless it has to be parsed. */
export interface HubFlags extends Omit<
  HubOptions,
  'listen' | 'gatewayListen' | 'removalGraceMs' | 'sweepIntervalMs' | 'auditRetention'
> {
  listen: string;
  gatewayListen?: string;
  removalGrace: string;
  sweepInterval: string;
  auditDays: string;
  auditRecords: string;
}

const DAY_MS = 86_400_000;

export async function run({
  listen,
  gatewayListen,
  removalGrace,
  sweepInterval,
  auditDays,
  auditRecords,
  ...flags
}: HubFlags): Promise<void> {
  const options: HubOptions = {
    ...flags,
    listen: parseAddress(listen),
    gatewayListen: gatewayListen ? parseAddress(gatewayListen, '--gateway-listen') : undefined,
    removalGraceMs: parseDuration('--removal-grace', removalGrace, 0),
    sweepIntervalMs: parseDuration('--sweep-interval', sweepInterval, 1000),
    auditRetention: {
      ageMs: parseCount('--audit-days', auditDays) * DAY_MS,
      count: parseCount('--audit-records', auditRecords),
    },
  };
  // On a large machine V8 lets garbage grow to three times the live heap, which here is mostly the fleet's caches.
  setFlagsFromString('--heap-growing-percent=30');
  // On the core or two that a hub is given, more threads only add work: a tenth, as it reads a large fleet.
  setFlagsFromString('--no-parallel-scavenge');
  await runUntilStopped(async () => (await import('#hub')).startHub(options));
}

function parseDuration(flag: string, text: string, leastMs: number): number {
  const durationMs = parseDurationMs(text);
  if (durationMs === undefined || durationMs < leastMs || durationMs > DAY_MS) {
    throw new CliError(
      `${flag} must be a duration from ${leastMs / 1000}s to 24h, such as 90s, not "${text}"`,
    );
  }
  return durationMs;
}
