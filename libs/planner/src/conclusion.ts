import type { RolloutReason, RolloutRecord } from '#api';
import type { Assessment } from './assessment.js';
import { describeCycle } from './blockers.js';
import type { Wait } from './gate.js';
import {
  describeHalt,
  describeNonePassed,
  describePause,
  describeStandingEdits,
  describeSuccess,
  describeWait,
} from './messages.js';
import type { Headline } from './messages.js';
import { pausedBy } from './orders.js';
import { storeLeftBehind, type LeftBehind } from './past.js';
import { findRestraints } from './restraints.js';
import { withRevision } from './revisions.js';
import { followRollback } from './rollback-progress.js';
import { namesOf } from './removals.js';
import type { Snapshot } from './snapshot.js';
import { NO_SOAKS } from './soaks.js';
import { progressOf, summarize } from './summary.js';
import { booked, noted } from './timeline.js';
import { listOf, timeOf } from './words.js';
import type { Write } from './writes.js';

/** What a pass found, and what it decided. */
interface Decided extends Assessment {
  writes: readonly Write[];
  wait: Wait | undefined;
  /** Why a removal is held. */
  removal: string | undefined;
}

const FAILED: ReadonlySet<RolloutReason> = new Set([
  'Halted',
  'RollingBack',
  'RolledBack',
  'RollbackFailed',
  'InvalidStrategy',
  'TooManyFailures',
  'CheckFailed',
  'NonePassed',
]);

/** Ends the rollout if nothing is left to wait for, and says where it stands. */
export function conclude(snapshot: Snapshot, decided: Decided, nowMs: number): RolloutRecord {
  const { fleet, clusters, wait, removal } = decided;
  const back = decided.restoring ? followRollback(decided, nowMs) : undefined;
  const unended = back?.headline ?? whyNotDone(snapshot, decided, nowMs);
  const headline = unended ?? { reason: 'Succeeded', message: describeSuccess(clusters) };
  const summary = summarize(fleet.skipped.length > 0 ? clusters.concat(fleet.skipped) : clusters);
  const opening = headline.reason === 'OutsideWindow' && wait?.for === 'Window' ? wait.opening : undefined;
  const { heldBy, message: restraints } = findRestraints(fleet, snapshot.departures.leavers);
  const record = {
    ...(unended || decided.record.finishedAt ? (back ?? decided).record : finish(decided, nowMs)),
    ...wording(headline, snapshot, { removal, restraints, edits: describeStandingEdits(clusters) }),
    heldBy,
    summary,
    progress: progressOf(summary),
    nextWindowAt: opening?.certain ? timeOf(opening.untilMs) : undefined,
  };
  return headline.reason === 'WaitingForApproval' && wait
    ? askForApproval(record, wait.wave, headline.message, nowMs)
    : record;
}

/** A held removal, freezes, exceptions, replicas that stay and a cycle are told beside whatever else is going on. */
function wording(
  { reason, message }: Headline,
  { cycle, departures }: Snapshot,
  { removal, restraints, edits }: Record<'removal' | 'restraints' | 'edits', string | undefined>,
): Pick<RolloutRecord, 'rolloutStatus' | 'reason' | 'message'> {
  const unended = FAILED.has(reason) ? 'Failed' : 'Progressing';
  const untold = reason !== 'Succeeded' && reason !== 'DependencyCycle' ? cycle : undefined;
  return {
    rolloutStatus: reason === 'Succeeded' ? 'Succeeded' : unended,
    reason: removal && !FAILED.has(reason) ? 'RemovalHeld' : reason,
    message: [removal, message, restraints, edits, departures.kept, untold && describeCycle(untold)]
      .filter(Boolean)
      .join('. '),
  };
}

function whyNotDone(snapshot: Snapshot, decided: Decided, nowMs: number): Headline | undefined {
  const { record, fleet, clusters, blockers, checks, wait, failures } = decided;
  if (record.halt) return describeHalt(record, clusters);
  if (blockers[0]?.reason === 'InvalidStrategy') return blockers[0];
  if (clusters.length === 0) {
    const empty = whyNoClusters(snapshot, decided);
    const isHistory = record.finishedAt && empty.reason !== 'GovernedBySet' && empty.reason !== 'Disabled';
    return isHistory ? undefined : empty;
  }
  if (record.finishedAt) return undefined;
  return (
    failures.headline ??
    blockers[0] ??
    whyPaused(snapshot, decided) ??
    (wait && describeWait(wait, fleet, checks, nowMs)) ??
    whyNonePassed(decided) ??
    whyUnsettled(snapshot, decided)
  );
}

