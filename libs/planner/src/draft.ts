import { digest, ROLLOUT_LIMITS } from '#api';
import type { PastRollout, RolloutEvent, RolloutEventType, RolloutRecord } from '#api';
import { startsRollout } from './fingerprint.js';
import type { Snapshot } from './snapshot.js';
import { emptySummary } from './summary.js';
import { timeOf } from './words.js';

/** The record that a pass is writing. It starts as a copy, so the stored one is never changed. */
export class Draft {
  readonly record: RolloutRecord;
  /** What this pass added to the timeline. */
  readonly events: RolloutEvent[] = [];

  constructor(
    snapshot: Snapshot,
    readonly nowMs: number,
  ) {
    const { record: stored, fingerprint, facts } = snapshot;
    const starts = !stored || startsRollout(stored.bookkeeping.fingerprint, fingerprint);
    const base = starts ? newRollout(snapshot, timeOf(nowMs)) : stored;
    const { clusterSets, ...seen } = facts;
    this.record = {
      ...base,
      governedBy: undefined,
      inputs: undefined,
      ...seen,
      revision: fingerprint.sources,
      strategy: snapshot.strategy.problem ? undefined : snapshot.strategy.type,
      bookkeeping: { ...base.bookkeeping, fingerprint, clusterSets },
    };
    const placed = snapshot.fleet.waves.some(({ targets }) => targets.length > 0);
    if (starts && (placed || !facts.governedBy)) {
      this.note('Started', `Rollout of revision ${fingerprint.sources.slice(0, 8)} started`);
    }
  }

  note(type: RolloutEventType, message: string, details: { wave?: string; by?: string } = {}): void {
    const { timeline = [], rolloutUID } = this.record;
    const id = (timeline.at(-1)?.id ?? 0) + 1;
    const event = { id, at: timeOf(this.nowMs), type, rolloutUID, message, ...details };
    this.events.push(event);
    this.record.timeline = [...timeline, event].slice(-ROLLOUT_LIMITS.timeline);
  }

  halt(message: string, clusters?: readonly string[]): void {
    this.record.halt = {
      at: timeOf(this.nowMs),
      message,
      clusters: clusters?.slice(0, ROLLOUT_LIMITS.statusRows),
    };
    this.note('Halted', message);
  }

  /** Begins another round of the same rollout, for the clusters that came after its end. */
  reopen(message: string): void {
    const { record } = this;
    record.finishedAt = undefined;
    record.waves = [];
    record.checks = undefined;
    record.bookkeeping.round++;
    record.bookkeeping.newcomersOnly = true;
    this.note('Reopened', message);
  }
}

/** Soaks, deadlines and the last good rollout carry over. Halts, approvals and check results do not. */
function newRollout(snapshot: Snapshot, now: string): RolloutRecord {
  const { record: past, recordUID, fingerprint } = snapshot;
  const round = (past?.bookkeeping.round ?? roundOnReplicas(snapshot)) + 1;
  const { holding, cohorts, seenVersion, soakMs, releasing, paused, removalConfirmedAt } =
    past?.bookkeeping ?? {};
  return {
    rolloutUID: digest([recordUID, round]).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    revision: fingerprint.sources,
    rolloutStatus: 'Progressing',
    reason: 'NoClusters',
    message: '',
    summary: emptySummary(),
    startedAt: now,
    waves: [],
    owners: [],
    removal: past?.removal,
    lastSucceeded: past?.lastSucceeded,
    timeline: past?.timeline,
    history: past && [asHistory(past, now), ...(past.history ?? [])].slice(0, ROLLOUT_LIMITS.history),
    bookkeeping: {
      round,
      fingerprint,
      holding,
      cohorts,
      seenVersion,
      soakMs,
      releasing,
      paused,
      removalConfirmedAt,
    },
  };
}

/** Counting from 1 again after someone wiped the status would repeat a rolloutUID, and revive its approvals. */
function roundOnReplicas({ fleet, recordUID }: Snapshot): number {
  return [...fleet.waves.flatMap(({ targets }) => targets), ...fleet.offline, ...fleet.absent]
    .flatMap(({ slots }) => slots.map(({ replica }) => replica?.release))
    .reduce((latest, release) => Math.max(latest, release?.record === recordUID ? release.round : 0), 0);
}

function asHistory(record: RolloutRecord, now: string): PastRollout {
  const { rolloutUID, revision, startedAt, message } = record;
  const ended = (outcome: PastRollout['outcome'], finishedAt: string): PastRollout => {
    return { rolloutUID, revision, startedAt, finishedAt, outcome, message };
  };
  if (record.rollback && !record.rollback.refusal) return ended('RolledBack', record.rollback.at);
  if (record.halt) return ended('Halted', record.halt.at);
  const { lastSucceeded } = record;
  return lastSucceeded?.rolloutUID === rolloutUID
    ? ended('Succeeded', lastSucceeded.at)
    : ended('Superseded', now);
}
