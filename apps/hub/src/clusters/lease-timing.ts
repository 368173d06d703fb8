import { DEFAULT_LEASE_DURATION_SECONDS, SILENT_PERIODS, type ManagedCluster } from '#api';
import { availability, type LeaseVerdict } from './conditions.js';

// The last silent periods are witnessed by live reads of the Lease, one at each end, so that a stalled watch, or a
// hub or an API server that was frozen, condemns nobody.
const PERIODS_BETWEEN_READS = 2;
const PERIODS_BEFORE_FIRST_READ = SILENT_PERIODS - PERIODS_BETWEEN_READS;

/** A live read of a Lease. `renewTime` is by the agent's clock, so it is only compared for equality. */
export interface LeaseRead {
  atMs: number;
  renewTime: string | undefined;
}

/** What one hub has seen of one cluster. All times are the hub's. */
export interface Sightings {
  hasLease: boolean;
  renewedAtMs?: number;
  /** Since when the hub has followed its API server without an outage. */
  watchingSinceMs: number;
  /** When the hub first saw the Available condition as it is now. */
  availabilitySinceMs: number;
  firstRead?: LeaseRead;
  secondRead?: LeaseRead;
}

export interface LeaseJudgement {
  verdict: LeaseVerdict;
  /** When to read the Lease live, unless a renewal is seen first. */
  readAtMs: number;
  /** Whether `firstRead` falls in the present silence, so that the next read is the second. */
  isSuspect: boolean;
}

export function leasePeriodMs(cluster: ManagedCluster): number {
  return (cluster.spec?.leaseDurationSeconds || DEFAULT_LEASE_DURATION_SECONDS) * 1000;
}

export function judgeLease(cluster: ManagedCluster, seen: Sightings, nowMs: number): LeaseJudgement {
  const { renewedAtMs = 0, watchingSinceMs, availabilitySinceMs, firstRead, secondRead } = seen;
  const periodMs = leasePeriodMs(cluster);
  const quietMs = PERIODS_BEFORE_FIRST_READ * periodMs;
  const status = availability(cluster);

  // A Lease that the hub found when it started is news only for a cluster that has never been judged.
  const aliveAtMs = seen.renewedAtMs ?? (seen.hasLease && status === undefined ? watchingSinceMs : -Infinity);
  const isNews = status === undefined || aliveAtMs > availabilitySinceMs;
  const verdict = isNews && nowMs - aliveAtMs < quietMs ? 'renewed' : undefined;
  const expectsLease = status === undefined ? cluster.spec?.hubAcceptsClient : status !== 'Unknown';
  if (!expectsLease) return { verdict, readAtMs: Infinity, isSuspect: false };

  const silentSinceMs = Math.max(renewedAtMs, watchingSinceMs, availabilitySinceMs);
  if (!firstRead || firstRead.atMs < silentSinceMs + quietMs) {
    return { verdict, readAtMs: silentSinceMs + quietMs, isSuspect: false };
  }
  if (!secondRead)
    return { verdict, readAtMs: firstRead.atMs + PERIODS_BETWEEN_READS * periodMs, isSuspect: true };
  if (secondRead.renewTime !== firstRead.renewTime) {
    return { verdict, readAtMs: secondRead.atMs + quietMs, isSuspect: false };
  }
  // The verdict is good for one period. If it cannot be written by then, the reads start over.
  const readAtMs = secondRead.atMs + periodMs;
  return { verdict: nowMs < readAtMs ? 'stopped' : verdict, readAtMs, isSuspect: false };
}
