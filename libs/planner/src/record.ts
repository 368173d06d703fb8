import { digest, ROLLOUT_LIMITS, type PastRollout, type RolloutRecord } from '#api';
import { startsRollout } from './fingerprint.js';
import { editionOf, revisionName } from './revisions.js';
import { everyCluster } from './slots.js';
import type { Snapshot } from './snapshot.js';
import { describeChanges, settingsIn } from './strategy-changes.js';
import { emptySummary } from './summary.js';
import { booked, noted } from './timeline.js';
import { timeOf } from './words.js';

/** The stored record, unless it was restored onto another PolicyRollout. It may then be of any age. */
export function ownRecord({ record, recordUID }: Snapshot): RolloutRecord | undefined {
  return (record?.bookkeeping.recordUID ?? recordUID) === recordUID ? record : undefined;
}

/** The record that a pass starts from: the stored one with today's facts, or that of a new rollout. */
export function openRecord(snapshot: Snapshot, nowMs: number): RolloutRecord {
  const { fingerprint, recordUID, strategy } = snapshot;
  const { owners, observedGeneration, governedBy, inputs, ...books } = snapshot.facts;
  const stored = ownRecord(snapshot);
  const terms = digest([snapshot.ownStrategy, strategy.fleet, strategy.stages]).slice(0, 8);
  const settings = settingsIn(snapshot);
  const starts = !stored || startsRollout(stored, snapshot);
  const opened = starts ? newRollout(snapshot, timeOf(nowMs)) : stored;
  const record = booked(
    {
      ...opened,
      owners,
      observedGeneration,
      governedBy,
      inputs,
      revision: revisionName(fingerprint.sources, opened.bookkeeping.edition),
      strategy: strategy.problem ? undefined : strategy.type,
      fleetStrategy: strategy.fleet,
    },
    { recordUID, fingerprint, ...books, strategy: terms, settings },
  );
  if (!starts && (stored.bookkeeping.strategy ?? terms) !== terms) {
    const source = strategy.fleet ? `, under FleetStrategy ${strategy.fleet.name}` : '';
    return noted(record, nowMs, {
      type: 'StrategyChanged',
      message: `The strategy in effect changed${source}${describeChanges(stored.bookkeeping.settings, settings)}`,
    });
  }
  const placed = snapshot.fleet.waves.some(({ clusters }) => clusters.length > 0);
  const message = `Rollout of revision ${record.revision.slice(0, 8)} started`;
  return starts && (placed || !governedBy) ? noted(record, nowMs, { type: 'Started', message }) : record;
}

/** Soaks, deadlines and the last good rollout carry over. Halts, approvals, refusals and check results do not. */
function newRollout(snapshot: Snapshot, now: string): RolloutRecord {
  const { record: any, recordUID, fingerprint } = snapshot;
  const own = ownRecord(snapshot);
  const round = (own?.bookkeeping.round ?? roundOnReplicas(snapshot)) + 1;
  return {
    rolloutUID: rolloutUIDOf([recordUID, round]),
    revision: fingerprint.sources,
    rolloutStatus: 'Progressing',
    reason: 'NoClusters',
    message: '',
    summary: emptySummary(),
    startedAt: now,
    waves: [],
    owners: [],
    removal: own?.removal,
    lastSucceeded: own?.lastSucceeded,
    revisions: own?.revisions,
    timeline: any?.timeline,
    history: any && [asHistory(any, now), ...(any.history ?? [])].slice(0, ROLLOUT_LIMITS.history),
    bookkeeping: {
      ...own?.bookkeeping,
      ...OF_ONE_ROLLOUT,
      round,
      firstRound: round,
      fingerprint,
      edition: editionOf(snapshot, own),
      failedRounds: own && failedRoundsAfter(own),
    },
  };
}

export function rolloutUIDOf(seed: readonly unknown[]): string {
  return digest(seed).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function failedRoundsAfter(record: RolloutRecord): number[] | undefined {
  const { failedRounds, round } = record.bookkeeping;
  // A strategy that makes no sense says nothing against the change.
  const hasFailed = record.rolloutStatus === 'Failed' && record.reason !== 'InvalidStrategy';
  if (!hasFailed && !isUnprovenFix(record)) return failedRounds;
  return [...(failedRounds ?? []), round].slice(-ROLLOUT_LIMITS.history);
}

/**
 * It follows a failed change, and no wave has passed with it. A fix that edits two objects reaches the hub as two
 * revisions, and the first may ask for the bad change again. Were that one taken for sound, nothing would undo it.
 */
function isUnprovenFix({ rolloutUID, bookkeeping, waves, history, lastSucceeded }: RolloutRecord): boolean {
  if (!bookkeeping.failedRounds?.includes(bookkeeping.round - 1)) return false;
  // What fails after a rollout has Succeeded is a newcomer, and not the change.
  const followsSuccess = [rolloutUID, history?.[0]?.rolloutUID].some(
    (each) => each !== undefined && each === lastSucceeded?.rolloutUID,
  );
  return !followsSuccess && !waves.some(({ passedAt }) => passedAt);
}

const OF_ONE_ROLLOUT = {
  newcomersOnly: undefined,
  returners: undefined,
  refusals: undefined,
  advance: undefined,
  checksDueAt: undefined,
  retryingSince: undefined,
  retry: undefined,
  skips: undefined,
  expedite: undefined,
  approvers: undefined,
  rollback: undefined,
  rollbackPending: undefined,
  rolledBack: undefined,
  approvals: undefined,
  approvalTerms: undefined,
};

/** Counting from 1 again after someone wiped the status would repeat a rolloutUID, and revive its approvals. */
function roundOnReplicas({ fleet, recordUID }: Snapshot): number {
  return everyCluster(fleet)
    .flatMap(({ slots }) => slots.map(({ replica }) => replica?.release))
    .reduce((latest, release) => Math.max(latest, release?.record === recordUID ? release.round : 0), 0);
}

/** How the rollout would go down in history, were another to start now. */
export function asHistory(record: RolloutRecord, now: string): PastRollout {
  const { rolloutUID, revision, startedAt, message } = record;
  const ended = (outcome: PastRollout['outcome'], finishedAt: string): PastRollout => {
    return { rolloutUID, revision, startedAt, finishedAt, outcome, message };
  };
  if (record.rollback && record.reason === 'RolledBack') return ended('RolledBack', record.rollback.at);
  if (record.halt) return ended('Halted', record.halt.at);
  const { lastSucceeded } = record;
  return lastSucceeded?.rolloutUID === rolloutUID
    ? ended('Succeeded', lastSucceeded.at)
    : ended('Superseded', now);
}

/** Begins another round of the same rollout, for the clusters that came after its end. */
export function reopened(record: RolloutRecord, nowMs: number, message: string): RolloutRecord {
  const open = { ...record, finishedAt: undefined, waves: [], checks: undefined };
  const round = record.bookkeeping.round + 1;
  return noted(booked(open, { round, newcomersOnly: true }), nowMs, { type: 'Reopened', message });
}
