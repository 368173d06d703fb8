import type { RolloutStrategy } from '#api';
import type { Cause, Release } from '#protocol';
import type { Assessment } from './assessment.js';
import { areWavesInDoubt } from './blockers.js';
import type { ClusterProgress } from './cluster-progress.js';
import type { WaveProgress } from './fleet-progress.js';
import type { Turn, Turns } from './gate.js';
import { goodRevisions, lineageOf, triedOn } from './lineage.js';
import { carriedBy, type Carried } from './pacing.js';
import { wayBack } from './rollback.js';
import { deliveredTo, isGated, isReleased, isSilent, outcomeOf, ownReplica } from './slots.js';
import type { FleetCluster, Slot } from './snapshot.js';
import type { Strategy, WaitingMode } from './strategy.js';
import { isInGroup } from './waves.js';

/** One replica to write, with the slot's revision. */
export interface Write {
  /**
   * `Release` gives the intended remediation and `Hold` gives inform, each with a new stamp. `Refresh` rewrites
   * the replica as it is, waiting or not, and keeps the stamp. `Preview` leaves it in force and adds the slot's copy
   * as its next revision, with `release` as it would be; `EndPreview` takes that away.
   */
  action: 'Release' | 'Hold' | 'Refresh' | 'Preview' | 'EndPreview';
  cluster: FleetCluster;
  slot: Slot;
  release: Release;
  /** The strategy in effect on that cluster. */
  strategy: RolloutStrategy | undefined;
}

type WriteContext = Assessment & { strategy: Strategy; nowMs: number };
type Action = Write['action'] | undefined;

/** One slot, with all that is known of its cluster. */
interface Place {
  progress: ClusterProgress;
  slot: Slot;
  wave: WaveProgress | undefined;
  carried: Carried;
  turn: Turn | undefined;
}

/** The writes that bring every replica in line with the decisions, releases first. */
export function planWrites(turns: Turns, context: WriteContext): Write[] {
  const urgent: Write[] = [];
  const others: Write[] = [];
  const visit = (progress: ClusterProgress, carried: Carried, wave?: WaveProgress): void => {
    const { cluster } = progress;
    const turn = progress.held ? turns.get(cluster.name) : undefined;
    for (const slot of cluster.slots) {
      const place = { progress, slot, wave, carried, turn };
      const action = actionFor(place, context);
      if (!action || (action === 'Hold' && slot.cannotInform)) continue;
      const changesCluster =
        action === 'Release' || (action === 'Hold' && (context.record.halt ?? slot.exception));
      (changesCluster ? urgent : others).push({
        action,
        cluster,
        slot,
        release: releaseFor(action, place, context),
        strategy: carried.strategy,
      });
    }
  };
  const { fleet, strategy } = context;
  for (const wave of fleet.waves) {
    const carried = carriedBy(strategy, wave.pacing.soakMs);
    for (const progress of wave.clusters) visit(progress, carried, wave);
  }
  for (const progress of new Set([...fleet.skipped, ...fleet.excepted]))
    visit(progress, carriedBy(strategy, strategy.soakMs));
  return urgent.concat(others);
}

function actionFor(place: Place, context: WriteContext): Action {
  const { progress, slot, turn } = place;
  const { cluster } = progress;
  if (slot.exception) return exceptedAction(place, context);
  if (context.restoring) return rollbackAction(place, context);
  if (progress.status === 'Skip') return skippedAction(place, context);
  // A waiting replica would make it look as if it had gone offline before its release.
  if (progress.lost && progress.held && !turn) return undefined;
  if (!isReleased(cluster, slot))
    return !isGated(slot) || turn ? 'Release' : holdAction(place, waitingModeOf(place, context), context);

  const unfinished = !context.past.finished(cluster, slot);
  // A cluster that never answered must not enforce a failed change when it returns.
  if (context.record.halt && unfinished && isGated(slot) && isSilent(slot) && !slot.cannotInform)
    return 'Hold';
  const outcome = outcomeOf(cluster, slot);
  if (progress.retrying && (outcome !== 'Succeeded' || (!cluster.reachable && unfinished))) return 'Release';
  return refreshAction(place, context);
}

