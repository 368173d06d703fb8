import { ROLLOUT_REASONS, rolloutOwner, type PolicyRollout } from '#api';
import { offersFor } from './offers.js';
import type { Rollout, RolloutDetail } from './rest.js';

const NOT_STARTED = {
  rolloutUID: '',
  rolloutStatus: 'Progressing',
  reason: 'Starting',
  message: 'The hub has not started this rollout yet',
  needsPerson: false,
  summary: { clusters: 0, toApply: 0, progressing: 0, succeeded: 0, failed: 0, timeOut: 0, skipped: 0 },
} as const;

export function rolloutView({ metadata, spec, status }: PolicyRollout): Rollout {
  const { namespace = '', name } = metadata;
  const identity = { namespace, name, owner: rolloutOwner(name) ?? { kind: 'Policy' as const, name } };
  const paused = spec?.paused ?? false;
  if (status === undefined) return { ...identity, ...NOT_STARTED, paused, waves: [] };
  return {
    ...identity,
    rolloutUID: status.rolloutUID,
    revision: status.revision,
    strategy: status.strategy,
    rolloutStatus: status.rolloutStatus ?? 'Progressing',
    reason: status.reason,
    message: status.message,
    needsPerson:
      ROLLOUT_REASONS[status.reason].needsPerson ||
      status.removal !== undefined ||
      status.stalledSince !== undefined,
    stalledSince: status.stalledSince,
    health: status.health,
    paused,
    summary: status.summary ?? NOT_STARTED.summary,
    waves: status.waves,
    startedAt: status.startedAt,
    finishedAt: status.finishedAt,
    nextWindowAt: status.nextWindowAt,
    governedBy: status.governedBy,
  };
}

export function rolloutDetail(rollout: PolicyRollout, now: Date): RolloutDetail {
  const {
    checks = [],
    timeline = [],
    history = [],
    halt,
    rollback,
    removal,
    lastSucceeded: last,
  } = rollout.status ?? {};
  return {
    ...rolloutView(rollout),
    policies: policiesOf(rollout),
    checks,
    halt,
    rollback,
    removal,
    lastSucceeded: last && { rolloutUID: last.rolloutUID, revision: last.revision, at: last.at },
    orders: rollout.spec ?? {},
    offers: offersFor(rollout),
    timeline,
    history,
    now: now.toISOString(),
  };
}

/** The names of the policies that a rollout carries: one, or a set's members. */
export function policiesOf({ status }: PolicyRollout): string[] {
  return (status?.owners ?? []).filter((owner) => owner.kind === 'Policy').map((owner) => owner.name);
}
