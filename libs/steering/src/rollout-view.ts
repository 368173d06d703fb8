import { ROLLOUT_REASONS, rolloutOwner, type PolicyRollout } from '#api';
import { skipsFor } from '#planner/incidents';
import { pausedBy } from '#planner/orders';
import { earlierRevisions, keptRevisions } from '#planner/revisions';
import { causeOf } from './cause.js';
import { offersFor } from './offers.js';
import type { Revision, Rollout, RolloutDetail } from './rest.js';
import { restoredRevision } from './rollback-orders.js';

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
    restoredRevision: restoredRevision(status),
    strategy: status.strategy,
    heldBy: status.heldBy,
    expedited: status.expedited,
    rolloutStatus: status.rolloutStatus ?? 'Progressing',
    reason: status.reason,
    message: status.message,
    cause: causeOf(status),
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
  const { spec: orders = {}, status: record } = rollout;
  const {
    checks = [],
    timeline = [],
    history = [],
    halt,
    rollback,
    removal,
    lastSucceeded: last,
  } = record ?? {};
  return {
    ...rolloutView(rollout),
    policies: policiesOf(rollout),
    checks,
    fleetStrategy: record?.fleetStrategy,
    settings: settingsOf(rollout),
    pausedBy: record && orders.paused ? pausedBy(record) : undefined,
    skips: record ? skipsFor(orders, record) : [],
    revisions: revisionsOf(rollout),
    halt,
    rollback,
    removal,
    lastSucceeded: last && { rolloutUID: last.rolloutUID, revision: last.revision, at: last.at },
    orders,
    offers: offersFor(rollout),
    timeline,
    history,
    now: now.toISOString(),
  };
}

function settingsOf({ status }: PolicyRollout): RolloutDetail['settings'] {
  const written = Object.entries(status?.bookkeeping.settings ?? {});
  return status?.fleetStrategy?.settings ?? written.map(([name, value]) => ({ name, value, from: 'Policy' }));
}

export function revisionsOf({ status: record }: PolicyRollout): Revision[] {
  if (record === undefined) return [];
  const own = keptRevisions(record).find(({ rolloutUID }) => rolloutUID === record.rolloutUID);
  return [{ ...record, at: own?.at }, ...earlierRevisions(record)].map(
    ({ revision, rolloutUID, at }, index) => ({
      revision,
      rolloutUID,
      succeededAt: at,
      current: index === 0,
      restored: revision === restoredRevision(record),
    }),
  );
}

/** The names of the policies that a rollout carries: one, or a set's members. */
export function policiesOf({ status }: PolicyRollout): string[] {
  return (status?.owners ?? []).filter((owner) => owner.kind === 'Policy').map((owner) => owner.name);
}
