import { kubeTime, type RolloutReason, type RolloutRecord } from '#api';
import type { Breach } from './budgets.js';
import type { FleetProgress, WaveProgress } from './fleet-progress.js';
import type { WaveCheck } from './checks.js';
import { dependencyOf, type Wait } from './gate.js';
import { isSilent, outcomeOf } from './slots.js';
import type { ClusterProgress } from './cluster-progress.js';
import { INFORM_IS_UNSAFE, listOf, plural } from './words.js';

/** The `RolledOut` condition's words. They hold no countdown, so an idle rollout is never rewritten. */
export interface Headline {
  reason: RolloutReason;
  message: string;
}

export const namesOf = (clusters: readonly ClusterProgress[]): string =>
  listOf(clusters.map(({ cluster }) => cluster.name));

const isLeaving = ({ cluster }: ClusterProgress): boolean => cluster.slots.some(({ removes }) => removes);

/** Rounded up, so that the time shown is never before the real one. */
const clock = (ms: number): string => kubeTime(Math.ceil(ms / 1000) * 1000);

export function waveTitle(wave: WaveProgress, { waves }: FleetProgress): string {
  return `Wave ${wave.number} of ${waves.length} (${wave.name})`;
}

export function describeWait(
  wait: Wait,
  fleet: FleetProgress,
  checks: readonly WaveCheck[],
  nowMs: number,
): Headline {
  const wave = fleet.waves.find(({ name }) => name === wait.wave) as WaveProgress;
  const title = waveTitle(wave, fleet);
  switch (wait.for) {
    case 'Approval':
      return { reason: 'WaitingForApproval', message: `${title} waits for approval${asideOnApproval(wave)}` };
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
      const { reason, message } = describeWave(wave, checks, nowMs);
      const isAlone =
        fleet.bypassedStage !== undefined &&
        fleet.waves.some(({ clusters }) => clusters.some(({ held }) => held));
      const aside = isAlone
        ? `. The change reaches no cluster of stage ${fleet.bypassedStage}, so one goes alone first`
        : '';
      const removal = wave.clusters.length > 0 && wave.clusters.every(isLeaving) ? ' of a removal' : '';
      return { reason, message: `${title}${removal} ${message}${aside}` };
    }
  }
}

function asideOnApproval(wave: WaveProgress): string {
  const { approvals, inPlaceOf } = wave.pacing;
  const people = approvals > 1 ? ` by ${approvals} different people` : '';
  const why = inPlaceOf ? `, in place of group ${inPlaceOf}, which has no clusters. Check its selector` : '';
  return `${people}${objectOfApproval(wave)}${why}`;
}

function objectOfApproval({ clusters, away }: WaveProgress): string {
  const waiting = clusters.filter(({ held }) => held);
  if (waiting.length === 0) return ` for ${namesOf(away)}, offline at present`;
  const leaving = waiting.filter(isLeaving);
  return leaving.length > 0 ? ` to prune the policy's objects on ${namesOf(leaving)}` : '';
}

function describeWave(wave: WaveProgress, checks: readonly WaveCheck[], nowMs: number): Headline {
  const refused = wave.clusters.filter(({ refusal }) => refusal);
  if (refused[0]) {
    const message = `cannot write to ${namesOf(refused)}: ${refused[0].refusal?.message}`;
    return { reason: 'ReplicaRefused', message };
  }
  const pending = wave.awaited.filter(({ status }) => status !== 'Succeeded' && status !== 'ToApply');
  if (pending.length > 0) return { reason: 'WaitingForClusters', message: describePending(pending, wave) };

  const dependent = wave.clusters.filter(dependencyOf);
  if (dependent[0]) {
    const message = `waits for policy ${dependencyOf(dependent[0])} to be released on ${namesOf(dependent)}`;
    return { reason: 'WaitingForDependency', message };
  }
  const soaking = wave.awaited.filter(({ soakEndsAtMs }) => soakEndsAtMs !== undefined);
  const endMs = soaking.reduce((latest, { soakEndsAtMs = 0 }) => Math.max(latest, soakEndsAtMs), 0);
  if (endMs > nowMs)
    return { reason: 'Soaking', message: `soaks until ${clock(endMs)} on ${namesOf(soaking)}` };
  if (soaking.length > 0) {
    const isOcms = soaking.every(({ cluster }) => cluster.slots.some(({ agent }) => agent === 'OCM'));
    const sign = isOcms ? "a second report from OCM's agent on" : 'a heartbeat from';
    return { reason: 'WaitingForHeartbeat', message: `has soaked and waits for ${sign} ${namesOf(soaking)}` };
  }
  const open = checks
    .filter((entry) => entry.wave.name === wave.name && !entry.satisfied)
    .map(({ check }) => check.name);
  if (open.length > 0) return { reason: 'WaitingForChecks', message: `waits for check ${listOf(open)}` };
  if (wave.clusters.some(({ held, cluster }) => held && cluster.freeze))
    return { reason: 'Frozen', message: 'is frozen' };
  const unreleased = wave.clusters.filter(({ released }) => !released);
  return { reason: 'WaitingForClusters', message: `is being released to ${namesOf(unreleased)}` };
}

function describePending(pending: readonly ClusterProgress[], { pacing }: WaveProgress): string {
  const deadlineMs = pending.reduce(
    (first, { deadlineAtMs = Infinity }) => Math.min(first, deadlineAtMs),
    Infinity,
  );
  const regressed = pending.filter(({ soak }) => soak?.regressedAtMs !== undefined);
  const subject =
    regressed.length > 0 ? `${namesOf(regressed)} to recover` : `${namesOf(pending)} to succeed`;
  // A deadline runs from a release, which is recorded before it is written.
  const none = pacing.deadlineMs === Infinity ? ', with no deadline' : '';
  const deadline = deadlineMs === Infinity ? none : ` by ${clock(deadlineMs)}`;
  return `waits for ${subject}${deadline}${firstComplaint(regressed.length > 0 ? regressed : pending)}`;
}

