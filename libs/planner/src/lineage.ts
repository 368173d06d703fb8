// What a replica records of the cluster's earlier releases, for a rollback and an undo to go by.
import { ROLLOUT_LIMITS, type RolloutRecord } from '#api';
import type { Cause, Release } from '#protocol';
import { shortened, type Past } from './past.js';
import { ownReplica } from './slots.js';
import type { FleetCluster, Slot } from './snapshot.js';

type Tried = NonNullable<Release['tried']>;

interface LineageContext {
  record: RolloutRecord;
  past: Past;
  /** The strategy allows an undo. */
  undoes: boolean;
  /** The policy has waves. Without them, only a rollback undoes. */
  staged: boolean;
}

/** For a write with a new stamp. */
export function lineageOf(
  { cluster, slot, cause, waits }: { cluster: FleetCluster; slot: Slot; cause: Cause; waits: boolean },
  context: LineageContext,
): Pick<Release, 'good' | 'had' | 'trial' | 'tried' | 'undo' | 'undoOnRelease'> {
  const { record, past, undoes, staged } = context;
  const { failedRounds = [], newcomersOnly, returners } = record.bookkeeping;
  const tried = triedOn(cluster, slot, past);
  const goesBack = cause === 'Rollback' || cause === 'Revert';
  const abandoned = tried
    .filter(([revision]) => waits || revision !== slot.revision)
    .flatMap(([revision, round]) => (goesBack || failedRounds.includes(round) ? revision : []));
  // A copy that only informs, or an emptied one, asks for nothing, so an undo would take all that was tried.
  const applies = !waits && slot.enforces && !slot.removes && slot.error === undefined;
  // A newcomer may be a cluster that has long had this revision, and only lost its replica.
  const isNew = !goesBack && (!newcomersOnly || returners === true) && !past.hasHad(cluster, slot);
  const { good, had } = goodRevisions(cluster, slot, past, cause === 'Rollback' && !waits);
  return {
    good,
    had,
    trial: (applies && isNew) || undefined,
    tried: tried.length > 0 ? tried : undefined,
    undo: undoes && (cause === 'Rollback' || (staged && applies)) ? [...new Set(abandoned)] : undefined,
    undoOnRelease: waits
      ? lineageOf({ cluster, slot, cause: 'Rollout', waits: false }, context).undo
      : undefined,
  };
}

/** @param restores The slot's revision is the good one from now on, and a later one that it replaces is not. */
export function goodRevisions(
  cluster: FleetCluster,
  slot: Slot,
  past: Past,
  restores = false,
): Pick<Release, 'good' | 'had'> {
  const before = ownReplica(cluster, slot)?.release;
  if (!before) return { good: undefined, had: undefined };
  const latest = past.goodRevision(cluster, slot);
  const good = restores && past.hasHad(cluster, slot) ? slot.revision : latest;
  const known = [latest, before.good].flatMap((revision) => (revision ? shortened(revision) : []));
  const had = [...new Set([...known, ...(before.had?.split(' ') ?? [])])]
    .filter((revision) => !good?.startsWith(revision))
    .slice(0, ROLLOUT_LIMITS.revisions);
  return { good, had: had.length > 0 ? had.join(' ') : undefined };
}

/** The changes that the cluster was released since it last finished a rollout. Only this record's own count. */
export function triedOn(cluster: FleetCluster, slot: Slot, past: Past): Tried {
  const replica = ownReplica(cluster, slot);
  if (replica?.release.record !== past.recordUID || past.finished(cluster, slot)) return [];
  const { tried = [], trial, round } = replica.release;
  if (!trial || tried.some(([revision, at]) => revision === replica.revision && at === round)) return tried;
  return [...tried, [replica.revision, round] as const].slice(-ROLLOUT_LIMITS.revisions);
}
