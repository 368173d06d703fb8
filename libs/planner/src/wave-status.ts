import type { RolloutRecord, WaveState, WaveStatus } from '#api';
import { approvalOf, approversOf } from './approvals.js';
import type { Assessment } from './assessment.js';
import { areWavesInDoubt } from './blockers.js';
import { isFailing, type ClusterProgress } from './cluster-progress.js';
import type { WaveProgress } from './fleet-progress.js';
import { hasPassed, type Turns } from './gate.js';
import { waveTitle } from './messages.js';
import { isRolledBack } from './orders.js';
import type { Strategy } from './strategy.js';
import { summarize } from './summary.js';
import { noted } from './timeline.js';
import { plural, timeOf } from './words.js';

type WaveContext = Assessment & { strategy: Strategy; turns: Turns };

/** The record with its waves as they stand. A wave that opens or passes goes on the timeline. */
export function recordWaves(context: WaveContext, nowMs: number): RolloutRecord {
  const { record, fleet, turns } = context;
  const opening = new Set<string>();
  for (const { wave, revert } of turns.values()) if (!revert) opening.add(wave);
  const now = record.halt || record.finishedAt ? undefined : timeOf(nowMs);
  const waves: WaveStatus[] = [];
  const news: Parameters<typeof noted>[2][] = [];
  for (const wave of fleet.waves) {
    const { name, previous, clusters } = wave;
    const status = statusOf(wave, context);
    const releasedAt = previous?.releasedAt ?? (opening.has(name) ? now : undefined);
    const passes = status.state === 'Passed' && clusters.some(({ finished }) => !finished);
    const passedAt = previous?.passedAt ?? (passes ? now : undefined);
    const title = waveTitle(wave, fleet);
    if (releasedAt !== previous?.releasedAt)
      news.push({
        type: 'WaveReleased',
        message: `${title} opened for ${plural(clusters.length, 'cluster')}`,
        wave: name,
      });
    if (passedAt !== previous?.passedAt)
      news.push({ type: 'WavePassed', message: `${title} passed`, wave: name });
    waves.push({ ...status, releasedAt, passedAt });
  }
  return noted({ ...record, waves }, nowMs, ...news);
}

function statusOf(wave: WaveProgress, context: WaveContext): WaveStatus {
  const { name, group, mandatory, clusters, awaited, away } = wave;
  const { record } = context;
  const needed = wave.pacing.approvals;
  let soakEndsAtMs = -Infinity;
  let deadlineAtMs = Infinity;
  for (const progress of record.halt || record.finishedAt ? [] : awaited) {
    soakEndsAtMs = Math.max(soakEndsAtMs, progress.soakEndsAtMs ?? -Infinity);
    if (progress.status !== 'Succeeded')
      deadlineAtMs = Math.min(deadlineAtMs, progress.deadlineAtMs ?? Infinity);
  }
  // A strategy that makes no sense is closed as if every wave needed an approval, but none would open it.
  const approval = context.strategy.problem ? undefined : approvalOf(wave, record);
  const nothingToApprove = approval === 'Required' && away.length === 0 && !clusters.some(({ held }) => held);
  return {
    name,
    group,
    state: isAbandoned(context) ? abandonedState(wave) : stateOf(wave, context),
    summary: summarize(clusters.length > 0 ? clusters : away),
    mandatory: mandatory || undefined,
    approval: nothingToApprove ? undefined : approval,
    approvals:
      needed > 1 && !nothingToApprove ? { needed, by: approversOf(wave, record).filter(Boolean) } : undefined,
    soakEndsAt: Number.isFinite(soakEndsAtMs) ? timeOf(soakEndsAtMs) : undefined,
    deadlineAt: Number.isFinite(deadlineAtMs) ? timeOf(deadlineAtMs) : undefined,
  };
}

/** A rollback to a chosen revision may follow another, so before its copies are read the clusters already lack the change. */
function isAbandoned({ restoring, record }: WaveContext): boolean {
  return restoring || (isRolledBack(record) && record.rollback?.to !== undefined);
}

/** A wave's state is about the change. What its clusters report of the revision that they went back to is not. */
function abandonedState({ previous }: WaveProgress): WaveState {
  const state = previous?.state ?? 'Waiting';
  return state === 'Progressing' || state === 'Soaking' ? 'Failed' : state;
}

function stateOf(wave: WaveProgress, { blockers, checks, failures, record }: WaveContext): WaveState {
  if (failures.waves.has(wave.name)) return 'Failed';
  if (wave.clusters.every(({ status, lost }) => status === 'ToApply' && !lost)) return 'Waiting';
  if (!hasPassed(wave, checks))
    return wave.awaited.every(({ status }) => status === 'Succeeded') ? 'Soaking' : 'Progressing';
  const { firstRound, round } = record.bookkeeping;
  const touched = wave.clusters.filter((progress) => isTouched(progress, firstRound ?? round));
  if (touched.length === 0) return wave.previous?.passedAt ? 'Passed' : 'Unchanged';
  if (!touched.some(({ passed, status }) => passed && status === 'Succeeded')) {
    if (touched.every(({ cluster }) => cluster.skipped)) return 'Skipped';
    return touched.some(isFailing) ? 'Failed' : 'Progressing';
  }
  return areWavesInDoubt(blockers) ? (wave.previous?.state ?? 'Waiting') : 'Passed';
}

function isTouched({ finished, cluster }: ClusterProgress, firstRound: number): boolean {
  return !finished || cluster.slots.some(({ replica }) => (replica?.release?.round ?? 0) >= firstRound);
}
