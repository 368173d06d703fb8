import { setFlagsFromString } from 'node:v8';
import { parseDurationMs } from '#api';
import type { HubOptions } from '#hub';
import { parseAddress } from '../../address.js';
import { CliError, EXIT_FAILED } from '../../errors.js';

/** A flag reaches `HubOptions` under its own name, unless it has to be parsed. */
export interface HubFlags extends Omit<
  HubOptions,
  'listen' | 'removalGraceMs' | 'sweepIntervalMs' | 'auditRetention'
> {
  listen: string;
  removalGrace: string;
  sweepInterval: string;
  auditDays: string;
  auditRecords: string;
}

const DAY_MS = 86_400_000;
const STOP_PATIENCE_MS = 15_000;

export async function run({
  listen,
  removalGrace,
  sweepInterval,
  auditDays,
  auditRecords,
  ...flags
}: HubFlags): Promise<void> {
  const options: HubOptions = {
    ...flags,
    listen: parseAddress(listen),
    removalGraceMs: parseDuration('--removal-grace', removalGrace, 0),
    sweepIntervalMs: parseDuration('--sweep-interval', sweepInterval, 1000),
    auditRetention: {
      ageMs: parseCount('--audit-days', auditDays) * DAY_MS,
      count: parseCount('--audit-records', auditRecords),
    },
  };
  // On a large machine V8 lets garbage grow to three times the live heap, which here is mostly the fleet's caches.
  setFlagsFromString('--heap-growing-percent=30');
  const stopRequested = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const hub = await (await import('#hub')).startHub(options);
  await stopRequested;
  // A call to a server or a plug-in that has gone silent must not keep the hub from ending.
  setTimeout(() => process.exit(EXIT_FAILED), STOP_PATIENCE_MS).unref();
  await hub.stop();
  setTimeout(() => process.exit(), 500).unref();
}

function parseCount(flag: string, text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new CliError(`${flag} must be a whole number from 1 to 999999, not "${text}"`);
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
