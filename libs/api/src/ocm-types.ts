// OCM's controllers decode a whole list into Go types, so one value that does not fit hides every policy from them.
// A CRD's schema lets through two such values.
import { isRecord } from './json.js';

/** The largest number below 2^63 that prints as one. It is 292 years. */
const MAX_NANOSECONDS = 9_223_372_036_854_000_000;

/** The status of a template on a managed cluster, in the form that OCM's controller of its kind can read. */
export function readableByOcm<T extends object>(status: T): T {
  const { history, compliancyDetails: details } = status as Record<string, unknown>;
  return {
    ...status,
    ...(Array.isArray(history) && { history: history.map(withMicroTime) }),
    ...(isRecord(details) && { compliancyDetails: mapValues(details, withBoundedDurations) }),
  };
}

/** A `MicroTime` has exactly six decimals. */
function withMicroTime(entry: unknown): unknown {
  if (!isRecord(entry) || typeof entry.lastTimestamp !== 'string') return entry;
  const lastTimestamp = entry.lastTimestamp.replace(
    /(T\d\d:\d\d:\d\d)(?:\.(\d+))?/,
    (_, time: string, decimals: string = '') => `${time}.${decimals.padEnd(6, '0').slice(0, 6)}`,
  );
  return { ...entry, lastTimestamp };
}

/** A certificate may last until the year 9999, and a `time.Duration` has 64 bits. */
function withBoundedDurations(namespace: Record<string, unknown>): Record<string, unknown> {
  const { nonCompliantCertificatesList: list } = namespace;
  if (!isRecord(list)) return namespace;
  const bounded = mapValues(list, (certificate) => {
    const beyond = ['expiry', 'duration'].filter(
      (key) => Math.abs(Number(certificate[key])) > MAX_NANOSECONDS,
    );
    const bounds = beyond.map((key) => [key, Math.sign(Number(certificate[key])) * MAX_NANOSECONDS] as const);
    return { ...certificate, ...Object.fromEntries(bounds) };
  });
  return { ...namespace, nonCompliantCertificatesList: bounded };
}

function mapValues(
  record: Record<string, unknown>,
  change: (value: Record<string, unknown>) => unknown,
): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [key, isRecord(value) ? change(value) : value]),
  );
}
