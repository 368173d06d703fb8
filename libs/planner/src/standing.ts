import { ROLLOUT_LIMITS, type ClusterRolloutStatus, type RolloutRecord } from '#api';
import type { Ledger, Progress } from './ledger.js';
import { evidenceOf, isReleased, outcomeOf, ownReplica, type Past } from './slots.js';
import type { Outcome, Target } from './snapshot.js';
import type { Strategy } from './strategy.js';
import { msOf } from './words.js';

/** Where one cluster stands. */
export interface Standing {
  target: Target;
  status: ClusterRolloutStatus;
  /** Every replica that it should hold is released. */
  released: boolean;
  /** Some copy enforces there. */
  enforces: boolean;
  /** Some copy that enforces is still to be released, so the cluster waits for its turn. */
  held: boolean;
  /** It finished an earlier round with what it holds, so it counts as passed whatever it reports. */
  finished: boolean;
  passed: boolean;
  /** It is Failed or TimeOut, and past its deadline. */
  overdue: boolean;
  /** It is due a new stamp and deadline. */
  retrying: boolean;
  /** It holds a release that no finished rollout accounts for, of any revision. */
  progress: Progress | undefined;
  deadlineAtMs: number | undefined;
  soakEndsAtMs: number | undefined;
}

export interface Assessment {
  strategy: Strategy;
  record: RolloutRecord;
  past: Past;
  ledger: Ledger;
  /** The time against which deadlines are judged; -Infinity while none may expire. */
  judgedAtMs: number;
}

export function isFailing({ status }: Standing): boolean {
  return status === 'Failed' || status === 'TimeOut';
}

export function assess(target: Target, context: Assessment): Standing {
  const evidence = evidenceOf(target, context.past);
  const progress = evidence && context.ledger.track(target, evidence);
  let released = true;
  let enforces = false;
  let held = false;
  for (const slot of target.slots) {
    const done = isReleased(target, slot);
    released &&= done;
    enforces ||= slot.enforces;
    held ||= slot.enforces && !done;
  }
  const standing: Standing = {
    target,
    status: 'ToApply',
    released,
    enforces,
    held,
    finished: released && !progress,
    passed: released && (progress?.passed ?? true),
    overdue: false,
    retrying: false,
    progress,
    deadlineAtMs: undefined,
    soakEndsAtMs: undefined,
  };
  if (!released) assessUnreleased(standing, context);
  else if (progress) assessReleased(standing, progress, context);
  else standing.status = finishedStatus(target, context);
  return standing;
}

function assessReleased(standing: Standing, progress: Progress, context: Assessment): void {
  const { strategy, record, judgedAtMs } = context;
  if (progress.passed) {
    standing.status = 'Succeeded';
    return;
  }
  const deadlineAtMs = (progress.regressedAtMs ?? progress.stampMs) + strategy.deadlineMs;
  const late = judgedAtMs >= deadlineAtMs;
  standing.status = statusOf(progress.outcome, late, standing.target.reachable);
  if (progress.soakingSinceMs !== undefined)
    standing.soakEndsAtMs = progress.soakingSinceMs + strategy.soakMs;
  if (isFailing(standing) && progress.stampMs <= (msOf(record.bookkeeping.retryingSince) ?? -Infinity)) {
    standing.status = 'Progressing';
    standing.retrying = true;
    return;
  }
  standing.overdue = late && isFailing(standing);
  if (deadlineAtMs !== Infinity) standing.deadlineAtMs = deadlineAtMs;
}

function statusOf(outcome: Outcome, late: boolean, reachable: boolean): ClusterRolloutStatus {
  if (late && (outcome === 'Unreported' || outcome === 'Pending' || !reachable)) return 'TimeOut';
  if (outcome === 'Failed' || (late && outcome === 'NonCompliant')) return 'Failed';
  return outcome === 'Succeeded' ? 'Succeeded' : 'Progressing';
}

function assessUnreleased(standing: Standing, { strategy, record, judgedAtMs }: Assessment): void {
  const { target } = standing;
  if (record.halt && wasRecalled(target, record)) {
    standing.status = 'TimeOut';
  } else if (target.refusal) {
    // Its turn has come, so it holds a slot and can time out like a cluster that never answers.
    const sinceMs = Math.max(target.refusal.sinceMs, msOf(record.bookkeeping.retryingSince) ?? 0);
    const deadlineAtMs = sinceMs + strategy.deadlineMs;
    standing.overdue = judgedAtMs >= deadlineAtMs;
    standing.status = standing.overdue ? 'TimeOut' : 'Progressing';
    if (deadlineAtMs !== Infinity) standing.deadlineAtMs = deadlineAtMs;
  }
}

/** A halt of this round sent it back to waiting, because it never reported. */
export function wasRecalled(target: Target, record: RolloutRecord): boolean {
  return target.slots.some((slot) => {
    const release = ownReplica(target, slot)?.release;
    return release?.timedOut && release.round === record.bookkeeping.round;
  });
}

/** A finished rollout is history: drift changes no status, though a cluster that was left behind may catch up. */
function finishedStatus(target: Target, { past, record }: Assessment): ClusterRolloutStatus {
  const listIsFull = record.lastSucceeded?.tolerated?.length === ROLLOUT_LIMITS.toleratedClusters;
  const tolerated = past.tolerated(target.name);
  if (!tolerated && !listIsFull) return 'Succeeded';
  const outcomes = target.slots.map((slot) => outcomeOf(target, slot));
  if (outcomes.every((outcome) => outcome === 'Succeeded')) return 'Succeeded';
  return tolerated ?? (outcomes.includes('Unreported') ? 'TimeOut' : 'Failed');
}
