/** A Go duration with no sign. */
export const DURATION_PATTERN = '(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+';

export const STRATEGY_TYPES = ['All', 'Progressive', 'ProgressivePerGroup', 'ManualPerGroup'] as const;
export type StrategyType = (typeof STRATEGY_TYPES)[number];

/** The field of `rolloutStrategy` that holds each type's settings. */
export const STRATEGY_BLOCKS = {
  All: 'all',
  Progressive: 'progressive',
  ProgressivePerGroup: 'progressivePerGroup',
  ManualPerGroup: 'manualPerGroup',
} as const;

/** The stage of the clusters that no stage of a FleetStrategy selects. */
export const LAST_STAGE = 'others';

export const ROLLOUT_STATUSES = ['Progressing', 'Succeeded', 'Failed'] as const;

/** Worst first. */
export const CLUSTER_ROLLOUT_STATUSES = [
  'Failed',
  'TimeOut',
  'Progressing',
  'ToApply',
  'Skip',
  'Succeeded',
] as const;
export type ClusterRolloutStatus = (typeof CLUSTER_ROLLOUT_STATUSES)[number];

export const ROLLED_OUT_CONDITION = 'RolledOut';

/** Every reason of the `RolledOut` condition, and whether it lasts until a person acts. */
export const ROLLOUT_REASONS = {
  Succeeded: { needsPerson: false },
  WaitingForClusters: { needsPerson: false },
  Soaking: { needsPerson: false },
  WaitingForHeartbeat: { needsPerson: false },
  WaitingForChecks: { needsPerson: false },
  WaitingForDependency: { needsPerson: false },
  WaitingForPlacement: { needsPerson: false },
  OutsideWindow: { needsPerson: false },
  Frozen: { needsPerson: false },
  Rendering: { needsPerson: false },
  NoClusters: { needsPerson: false },
  Disabled: { needsPerson: false },
  GovernedBySet: { needsPerson: false },
  WaitingForApproval: { needsPerson: true },
  Paused: { needsPerson: true },
  RemovalHeld: { needsPerson: true },
  ReplicaRefused: { needsPerson: true },
  Misconfigured: { needsPerson: true },
  DependencyCycle: { needsPerson: true },
  StrategyRemoved: { needsPerson: true },
  InvalidStrategy: { needsPerson: true },
  TooManyFailures: { needsPerson: true },
  CheckFailed: { needsPerson: true },
  NonePassed: { needsPerson: true },
  Halted: { needsPerson: true },
  RollingBack: { needsPerson: false },
  RolledBack: { needsPerson: true },
  RollbackFailed: { needsPerson: true },
  InClusterNamespace: { needsPerson: true },
} as const;
export type RolloutReason = keyof typeof ROLLOUT_REASONS;

export const WAVE_STATES = [
  'Waiting',
  'Progressing',
  'Soaking',
  'Passed',
  'Failed',
  'Unchanged',
  'Skipped',
] as const;
export type WaveState = (typeof WAVE_STATES)[number];

export const ROLLOUT_EVENT_TYPES = [
  'Started',
  'Reopened',
  'WaveReleased',
  'WavePassed',
  'ApprovalNeeded',
  'Approved',
  'Paused',
  'Resumed',
  'Retried',
  'Skipped',
  'Expedited',
  'StrategyChanged',
  'Degraded',
  'Stalled',
  'Halted',
  'RollingBack',
  'RolledBack',
  'RollbackFailed',
  'RemovalHeld',
  'RemovalConfirmed',
  'Succeeded',
] as const;
export type RolloutEventType = (typeof ROLLOUT_EVENT_TYPES)[number];

/** The bounds that keep a PolicyRollout and a root's status from growing with the fleet. */
export const ROLLOUT_LIMITS = {
  waves: 500,
  statusRows: 1000,
  /** Of Progressive, in one pass. The record names them. */
  releasesAtOnce: 500,
  /** Of packed rows. A cluster whose row does not fit soaks again after the hub restarts. */
  progressCharacters: 600_000,
  /** Of packed rows. A leaver whose row does not fit gets its grace period again after the hub restarts. */
  departureCharacters: 200_000,
  toleratedClusters: 1000,
  history: 20,
  /** Succeeded revisions that can be gone back to. */
  revisions: 10,
  /** Of what one policy's templates read for one of those. It must fit in a Secret. */
  lookupBytes: 900_000,
  timeline: 100,
  inputs: 50,
} as const;

/** On a Policy or PolicySet: what must outlive its PolicyRollout. */
export const ROLLOUT_MARK_ANNOTATION = 'tranche.dev/rollout';
/** Keeps a deleted Policy until its staged removal ends. */
export const STAGED_REMOVAL_FINALIZER = 'tranche.dev/staged-removal';

export type RolloutOwnerKind = 'Policy' | 'PolicySet';

/** The name of the PolicyRollout beside a Policy or PolicySet. */
export function rolloutName(kind: RolloutOwnerKind, name: string): string {
  return `${kind.toLowerCase()}-${name}`;
}

export function rolloutOwner(name: string): { kind: RolloutOwnerKind; name: string } | undefined {
  for (const kind of ['Policy', 'PolicySet'] as const) {
    const prefix = rolloutName(kind, '');
    if (name.startsWith(prefix)) return { kind, name: name.slice(prefix.length) };
  }
  return undefined;
}

/** Tells one retry or rollback order from the next. The record keeps the key of the last that it carried out. */
export function orderKey(order: { rolloutUID: string; at?: string }): string {
  return `${order.rolloutUID}@${order.at ?? ''}`;
}

export const WAITING_MODES = ['Inform', 'KeepPrevious', 'Preview'] as const;