/** A frozen cluster goes on enforcing what it has. So does one with OCM's agent, which knows no waiting. */
function waitingModeOf({ progress, slot }: Place, { holds: { waitingClusters } }: WriteContext): WaitingMode {
  if (slot.agent === 'OCM') return 'KeepPrevious';
  return progress.cluster.freeze && waitingClusters === 'Inform' ? 'Preview' : waitingClusters;
}

/** No exception holds back a switch to inform, and none lets a replica that was edited by hand stand. */
function exceptedAction(place: Place, context: WriteContext): Action {
  const { progress, slot } = place;
  const { cluster } = progress;
  const replica = ownReplica(cluster, slot);
  const holds = slot.exception?.action === 'Hold';
  // An agent goes on putting back a template that acts on delivery, so under Inform a harmless copy waits too.
  const waits = holds ? isGated(slot) : slot.enforces;
  const isThere = replica?.revision === slot.revision && replica.waiting === (!holds && waits);
  if (isThere) return context.restoring ? undefined : refreshAction(place, context);
  if (holds && !slot.replica?.edited && (waits || !slot.replica)) return undefined;
  return waits ? 'Hold' : 'Release';
}

function holdAction(place: Place, mode: WaitingMode, context: WriteContext): Action {
  const { progress, slot } = place;
  const replica = ownReplica(progress.cluster, slot);
  // Until its turn a leaver keeps what it has, also under Inform.
  if (slot.removes)
    return replica && !replica.edited ? previewAction(slot, mode !== 'KeepPrevious', context) : undefined;
  if (replica?.waiting) return replica.revision === slot.revision ? refreshAction(place, context) : 'Hold';
  if (context.blockers.some(({ keepsReplicas }) => keepsReplicas) && !slot.replica?.edited) return undefined;
  if (slot.replica?.edited || !slot.replica) return 'Hold';
  // OCM's replica goes on enforcing until its turn, so that a migration downgrades nobody.
  if (!slot.replica.release || context.holds.recovering) return undefined;
  return !replica || mode === 'Inform' ? 'Hold' : previewAction(slot, mode === 'Preview', context);
}

function previewAction({ replica, next }: Slot, wanted: boolean, { record }: WriteContext): Action {
  if (!wanted || !replica?.previews) return next && 'EndPreview';
  // The round tells a reader that cannot render copies whether this is the current rollout's preview.
  return next === 'Current' && replica.nextRound === record.bookkeeping.round ? undefined : 'Preview';
}

/** An offline cluster keeps what it has, unless that is a superseded change which it never saw. */
function skippedAction({ progress: { cluster }, slot }: Place, { past, holds }: WriteContext): Action {
  const replica = ownReplica(cluster, slot);
  if (!replica || replica.waiting || replica.revision === slot.revision || holds.recovering) return undefined;
  const unseen = isSilent(slot) && !past.finished(cluster, slot);
  return unseen && isGated(slot) && holds.staged ? 'Hold' : undefined;
}

function rollbackAction(place: Place, context: WriteContext): Action {
  const { progress, slot } = place;
  // An offline cluster with no replica has nothing to be put right.
  if (progress.status === 'Skip' && !slot.replica) return undefined;
  switch (wayBack(progress.cluster, slot, context.past)) {
    case 'Restore':
      return 'Release';
    case 'Hold':
      return awaitsUndo(place, context) ? 'Hold' : holdAction(place, 'Inform', context);
    case 'There':
      return slot.unstored ? undefined : refreshAction(place, context);
    case 'Lost':
      return undefined;
  }
}

/** One that a halt recalled waits already, and may have applied the change all the same. */
function awaitsUndo({ progress: { cluster }, slot }: Place, { past, strategy }: WriteContext): boolean {
  return (
    strategy.undoes && slot.replica?.release?.undo === undefined && triedOn(cluster, slot, past).length > 0
  );
}

function refreshAction(place: Place, context: WriteContext): Action {
  const { progress, slot, wave, carried } = place;
  const { release, waiting } = slot.replica ?? {};
  // Only a cluster in flight has a use for the strategy, so an edit of a FleetStrategy rewrites no other replica.
  const isBehind = wave && !waiting && !progress.finished && release?.terms !== carried.terms;
  return slot.outdated ||
    slot.next ||
    isBehind ||
    release?.record !== context.past.recordUID ||
    hasMoved(place, context) ||
    isDueAsking(place, context)
    ? 'Refresh'
    : undefined;
}

