import type { ClusterRolloutStatus, RolloutRecord } from '#api';
import { evidenceOf } from './evidence.js';
import type { Past } from './past.js';
import type { RefusalReader } from './refusals.js';
import { isGated, isReleased, outcomeOf, ownReplica } from './slots.js';
import type { FleetCluster, RefusedWrite, ReplicaOutcome } from './snapshot.js';
import type { Soak, SoakTracker } from './soaks.js';
import type { Strategy } from './strategy.js';
import { msOf } from './words.js';

/** Where one cluster stands. */
export interface ClusterProgress {
  cluster: FleetCluster;
  status: ClusterRolloutStatus;
  /** Every replica that it should hold is released. */
  released: boolean;
  /** Some copy enforces there. */
  enforces: boolean;
  /** Some copy must wait for the cluster's turn. */
  held: boolean;
  /** It finished an earlier round with what it holds, so it counts as passed whatever it reports. */
  finished: boolean;
  passed: boolean;
  /** It is Failed or TimeOut, and past its deadline. */
  overdue: boolean;
  /** It is offline in an open wave, and has lost a replica. */
  lost?: true;
  /** It is due a new stamp and deadline. */
  retrying: boolean;
  /** It holds a release that no finished rollout accounts for, of any revision. */
  soak: Soak | undefined;
  /** Only while it is not released. */
  refusal: RefusedWrite | undefined;
  deadlineAtMs: number | undefined;
  soakEndsAtMs: number | undefined;
}

export interface ProgressContext {
  strategy: Strategy;
  /** Of the cluster's wave. */
  pace: { name?: string; soakMs: number; deadlineMs: number };
  record: RolloutRecord;
  past: Past;
  trackSoak: SoakTracker;
  refusalOf: RefusalReader;
  /** The time against which deadlines are judged; -Infinity while none may expire. */
  judgedAtMs: number;
}

type Timing = Pick<ClusterProgress, 'status'> &
  Partial<Pick<ClusterProgress, 'overdue' | 'retrying' | 'deadlineAtMs' | 'soakEndsAtMs'>>;

const SUCCEEDED: Timing = { status: 'Succeeded' };
const TO_APPLY: Timing = { status: 'ToApply' };

export function isFailing({ status }: Pick<ClusterProgress, 'status'>): boolean {
  return status === 'Failed' || status === 'TimeOut';
}

export function progressOfCluster(cluster: FleetCluster, context: ProgressContext): ClusterProgress {
  const evidence = evidenceOf(cluster, context.past);
  const soak = evidence && context.trackSoak(cluster, evidence, context.pace);
  let released = true;
  let enforces = false;
  let held = false;
  for (const slot of cluster.slots) {
    const done = isReleased(cluster, slot);
    released &&= done;
    enforces ||= slot.enforces;
    held ||= !done && isGated(slot);
  }
  const refusal = released ? undefined : context.refusalOf(cluster);
  let timing: Timing;
  if (!released) timing = timeUnreleased(cluster, refusal, context);
  else timing = soak ? timeReleased(cluster, soak, context) : timeFinished(cluster, context);
  return {
    cluster,
    status: timing.status,
    released,
    enforces,
    held,
    finished: released && !soak,
    passed: released && (soak?.passed ?? true),
    overdue: timing.overdue ?? false,
    retrying: timing.retrying ?? false,
    soak,
    refusal,
    deadlineAtMs: timing.deadlineAtMs === Infinity ? undefined : timing.deadlineAtMs,
    soakEndsAtMs: timing.soakEndsAtMs,
  };
}

function timeReleased(cluster: FleetCluster, soak: Soak, context: ProgressContext): Timing {
  if (soak.passed) return SUCCEEDED;
  const { pace, record, judgedAtMs } = context;
  const { stampMs, outcome } = soak.evidence;
  const deadlineAtMs = (soak.regressedAtMs ?? stampMs) + pace.deadlineMs;
  const late = judgedAtMs >= deadlineAtMs;
  const status = statusOf(outcome, late, cluster.reachable);
  const failing = isFailing({ status });
  const soakEndsAtMs = soak.soakingSinceMs && soak.soakingSinceMs + pace.soakMs;
  if (failing && stampMs <= (msOf(record.bookkeeping.retryingSince) ?? -Infinity))
    return { status: 'Progressing', retrying: true, soakEndsAtMs };
  return { status, overdue: late && failing, deadlineAtMs, soakEndsAtMs };
}

function statusOf(outcome: ReplicaOutcome, late: boolean, reachable: boolean): ClusterRolloutStatus {
  if (late && (outcome === 'Unreported' || outcome === 'Pending' || !reachable)) return 'TimeOut';
  if (outcome === 'Succeeded') return 'Succeeded';
  return outcome === 'Failed' || late ? 'Failed' : 'Progressing';
}

function timeUnreleased(
  cluster: FleetCluster,
  refusal: RefusedWrite | undefined,
  { pace, record, judgedAtMs }: ProgressContext,
): Timing {
  if (record.halt && wasRecalled(cluster, record)) return { status: 'TimeOut' };
  if (!refusal) return TO_APPLY;
  // Its turn has come, so it holds a slot and can time out like a cluster that never answers.
  const sinceMs = Math.max(refusal.sinceMs, msOf(record.bookkeeping.retryingSince) ?? 0);
  const deadlineAtMs = sinceMs + pace.deadlineMs;
  const overdue = judgedAtMs >= deadlineAtMs;
  return { status: overdue ? 'TimeOut' : 'Progressing', overdue, deadlineAtMs };
}

/** A halt of this round sent it back to waiting, because it never reported. */
export function wasRecalled(cluster: FleetCluster, record: RolloutRecord): boolean {
  return cluster.slots.some((slot) => {
    const release = ownReplica(cluster, slot)?.release;
    return release?.timedOut && release.round === record.bookkeeping.round;
  });
}

/** A finished rollout is history: drift changes no status, though a cluster that was left behind may catch up. */
function timeFinished(cluster: FleetCluster, { past }: ProgressContext): Timing {
  const status = past.leftBehind(cluster.name);
  if (status === 'ToApply' || (!status && !past.isCutShort)) return SUCCEEDED;
  const outcomes = cluster.slots.map((slot) => outcomeOf(cluster, slot));
  if (outcomes.every((outcome) => outcome === 'Succeeded')) return SUCCEEDED;
  return { status: status ?? (outcomes.includes('Unreported') ? 'TimeOut' : 'Failed') };
}