/** After a record was lost, the change does not become the last good one either before someone has looked. */
function whyPaused({ orders }: Snapshot, { record, clusters, holds }: Decided): Headline | undefined {
  const waiting = orders.paused || holds.recovering ? clusters.filter(({ held }) => held) : [];
  if (waiting.length === 0 && !holds.recovering) return undefined;
  return describePause(waiting, holds.recovering ? { lostRecord: true } : pausedBy(record));
}

function whyNonePassed({ clusters }: Decided): Headline | undefined {
  if (clusters.some(({ passed }) => passed)) return undefined;
  const undecided = clusters.filter(({ status }) => status === 'Progressing' || status === 'Succeeded');
  if (undecided.length === 0) return describeNonePassed(clusters);
  const message = `Waits for one of ${listOf(undecided.map(({ cluster }) => cluster.name))} to pass`;
  return { reason: 'WaitingForClusters', message };
}

/** The end is final, so it waits for decisions that are being written and for replicas that change hands. */
function whyUnsettled({ blockers, recordUID, departures }: Snapshot, decided: Decided): Headline | undefined {
  const { writes, clusters } = decided;
  const refused = new Set(clusters.flatMap(({ refusal, cluster }) => (refusal ? cluster : [])));
  const adopted = writes.filter(
    ({ slot, cluster }) => slot.replica?.release?.record !== recordUID && !refused.has(cluster),
  );
  if (adopted.length > 0) {
    const message = `Takes over the replicas on ${listOf(adopted.map(({ cluster }) => cluster.name))}`;
    return { reason: 'WaitingForClusters', message };
  }
  return (
    blockers.find(({ reason }) => reason === 'WaitingForPlacement') ?? whyStillLeaving(departures, decided)
  );
}

/** Clusters that left later are part of the same removal, which must not end while they are in their grace period. */
function whyStillLeaving(
  { leavers }: Snapshot['departures'],
  { cleared, removal }: Decided,
): Headline | undefined {
  if (removal || !cleared.some(({ staged }) => staged)) return undefined;
  const going = new Set(cleared);
  const inGrace = leavers.filter((leaver) => leaver.staged && !leaver.heldBy && !going.has(leaver));
  if (inGrace.length === 0) return undefined;
  const names = listOf(namesOf(inGrace));
  return { reason: 'WaitingForClusters', message: `The removal waits out the grace period of ${names}` };
}

function whyNoClusters({ facts, blockers }: Snapshot, { fleet }: Decided): Headline {
  if (facts.governedBy)
    return { reason: 'GovernedBySet', message: `Rolled out by ${listOf(facts.governedBy)}` };
  if (fleet.excepted.length > 0 && blockers.length === 0)
    return { reason: 'NoClusters', message: 'No cluster is left that is not under an exception or offline' };
  const offline = fleet.skipped.map(({ cluster }) => cluster.name);
  const why =
    offline.length > 0
      ? `${listOf(offline)} dropped out while offline`
      : 'bind it to a placement that selects some';
  return (
    blockers[0] ?? fleet.blockers[0] ?? { reason: 'NoClusters', message: `No cluster is placed: ${why}` }
  );
}

function finish({ record, fleet, clusters }: Decided, nowMs: number): RolloutRecord {
  const { rolloutUID, revision, bookkeeping } = record;
  const leftBehind = [
    ...[...fleet.skipped.filter(({ passed }) => !passed), ...fleet.absent].map(
      ({ cluster, soak }): LeftBehind => [cluster.name, soak?.passed === false ? 'Skip' : 'ToApply'],
    ),
    ...clusters
      .filter(({ status }) => status !== 'Succeeded')
      .map(({ cluster, status }): LeftBehind => [cluster.name, status]),
  ];
  const at = timeOf(nowMs);
  const { round, fingerprint } = bookkeeping;
  const kept = { rolloutUID, revision, roots: fingerprint.roots, at };
  const lastSucceeded = { ...kept, round, ...storeLeftBehind(leftBehind) };
  const finished = booked(
    { ...record, finishedAt: at, expedited: undefined, lastSucceeded, revisions: withRevision(record, kept) },
    { ...NO_SOAKS, newcomersOnly: undefined, returners: undefined, undoable: undefined },
  );
  return noted(finished, nowMs, { type: 'Succeeded', message: describeSuccess(clusters) });
}

/** Once for each wave of a round, however often its gate closes and opens, and again after an approval has lapsed. */
function askForApproval(record: RolloutRecord, wave: string, message: string, nowMs: number): RolloutRecord {
  const group = record.waves.find(({ name }) => name === wave)?.group;
  const latest = record.timeline?.findLast(
    (event) =>
      ['Started', 'Reopened'].includes(event.type) ||
      (event.type === 'ApprovalNeeded' && event.wave === wave) ||
      (event.type === 'Approved' && (event.wave === wave || event.wave === group)),
  );
  return latest?.type === 'ApprovalNeeded'
    ? record
    : noted(record, nowMs, { type: 'ApprovalNeeded', message, wave });
}