/** OCM's agent proves that it outlived a soak by answering to a new token. */
function isDueAsking({ progress, slot: { agent, replica } }: Place, { nowMs }: WriteContext): boolean {
  if (agent !== 'OCM' || !replica) return false;
  const askedAtMs = replica.release?.askedAtMs;
  if (replica.needsAsking) return askedAtMs === undefined;
  const { soakEndsAtMs = Infinity } = progress;
  return soakEndsAtMs <= nowMs && (askedAtMs ?? 0) < soakEndsAtMs;
}

/**
 * A replica records its wave, for an approval and a staged removal to go by. One in flight keeps its place, unless
 * that is no more, as when it was released before the policy had waves.
 */
function hasMoved({ progress, slot, wave }: Place, { strategy, blockers, fleet }: WriteContext): boolean {
  const recorded = slot.replica?.release?.wave;
  if (strategy.type === 'All' || !wave || isInGroup(recorded, wave.group) || areWavesInDoubt(blockers))
    return false;
  if (slot.replica?.waiting) return true;
  if (!strategy.stagedRemoval || strategy.stages) return false;
  return progress.finished || (!slot.removes && !fleet.waves.some(({ group }) => isInGroup(recorded, group)));
}

function releaseFor(action: Write['action'], place: Place, context: WriteContext): Release {
  const { progress, slot, wave, turn } = place;
  const { record, past } = context;
  const { cluster } = progress;
  const before = ownReplica(cluster, slot)?.release;
  if (action === 'Refresh' && before?.record === past.recordUID) return refreshed(before, place, context);
  const waits = action === 'Hold' || (action === 'Refresh' && slot.replica?.waiting === true);
  const cause = causeOf(action, place, context);
  const undoing = { record, past, undoes: context.strategy.undoes, staged: context.holds.staged };
  return {
    record: past.recordUID,
    round: record.bookkeeping.round,
    wave: wave?.name ?? before?.wave ?? '',
    cluster: cluster.uid,
    ...termsOf(place, context),
    cause,
    ...(action === 'Refresh'
      ? goodRevisions(cluster, slot, past)
      : lineageOf({ cluster, slot, cause, waits }, undoing)),
    late: turn?.late || undefined,
    timedOut: (cause === 'Recall' && progress.overdue) || undefined,
    ...(waits && inForce(cluster, slot)),
  };
}

function refreshed(before: Release, place: Place, context: WriteContext): Release {
  return {
    ...before,
    ...termsOf(place, context),
    cause: before.cause ?? 'Rollout',
    askedAtMs: isDueAsking(place, context) ? context.nowMs : before.askedAtMs,
    wave: place.wave && hasMoved(place, context) ? place.wave.name : before.wave,
  };
}

/** What must still be known of the policy if its record or its strategy is lost. */
function termsOf(
  { slot, carried }: Place,
  { holds, strategy }: WriteContext,
): Pick<Release, 'root' | 'terms' | 'staged' | 'stagedRemoval'> {
  return {
    root: slot.root,
    terms: carried.terms,
    staged: holds.hasHad === 'Waves' || undefined,
    stagedRemoval:
      strategy.stagedRemoval || (holds.strategyLost && slot.replica?.release?.stagedRemoval) || undefined,
  };
}

/** A waiting replica's spec says what is to come, so it carries along what the cluster has. */
function inForce(cluster: FleetCluster, slot: Slot): Pick<Release, 'prunes' | 'delivered'> {
  const delivered = deliveredTo(cluster.uid, slot.replica);
  // Under an exception people change the cluster by hand, so giving it the same templates again is a change.
  return {
    prunes: slot.replica?.prunes || undefined,
    delivered: delivered && slot.exception ? 'unknown' : delivered,
  };
}

function causeOf(
  action: Write['action'],
  { progress, slot, turn }: Place,
  { restoring }: WriteContext,
): Cause {
  if (action === 'Refresh') return slot.replica?.release?.cause ?? 'Rollout';
  if (slot.exception) return 'Exception';
  if (restoring) return 'Rollback';
  if (isReleased(progress.cluster, slot)) return action === 'Hold' ? 'Recall' : 'Retry';
  return slot.removes ?? (turn?.revert ? 'Revert' : 'Rollout');
}
