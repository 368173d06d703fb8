// Clusters can begin to lose a policy with no change of revision. Whoever saw the rolloutUID before did not see that.
import { digest, ROLLOUT_LIMITS, type RolloutRecord } from '#api';
import { areWavesInDoubt } from './blockers.js';
import type { Holds } from './holds.js';
import { asHistory, rolloutUIDOf } from './record.js';
import { clearLeavers, hasBegun, namesOf } from './removals.js';
import type { Snapshot } from './snapshot.js';
import { booked, noted } from './timeline.js';
import { listOf, timeOf } from './words.js';

/** The record under a new rolloutUID, if a staged removal shows on it for the first time in this pass. */
export function nameRemoval(
  record: RolloutRecord,
  snapshot: Snapshot,
  holds: Holds,
  nowMs: number,
): RolloutRecord {
  // Those in their grace period count too, or the end of that would make it another removal.
  const names = snapshot.departures.leavers.flatMap(({ staged, heldBy, policy, cluster }) =>
    staged && !heldBy ? `${policy} ${cluster}` : [],
  );
  if (names.length === 0)
    return areWavesInDoubt(snapshot.blockers) ? record : booked(record, { removing: undefined });
  const removing = digest(names.sort()).slice(0, 12);
  if (removing === record.bookkeeping.removing) return record;
  const { cleared } = clearLeavers(record, snapshot, holds, nowMs);
  const due = cleared.filter((leaver) => leaver.staged && !hasBegun(leaver));
  if (due.length === 0) return booked(record, { removing: undefined });
  const named = booked(record, { removing });
  if (record.rolloutUID !== snapshot.record?.rolloutUID) return named;
  const message = `Removal from ${listOf(namesOf(due))} started`;
  return noted(renamed(named, timeOf(nowMs)), nowMs, { type: 'Started', message });
}

/**
 * A changing fleet restarts nothing and clears no halt, so the state stays, and so do the skips and approvals that
 * were taken. None of those approvals covers a removal, and an expedite would, so it ends.
 */
function renamed(record: RolloutRecord, now: string): RolloutRecord {
  const { rolloutUID, history = [], bookkeeping } = record;
  return booked(
    {
      ...record,
      rolloutUID: rolloutUIDOf([rolloutUID, bookkeeping.removing]),
      startedAt: now,
      expedited: undefined,
      history: [asHistory(record, now), ...history].slice(0, ROLLOUT_LIMITS.history),
    },
    {
      approvalTerms: bookkeeping.approvalTerms?.map((terms) => ({
        ...terms,
        rolloutUID: terms.rolloutUID ?? rolloutUID,
        leavers: undefined,
      })),
    },
  );
}
