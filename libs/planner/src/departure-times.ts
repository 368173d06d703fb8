// Each hub times a grace period from when it found the cluster gone. Once that period is over, or a person has
// confirmed the removal, the time is stored. Otherwise a hub that starts later would take the removal back.
import { compareNames, ROLLOUT_LIMITS, type Bookkeeping } from '#api';
import { ownRecord } from './record.js';
import { graceEndsAtMs } from './removals.js';
import { packRows, unpackRows } from './rows.js';
import type { Departures, Leaver, Snapshot } from './snapshot.js';
import { msOf } from './words.js';

type DepartureRow = [key: string, leftAtMs: number];

/** A cluster that stays out for another cause has left anew. */
function keyOf({ cluster, policy, cause }: Leaver): string {
  return `${cluster} ${policy} ${cause}`;
}

/** The snapshot with the stored time in place of this hub's own, for each leaver that has one. */
export function withStoredDepartures(snapshot: Snapshot): Snapshot {
  const packed = ownRecord(snapshot)?.bookkeeping.departures;
  if (!packed) return snapshot;
  const stored = new Map(unpackRows<DepartureRow>(packed));
  const leavers = snapshot.departures.leavers.map((leaver) => ({
    ...leaver,
    leftAtMs: stored.get(keyOf(leaver)) ?? leaver.leftAtMs,
  }));
  return { ...snapshot, departures: { ...snapshot.departures, leavers } };
}

/** Rows that do not fit are left out, which can only delay a removal. */
export function storeDepartures(
  { leavers, graceMs }: Departures,
  { removalConfirmedAt }: Bookkeeping,
  nowMs: number,
): string | undefined {
  const confirmedAtMs = msOf(removalConfirmedAt) ?? -Infinity;
  const isSettled = (leaver: Leaver): boolean =>
    leaver.leftAtMs <= confirmedAtMs ||
    (leaver.staged !== undefined && nowMs >= graceEndsAtMs(leaver, graceMs));
  // Hubs list leavers in different orders, and must store the same text.
  const rows = leavers
    .filter(isSettled)
    .map((leaver): DepartureRow => [keyOf(leaver), leaver.leftAtMs])
    .sort(([a], [b]) => compareNames(a, b));
  for (let count = rows.length; count > 0; count = Math.floor(count / 2)) {
    const packed = packRows(rows.slice(0, count));
    if (packed.length <= ROLLOUT_LIMITS.departureCharacters) return packed;
  }
  return undefined;
}