export function firstComplaint(clusters: readonly ClusterProgress[]): string {
  for (const progress of clusters) {
    const complaint = complaintOf(progress);
    if (complaint) return `. ${progress.cluster.name}: ${complaint}`;
  }
  return '';
}

/** Why the cluster has not succeeded, in its own words where it has any. */
export function complaintOf({ cluster, released, status, refusal }: ClusterProgress): string | undefined {
  if (refusal) return refusal.message;
  const faulty = cluster.slots.find(({ error }) => error);
  if (faulty) return `${faulty.error} (policy ${faulty.policy})`;
  if (!cluster.reachable) return 'unreachable';
  const behind = released ? cluster.slots.filter((slot) => outcomeOf(cluster, slot) !== 'Succeeded') : [];
  const reporting = behind.filter(({ replica }) => replica?.outcome !== 'Unreported' || replica.silence);
  // A member that only waits for another is not the one to look at.
  const slot =
    reporting.find(({ replica }) => replica?.outcome === 'Failed') ??
    reporting.find(({ replica }) => replica?.outcome !== 'Pending') ??
    reporting[0];
  if (slot?.replica) {
    const { silence, message = silence, outcome, template } = slot.replica;
    return `${slot.awaitsHealth ? 'its health is yet to be judged' : (message ?? outcome)} (policy ${slot.policy}${template ? `, template ${template}` : ''})`;
  }
  const silent = behind.length > 0 ? ` (policy ${listOf(behind.map(({ policy }) => policy))})` : '';
  const agent = behind[0]?.agent === 'OCM' ? " from OCM's agent" : '';
  return status === 'TimeOut' ? `no report${agent}${silent}` : undefined;
}

export function describeBreach({ clusters, allowed, wave }: Breach, fleet: FleetProgress): string {
  const scope = wave ? waveTitle(wave, fleet) : 'The rollout';
  const failures = `${plural(clusters.length, 'failure')} (${namesOf(clusters)})`;
  return `${scope} has ${failures} and tolerates ${allowed || 'none'}${firstComplaint(clusters)}`;
}

export function describeFailedCheck({ check, wave, result }: WaveCheck, fleet: FleetProgress): string {
  return `${waveTitle(wave, fleet)} fails check ${check.name}: ${result?.message}`;
}

export function describeHalt(
  { halt, rollback }: RolloutRecord,
  clusters: readonly ClusterProgress[],
): Headline {
  const next = 'Fix the policy, or retry';
  if (rollback && !rollback.refusal)
    return { reason: 'RollingBack', message: `A rollback is beginning. ${halt?.message}` };
  const refused = rollback ? `Not rolled back: ${rollback.refusal}. ` : '';
  const unrecalled = clusters.filter(
    ({ cluster, released, finished }) =>
      released && !finished && cluster.slots.some((slot) => slot.cannotInform && isSilent(slot)),
  );
  const stays =
    unrecalled.length > 0 ? `The change stays released to ${namesOf(unrecalled)}, ${INFORM_IS_UNSAFE}. ` : '';
  return { reason: 'Halted', message: `Halted. ${halt?.message}. ${refused}${stays}${next}` };
}

/** The hub answers an edit with an inform copy. Where it cannot, the edit stands, and someone must know. */
export function describeStandingEdits(clusters: readonly ClusterProgress[]): string | undefined {
  const edited = clusters.filter(
    ({ cluster, held }) =>
      held && cluster.slots.some(({ cannotInform, replica }) => cannotInform && replica?.edited),
  );
  if (edited.length === 0) return undefined;
  return `A replica that was edited by hand stays in force on ${namesOf(edited)}, ${INFORM_IS_UNSAFE}. Roll back or revert to replace it`;
}

export function describePause(
  waiting: readonly ClusterProgress[],
  { by, lostRecord }: { by?: string; lostRecord?: boolean },
): Headline {
  const why = lostRecord
    ? ', because its record was deleted or restored while a change was unfinished, paused, halted or rolled back. ' +
      'Check that the policy is the one that you want'
    : by && ` by ${by}`;
  const leaving = waiting.filter(isLeaving);
  const staying = waiting.filter((progress) => !isLeaving(progress));
  const steps = [
    staying.length > 0 && `release ${namesOf(staying)}`,
    leaving.length > 0 && `prune the policy's objects on ${namesOf(leaving)}`,
  ];
  const next = steps.filter(Boolean).join(', and to ') || 'go on';
  return { reason: 'Paused', message: `Paused${why ?? ''}. Resume to ${next}` };
}

export function describeNonePassed(clusters: readonly ClusterProgress[]): Headline {
  return {
    reason: 'NonePassed',
    message: `No cluster has passed: ${namesOf(clusters)}${firstComplaint(clusters)}`,
  };
}

export function describeSuccess(clusters: readonly ClusterProgress[]): string {
  const behind = clusters.filter(({ status }) => status !== 'Succeeded');
  const count = clusters.length - behind.length;
  if (clusters.length > 0 && clusters.every(({ cluster }) => cluster.slots.every(({ removes }) => removes)))
    return `Removed from ${count} of ${plural(clusters.length, 'cluster')}`;
  if (behind.length === 0) return `Rolled out to ${plural(count, 'cluster')}`;
  return `Rolled out to ${count} of ${plural(clusters.length, 'cluster')}, without ${namesOf(behind)}`;
}
