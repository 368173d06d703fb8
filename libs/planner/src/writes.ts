import type { RolloutRecord } from '#api';
import type { Turn, Turns } from './gate.js';
import type { Situation } from './situation.js';
import { isReleased, outcomeOf, ownReplica, type Past } from './slots.js';
import type { Release, Slot, Target } from './snapshot.js';
import type { Standing } from './standing.js';

/** One replica to write, with the slot's revision. */
export interface Write {
  /**
   * `Release` gives the intended remediation and `Hold` gives inform, each with a new stamp. `Refresh` rewrites
   * the replica as it is, waiting or not, and keeps the stamp.
   */
  action: 'Release' | 'Hold' | 'Refresh';
  target: Target;
  slot: Slot;
  release: Release;
}

type WriteContext = Situation & { record: RolloutRecord };

/** The writes that bring every replica in line with the decisions, releases first. */
export function planWrites(turns: Turns, context: WriteContext): Write[] {
  const { board } = context;
  const urgent: Write[] = [];
  const others: Write[] = [];
  const visit = (standing: Standing, wave: string): void => {
    const turn = turns.get(standing);
    for (const slot of standing.target.slots) {
      const action = actionFor(standing, slot, turn, context);
      if (!action) continue;
      const release = releaseFor({ action, standing, slot, wave, turn }, context);
      const changesCluster = action === 'Release' || (action === 'Hold' && context.record.halt);
      (changesCluster ? urgent : others).push({ action, target: standing.target, slot, release });
    }
  };
  for (const wave of board.waves) {
    for (const standing of wave.clusters) visit(standing, wave.name);
  }
  for (const standing of board.skipped) {
    visit(standing, standing.target.slots[0]?.replica?.release?.wave ?? '');
  }
  return urgent.concat(others);
}

type Action = Write['action'] | undefined;

function actionFor(standing: Standing, slot: Slot, turn: Turn | undefined, context: WriteContext): Action {
  const { target } = standing;
  if (context.restoring) return rollbackAction(target, slot, context);
  if (standing.status === 'Skip') return skippedAction(target, slot, context);
  if (!isReleased(target, slot))
    return !slot.enforces || turn ? 'Release' : holdAction(target, slot, context);

  const unfinished = !context.past.finished(target, slot);
  // A cluster that never answered must not enforce a failed change when it returns.
  if (context.record.halt && unfinished && slot.enforces && isSilent(slot)) return 'Hold';
  const outcome = outcomeOf(target, slot);
  if (standing.retrying && (outcome !== 'Succeeded' || (!target.reachable && unfinished))) return 'Release';
  return refreshAction(slot, context);
}

function isSilent({ replica }: Slot): boolean {
  return replica?.outcome === 'Unreported' && !replica.edited;
}

function holdAction(target: Target, slot: Slot, context: WriteContext): Action {
  const replica = ownReplica(target, slot);
  if (replica?.waiting) return replica.revision === slot.revision ? refreshAction(slot, context) : 'Hold';
  if (context.blockers.some(({ momentary }) => momentary) && !slot.replica?.edited) return undefined;
  // OCM's replica goes on enforcing until its turn, so that a migration downgrades nobody.
  if (slot.replica && !slot.replica.release && !slot.replica.edited) return undefined;
  if (!replica || replica.edited || context.waitingClusters === 'Inform') return 'Hold';
  return undefined;
}

/** An offline cluster keeps what it has, unless that is a superseded change which it never saw. */
function skippedAction(target: Target, slot: Slot, context: WriteContext): Action {
  const replica = ownReplica(target, slot);
  if (!replica || replica.waiting || replica.revision === slot.revision) return undefined;
  const unseen = isSilent(slot) && !context.past.finished(target, slot);
  return unseen && slot.enforces && context.staged ? 'Hold' : undefined;
}

function rollbackAction(target: Target, slot: Slot, context: WriteContext): Action {
  if (slot.noWayBack && slot.enforces)
    return holdAction(target, slot, { ...context, waitingClusters: 'Inform' });
  if (isReleased(target, slot)) return refreshAction(slot, context);
  return canRestore(target, slot, context.past) ? 'Release' : undefined;
}

/** Not where the old spec now renders to something that this cluster never had: that would be a new change. */
export function canRestore(target: Target, slot: Slot, past: Past): boolean {
  if (slot.error !== undefined) return false;
  return slot.fixed === true || (past.goodRevision(target, slot) ?? slot.revision) === slot.revision;
}

function refreshAction({ outdated, replica }: Slot, { past }: WriteContext): Action {
  return outdated || replica?.release?.record !== past.recordUID ? 'Refresh' : undefined;
}

interface Decision {
  action: Write['action'];
  standing: Standing;
  slot: Slot;
  wave: string;
  turn: Turn | undefined;
}

function releaseFor({ action, standing, slot, wave, turn }: Decision, context: WriteContext): Release {
  const { record, past } = context;
  const { target } = standing;
  const staged = context.staged || undefined;
  const before = ownReplica(target, slot)?.release;
  if (action === 'Refresh' && before?.record === past.recordUID) return { ...before, staged };
  return {
    record: past.recordUID,
    round: record.bookkeeping.round,
    wave,
    cluster: target.uid,
    good: past.goodRevision(target, slot),
    staged,
    late: turn?.late || undefined,
    timedOut: (action === 'Hold' && standing.released && standing.overdue) || undefined,
  };
}
