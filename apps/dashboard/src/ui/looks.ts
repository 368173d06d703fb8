import type { Rollout, RolloutCluster, Wave } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import type { IconName } from './icon.js';

export type Tone = 'good' | 'soak' | 'busy' | 'warn' | 'bad' | 'idle';

/** How a state is shown. It always has a word and a shape, so colour is never alone. */
export interface Look {
  label: string;
  tone: Tone;
  icon: IconName;
}

const look = (label: string, tone: Tone, icon: IconName): Look => ({ label, tone, icon });

const REASONS: Record<Rollout['reason'], Look> = {
  Starting: look('Starting', 'busy', 'moving'),
  Succeeded: look('Succeeded', 'good', 'done'),
  WaitingForClusters: look('Waiting for clusters', 'busy', 'moving'),
  Soaking: look('Soaking', 'soak', 'hourglass'),
  WaitingForHeartbeat: look('Waiting for heartbeat', 'busy', 'pulse'),
  WaitingForChecks: look('Waiting for checks', 'busy', 'pulse'),
  WaitingForDependency: look('Waiting for dependency', 'busy', 'layers'),
  WaitingForPlacement: look('Waiting for placement', 'busy', 'clock'),
  OutsideWindow: look('Outside window', 'busy', 'calendar'),
  Rendering: look('Rendering', 'busy', 'clock'),
  NoClusters: look('No clusters', 'idle', 'none'),
  Disabled: look('Disabled', 'idle', 'none'),
  GovernedBySet: look('Governed by set', 'idle', 'layers'),
  WaitingForApproval: look('Waiting for approval', 'warn', 'person'),
  Paused: look('Paused', 'warn', 'pause'),
  RemovalHeld: look('Removal held', 'warn', 'trash'),
  StrategyRemoved: look('Strategy removed', 'warn', 'alert'),
  ReplicaRefused: look('Replica refused', 'bad', 'alert'),
  Misconfigured: look('Misconfigured', 'bad', 'alert'),
  DependencyCycle: look('Dependency cycle', 'bad', 'alert'),
  InvalidStrategy: look('Invalid strategy', 'bad', 'alert'),
  InClusterNamespace: look('In cluster namespace', 'bad', 'alert'),
  TooManyFailures: look('Too many failures', 'bad', 'failed'),
  CheckFailed: look('Check failed', 'bad', 'failed'),
  NonePassed: look('None passed', 'bad', 'failed'),
  Halted: look('Halted', 'bad', 'failed'),
  Frozen: look('Frozen', 'busy', 'calendar'),
  RollingBack: look('Rolling back', 'bad', 'back'),
  RolledBack: look('Rolled back', 'bad', 'back'),
  RollbackFailed: look('Rollback failed', 'bad', 'back'),
};

/** A tab that was opened before an upgrade of the hub can meet a reason that it does not know. */
export function rolloutLook({ reason }: Pick<Rollout, 'reason'>): Look {
  return REASONS[reason] ?? look(reason, 'idle', 'ring');
}

export const CLUSTER_LOOKS: Record<RolloutCluster['rolloutStatus'], Look> = {
  Succeeded: look('Succeeded', 'good', 'done'),
  Progressing: look('Progressing', 'busy', 'moving'),
  Failed: look('Failed', 'bad', 'failed'),
  TimeOut: look('Timed out', 'warn', 'alert'),
  ToApply: look('Waiting', 'idle', 'ring'),
  Skip: look('Skipped', 'idle', 'none'),
};

const WAY_BACK_LOOKS: typeof CLUSTER_LOOKS = {
  ...CLUSTER_LOOKS,
  Succeeded: look('On a good revision', 'good', 'back'),
  Progressing: look('Going back', 'busy', 'moving'),
  ToApply: look('Not enforcing', 'idle', 'ring'),
};

export function clusterLooks(rollout: Pick<Rollout, 'reason'>): typeof CLUSTER_LOOKS {
  return isTakenBack(rollout) ? WAY_BACK_LOOKS : CLUSTER_LOOKS;
}

export const WAVE_LOOKS: Record<Wave['state'], Look> = {
  Waiting: CLUSTER_LOOKS.ToApply,
  Progressing: CLUSTER_LOOKS.Progressing,
  Soaking: REASONS.Soaking,
  Passed: look('Passed', 'good', 'done'),
  Unchanged: look('Unchanged', 'idle', 'done'),
  Skipped: CLUSTER_LOOKS.Skip,
  Failed: CLUSTER_LOOKS.Failed,
};

export const COMPLIANCE_LOOKS = {
  Compliant: look('Compliant', 'good', 'check'),
  NonCompliant: look('NonCompliant', 'bad', 'alert'),
  Pending: look('Pending', 'busy', 'clock'),
  Unknown: look('No report', 'idle', 'none'),
};

export const HEALTH_LOOKS: Record<NonNullable<RolloutCluster['health']>, Look> = {
  Healthy: look('Healthy', 'good', 'pulse'),
  Progressing: look('Not healthy yet', 'busy', 'pulse'),
  Degraded: look('Degraded', 'bad', 'failed'),
};

export const CHECK_LOOKS = {
  Passed: WAVE_LOOKS.Passed,
  Retrying: look('Retrying', 'warn', 'alert'),
  Failed: WAVE_LOOKS.Failed,
};

/** What else is so of a rollout, beside its reason. */
export function sideLooks({ paused, reason, stalledSince, health, expedited, heldBy = [] }: Rollout): Look[] {
  const isUnder = (rule: string): boolean => heldBy.some(({ kind }) => kind === rule);
  return [
    paused && reason !== 'Paused' && REASONS.Paused,
    stalledSince !== undefined && look('Stalled', 'warn', 'person'),
    Boolean(health?.degraded) && HEALTH_LOOKS.Degraded,
    expedited !== undefined && look('Expedited', 'warn', 'flag'),
    isUnder('ChangeFreeze') && reason !== 'Frozen' && REASONS.Frozen,
    isUnder('PolicyException') && look('Exception', 'idle', 'none'),
  ].filter((each) => each !== false);
}

/** An old verdict loses its colour, and says that it is old. To have no report is never old. */
export function aged(look: Look, old: boolean): Look {
  return old && look !== COMPLIANCE_LOOKS.Unknown
    ? { ...look, label: `Old: ${look.label}`, tone: 'idle' }
    : look;
}
