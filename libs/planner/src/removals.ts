import { compareNames, digest, type RolloutRecord } from '#api';
import { resolveCount } from './count.js';
import type { Holds } from './holds.js';
import type { Leaver, Snapshot } from './snapshot.js';
import { booked, noted } from './timeline.js';
import { listOf, msOf, plural, timeOf } from './words.js';

export interface Clearance {
  record: RolloutRecord;
  /** Past their grace period, and in no need of confirmation. */
  cleared: readonly Leaver[];
  wakeAtMs: number;
  /** Why a removal is held. */
  message?: string;
}

/** Lets leavers go after the grace period, unless a person should look first. */
export function clearLeavers(
  record: RolloutRecord,
  snapshot: Snapshot,
  holds: Holds,
  nowMs: number,
): Clearance {
  const { leavers, graceMs, crds } = snapshot.departures;
  if (leavers.length === 0) {
    const settled = booked(
      { ...record, removal: undefined },
      { crds, removalConfirmedAt: undefined, heldAmong: undefined },
    );
    return { record: settled, cleared: [], wakeAtMs: Infinity };
  }
  const confirmedAtMs = msOf(record.bookkeeping.removalConfirmedAt) ?? -Infinity;
  const unconfirmed = leavers.filter((leaver) => leaver.leftAtMs > confirmedAtMs && !hasBegun(leaver));
  const suspects = findSuspects(unconfirmed, record, snapshot, holds);
  const answered = suspects
    ? askToConfirm(record, suspects, snapshot, nowMs)
    : { ...record, removal: undefined };
  const asked = booked(answered, { heldAmong: answered.removal && suspects?.among });
  const held = new Set(asked.removal && suspects?.leavers);

  const cleared: Leaver[] = [];
  let wakeAtMs = Infinity;
  for (const leaver of leavers) {
    const dueAtMs = graceEndsAtMs(leaver, graceMs);
    if (held.has(leaver) || (leaver.heldBy && !hasBegun(leaver))) continue;
    if (nowMs >= dueAtMs) cleared.push(leaver);
    else wakeAtMs = Math.min(wakeAtMs, dueAtMs);
  }
  return { record: asked, cleared, wakeAtMs, message: asked.removal && suspects?.message };
}

export function graceEndsAtMs(leaver: Leaver, graceMs: number): number {
  return leaver.cause === 'Left' && !hasBegun(leaver) ? leaver.leftAtMs + graceMs : -Infinity;
}

/** Its staged removal is released, so it was cleared before. */
export function hasBegun({ staged, replica }: Leaver): boolean {
  return staged !== undefined && staged.cluster.slots[0]?.revision === replica.revision;
}

interface Suspects {
  leavers: readonly Leaver[];
  message: string;
  /** How many clusters had the policy, if the removal is over `maxRemovals`. */
  among: number | undefined;
}

function findSuspects(
  unconfirmed: readonly Leaver[],
  { bookkeeping }: RolloutRecord,
  { departures: { leavers: all, staying, limit, crds }, recordExists }: Snapshot,
  { strategyLost }: Holds,
): Suspects | undefined {
  const doubtOf = ({ doubt, cause, replica }: Leaver): string | undefined => {
    if (doubt || cause !== 'Left') return doubt;
    if ((bookkeeping.crds ?? crds) !== crds) return 'a CRD that places policies was deleted or made again';
    if (bookkeeping.crds !== crds && replica.release && !recordExists(replica.release.record))
      return 'the PolicyRollout was deleted as well, so the bindings may have gone by accident';
    return strategyLost && replica.prunes ? 'it would prune objects, and the strategy is gone' : undefined;
  };
  const total = staying + namesOf(all).length;
  const pruning = unconfirmed.filter(({ cause, replica }) => cause === 'Left' && replica.prunes);
  // A replica that vanishes during the hold still counts, or its loss would release the removal of the rest.
  const among = Math.max(total, bookkeeping.heldAmong ?? 0);
  const count = pruning.length > 0 ? namesOf(pruning).length + among - total : 0;
  // Nor does the loss of the limit release it.
  const allowed = limit === undefined ? (bookkeeping.heldAmong ? 0 : Infinity) : resolveCount(limit, among);
  const over = count > allowed;
  const doubted = unconfirmed.filter(doubtOf);
  const leavers = over ? [...new Set([...pruning, ...doubted])] : doubted;
  if (leavers[0] === undefined) return undefined;
  const names = namesOf(leavers);
  const why = over ? 'is over maxRemovals and would prune objects' : `is held: ${doubtOf(leavers[0])}`;
  const subject = `Removal from ${names.length} of ${plural(total, 'cluster')} (${listOf(names)})`;
  return {
    leavers,
    message: `${subject} ${why}. Confirm it, or mend the placement`,
    among: over ? among : undefined,
  };
}

function askToConfirm(
  record: RolloutRecord,
  { leavers, message }: Suspects,
  { orders: { confirmRemoval } }: Snapshot,
  nowMs: number,
): RolloutRecord {
  const names = namesOf(leavers);
  // The token stands for these very clusters, and for this time that they left.
  const heldAt = record.removal && record.timeline?.findLast(({ type }) => type === 'RemovalHeld')?.at;
  const token = digest([names, heldAt ?? timeOf(nowMs)]).slice(0, 12);
  if (confirmRemoval?.token === token) {
    const confirmed = booked({ ...record, removal: undefined }, { removalConfirmedAt: timeOf(nowMs) });
    const done = `Removal from ${plural(names.length, 'cluster')} confirmed`;
    return noted(confirmed, nowMs, {
      type: 'RemovalConfirmed',
      message: done,
      by: confirmRemoval.by,
      reason: confirmRemoval.reason,
    });
  }
  const held = { ...record, removal: { token, clusters: names.length } };
  return heldAt ? held : noted(held, nowMs, { type: 'RemovalHeld', message });
}

export function namesOf(leavers: readonly Leaver[]): string[] {
  return [...new Set(leavers.map(({ cluster }) => cluster))].sort(compareNames);
}
