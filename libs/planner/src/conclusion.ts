import { ROLLOUT_LIMITS, type RolloutReason, type RolloutRecord } from '#api';
import { describeCycle } from './blockers.js';
import type { Draft } from './draft.js';
import type { Wait } from './gate.js';
import { BLANK_LEDGER } from './ledger.js';
import {
  describeHalt,
  describeNonePassed,
  describePause,
  describeSuccess,
  describeWait,
} from './messages.js';
import type { Headline } from './messages.js';
import { isRolledBack } from './orders.js';
import type { Situation } from './situation.js';
import type { Snapshot } from './snapshot.js';
import type { Standing } from './standing.js';
import { progressOf, summarize } from './summary.js';
import { listOf, timeOf } from './words.js';
import { canRestore, type Write } from './writes.js';

/** What a pass found, and what it decided. */
interface Decided extends Situation {
  writes: readonly Write[];
  wait: Wait | undefined;
  /** Why a removal is held. */
  removal: string | undefined;
}

const FAILED: ReadonlySet<RolloutReason> = new Set([
  'Halted',
  'RolledBack',
  'InvalidStrategy',
  'TooManyFailures',
  'CheckFailed',
  'NonePassed',
]);

/** Ends the rollout if nothing is left to wait for, and says where it stands. */
export function conclude(draft: Draft, snapshot: Snapshot, situation: Decided): void {
  const { record } = draft;
  const { board, clusters, wait, removal } = situation;
  let headline = whyNotDone(draft, snapshot, situation);
  if (!headline && !record.finishedAt) finish(draft, situation);
  headline ??= { reason: 'Succeeded', message: describeSuccess(clusters) };

  Object.assign(record, wording(headline, snapshot, removal));
  record.summary = summarize(board.skipped.length > 0 ? clusters.concat(board.skipped) : clusters);
  record.progress = progressOf(record.summary);
  const opening = headline.reason === 'OutsideWindow' && wait?.for === 'Window' ? wait.opening : undefined;
  record.nextWindowAt = opening?.certain ? timeOf(opening.untilMs) : undefined;
  if (headline.reason === 'WaitingForApproval' && wait)
    askForApproval(draft, wait.wave.name, headline.message);
}

/** A held removal, replicas that stay and a cycle are told beside whatever else is going on. */
function wording(
  { reason, message }: Headline,
  { cycle, departures }: Snapshot,
  removal: string | undefined,
): Pick<RolloutRecord, 'rolloutStatus' | 'reason' | 'message'> {
  const unended = FAILED.has(reason) ? 'Failed' : 'Progressing';
  const untold = reason !== 'Succeeded' && reason !== 'DependencyCycle' ? cycle : undefined;
  return {
    rolloutStatus: reason === 'Succeeded' ? 'Succeeded' : unended,
    reason: removal && !FAILED.has(reason) ? 'RemovalHeld' : reason,
    message: [removal, message, departures?.kept, untold && describeCycle(untold)].filter(Boolean).join('. '),
  };
}

function whyNotDone({ record, nowMs }: Draft, snapshot: Snapshot, situation: Decided): Headline | undefined {
  const { board, clusters, waiting, blockers, checks, wait, trouble } = situation;
  if (record.halt)
    return describeHalt(record, isRolledBack(record) && snapshot.restored ? unrestored(situation) : []);
  if (blockers[0]?.reason === 'InvalidStrategy') return blockers[0];
  if (clusters.length === 0) {
    const empty = whyNoClusters(snapshot, situation);
    const isHistory = record.finishedAt && empty.reason !== 'GovernedBySet' && empty.reason !== 'Disabled';
    return isHistory ? undefined : empty;
  }
  if (record.finishedAt) return undefined;
  if (trouble.headline) return trouble.headline;
  if (blockers[0]) return blockers[0];
  if (snapshot.orders.paused && waiting.length > 0)
    return describePause(waiting, snapshot.orders.pauseOrder?.by);
  if (wait) return describeWait(wait, board, checks, nowMs);
  if (!clusters.some(({ passed }) => passed)) {
    const undecided = clusters.filter(({ status }) => status === 'Progressing' || status === 'Succeeded');
    if (undecided.length === 0) return describeNonePassed(clusters);
    const message = `Waits for one of ${listOf(undecided.map(({ target }) => target.name))} to pass`;
    return { reason: 'WaitingForClusters', message };
  }
  return unsettled(snapshot, situation);
}

/** The end is final, so it waits for decisions that are being written and for replicas that change hands. */
function unsettled({ blockers, recordUID }: Snapshot, { writes }: Decided): Headline | undefined {
  const adopted = writes.filter(
    ({ slot, target }) => slot.replica?.release?.record !== recordUID && !target.refusal,
  );
  if (adopted.length > 0) {
    const message = `Takes over the replicas on ${listOf(adopted.map(({ target }) => target.name))}`;
    return { reason: 'WaitingForClusters', message };
  }
  return blockers.find(({ reason }) => reason === 'WaitingForPlacement');
}

function whyNoClusters({ facts, blockers }: Snapshot, { board }: Decided): Headline {
  if (facts.governedBy)
    return { reason: 'GovernedBySet', message: `Rolled out by ${listOf(facts.governedBy)}` };
  const offline = board.skipped.map(({ target }) => target.name);
  const why =
    offline.length > 0
      ? `${listOf(offline)} dropped out while offline`
      : 'bind it to a placement that selects some';
  return (
    blockers[0] ?? board.blockers[0] ?? { reason: 'NoClusters', message: `No cluster is placed: ${why}` }
  );
}

function unrestored({ clusters, past }: Decided): Standing[] {
  return clusters.filter(
    ({ target, released }) =>
      !released && target.slots.some((slot) => !slot.noWayBack && !canRestore(target, slot, past)),
  );
}

function finish(draft: Draft, { board, clusters }: Decided): void {
  const { record, nowMs } = draft;
  const { rolloutUID, revision, bookkeeping } = record;
  const away = [...board.skipped, ...board.absent].filter(({ progress }) => progress && !progress.passed);
  const tolerated = [
    ...away.map(({ target }) => ({ cluster: target.name, status: 'Skip' as const })),
    ...clusters
      .filter(({ status }) => status !== 'Succeeded')
      .map(({ target, status }) => ({ cluster: target.name, status })),
  ].slice(0, ROLLOUT_LIMITS.toleratedClusters);
  record.finishedAt = timeOf(nowMs);
  record.lastSucceeded = {
    rolloutUID,
    revision,
    round: bookkeeping.round,
    roots: bookkeeping.fingerprint.roots,
    at: record.finishedAt,
    tolerated: tolerated.length > 0 ? tolerated : undefined,
  };
  Object.assign(bookkeeping, BLANK_LEDGER, { newcomersOnly: undefined });
  draft.note('Succeeded', describeSuccess(clusters));
}

/** Once for each wave of a round, however often its gate closes and opens again. */
function askForApproval(draft: Draft, wave: string, message: string): void {
  const latest = draft.record.timeline?.findLast(
    (event) =>
      ['Started', 'Reopened'].includes(event.type) ||
      (event.type === 'ApprovalNeeded' && event.wave === wave),
  );
  if (latest?.type !== 'ApprovalNeeded') draft.note('ApprovalNeeded', message, { wave });
}
