import { kubeTime, type RolloutReason, type RolloutRecord } from '#api';
import type { Board, Breach, WaveStanding } from './board.js';
import type { WaveCheck } from './checks.js';
import { dependencyOf, type Wait } from './gate.js';
import { outcomeOf } from './slots.js';
import type { Standing } from './standing.js';
import { listOf, plural } from './words.js';

/** The `RolledOut` condition's words. They hold no countdown, so an idle rollout is never rewritten. */
export interface Headline {
  reason: RolloutReason;
  message: string;
}

const names = (clusters: readonly Standing[]): string => listOf(clusters.map(({ target }) => target.name));

/** Rounded up, so that the time shown is never before the real one. */
const clock = (ms: number): string => kubeTime(Math.ceil(ms / 1000) * 1000);

export function waveTitle(wave: WaveStanding, { waves }: Board): string {
  return `Wave ${wave.number} of ${waves.length} (${wave.name})`;
}

export function describeWait(
  wait: Wait,
  board: Board,
  checks: readonly WaveCheck[],
  nowMs: number,
): Headline {
  const title = waveTitle(wait.wave, board);
  switch (wait.for) {
    case 'Approval':
      return { reason: 'WaitingForApproval', message: `${title} waits for approval` };
    case 'FreshChecks':
      return {
        reason: 'WaitingForChecks',
        message: `${title} waits for earlier waves' checks to pass again`,
      };
    case 'Window': {
      const { certain, untilMs } = wait.opening;
      const when = certain ? `until ${clock(untilMs)}` : 'with no opening in sight';
      return { reason: 'OutsideWindow', message: `${title} is outside its window or in a freeze ${when}` };
    }
    case 'Wave': {
      const { reason, message } = describeWave(wait.wave, checks, nowMs);
      return { reason, message: `${title} ${message}` };
    }
  }
}

function describeWave(wave: WaveStanding, checks: readonly WaveCheck[], nowMs: number): Headline {
  const refused = wave.clusters.filter(({ released, target }) => !released && target.refusal);
  if (refused[0]) {
    const message = `cannot write to ${names(refused)}: ${refused[0].target.refusal?.message}`;
    return { reason: 'ReplicaRefused', message };
  }
  const pending = wave.awaited.filter(({ status }) => status !== 'Succeeded' && status !== 'ToApply');
  if (pending.length > 0) return { reason: 'WaitingForClusters', message: describePending(pending) };

  const dependent = wave.clusters.filter(dependencyOf);
  if (dependent[0]) {
    const message = `waits for policy ${dependencyOf(dependent[0])} to be released on ${names(dependent)}`;
    return { reason: 'WaitingForDependency', message };
  }
  const soaking = wave.awaited.filter(({ soakEndsAtMs }) => soakEndsAtMs !== undefined);
  const endMs = soaking.reduce((latest, { soakEndsAtMs = 0 }) => Math.max(latest, soakEndsAtMs), 0);
  if (endMs > nowMs)
    return { reason: 'Soaking', message: `soaks until ${clock(endMs)} on ${names(soaking)}` };
  if (soaking.length > 0) {
    return {
      reason: 'WaitingForHeartbeat',
      message: `has soaked and waits for a heartbeat from ${names(soaking)}`,
    };
  }
  const open = checks
    .filter((entry) => entry.wave === wave && !entry.satisfied)
    .map(({ check }) => check.name);
  if (open.length > 0) return { reason: 'WaitingForChecks', message: `waits for check ${listOf(open)}` };
  const unreleased = wave.clusters.filter(({ released }) => !released);
  return { reason: 'WaitingForClusters', message: `is being released to ${names(unreleased)}` };
}

function describePending(pending: readonly Standing[]): string {
  const deadlineMs = pending.reduce(
    (first, { deadlineAtMs = Infinity }) => Math.min(first, deadlineAtMs),
    Infinity,
  );
  const regressed = pending.filter(({ progress }) => progress?.regressedAtMs !== undefined);
  const subject = regressed.length > 0 ? `${names(regressed)} to recover` : `${names(pending)} to succeed`;
  const deadline = deadlineMs === Infinity ? ', with no deadline' : ` by ${clock(deadlineMs)}`;
  return `waits for ${subject}${deadline}${firstComplaint(regressed.length > 0 ? regressed : pending)}`;
}

function firstComplaint(clusters: readonly Standing[]): string {
  for (const standing of clusters) {
    const complaint = complaintOf(standing);
    if (complaint) return `. ${standing.target.name}: ${complaint}`;
  }
  return '';
}

/** Why the cluster has not succeeded, in its own words where it has any. */
export function complaintOf({ target, released, status }: Standing): string | undefined {
  if (target.refusal && !released) return target.refusal.message;
  const error = target.slots.find((slot) => slot.error)?.error;
  if (error) return error;
  if (!target.reachable) return 'unreachable';
  const slot = released ? target.slots.find((each) => outcomeOf(target, each) !== 'Succeeded') : undefined;
  if (slot?.replica && slot.replica.outcome !== 'Unreported')
    return slot.replica.message ?? slot.replica.outcome;
  return status === 'TimeOut' ? 'no report' : undefined;
}

export function describeBreach({ clusters, allowed, wave }: Breach, board: Board): string {
  const scope = wave ? waveTitle(wave, board) : 'The rollout';
  const failures = `${plural(clusters.length, 'failure')} (${names(clusters)})`;
  return `${scope} has ${failures} and tolerates ${allowed || 'none'}${firstComplaint(clusters)}`;
}

export function describeFailedCheck({ check, wave, result }: WaveCheck, board: Board): string {
  return `${waveTitle(wave, board)} fails check ${check.name}: ${result?.message}`;
}

export function describeHalt(record: RolloutRecord, unrestored: readonly Standing[]): Headline {
  const { halt, rollback, lastSucceeded } = record;
  const next = 'Fix the policy, or retry';
  if (!rollback) return { reason: 'Halted', message: `Halted. ${halt?.message}. ${next}` };
  if (rollback.refusal) {
    return {
      reason: 'Halted',
      message: `Halted. ${halt?.message}. Not rolled back: ${rollback.refusal}. ${next}`,
    };
  }
  const except =
    unrestored.length > 0 ? `, except on ${names(unrestored)}, whose inputs have changed since` : '';
  const message = `Rolled back to revision ${lastSucceeded?.revision.slice(0, 8)}${except}. ${halt?.message}. ${next}`;
  return { reason: 'RolledBack', message };
}

export function describePause(waiting: readonly Standing[], by: string | undefined): Headline {
  return { reason: 'Paused', message: `Paused${by ? ` by ${by}` : ''}. Resume to release ${names(waiting)}` };
}

export function describeNonePassed(clusters: readonly Standing[]): Headline {
  return {
    reason: 'NonePassed',
    message: `No cluster has passed: ${names(clusters)}${firstComplaint(clusters)}`,
  };
}

export function describeSuccess(clusters: readonly Standing[]): string {
  const behind = clusters.filter(({ status }) => status !== 'Succeeded');
  const count = clusters.length - behind.length;
  if (behind.length === 0) return `Rolled out to ${plural(count, 'cluster')}`;
  return `Rolled out to ${count} of ${plural(clusters.length, 'cluster')}, without ${names(behind)}`;
}
