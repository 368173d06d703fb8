// Retry and rollback contradict each other, so the later one takes the place of one that still waits.
import { printable, type KeptRevision, type RolloutRecord } from '#api';
import { isPending, isRolledBack, whyNoRollback } from '#planner/orders';
import { earlierRevisions, findRevision } from '#planner/revisions';
import { wayOf } from '#planner/rollback';
import { SteeringError } from './errors.js';
import { leftToSets, type Decision, type OrderContext, type OrdersPatch } from './order.js';
import { shortRevision } from './vocabulary.js';

export function retry(context: OrderContext): Decision {
  const { rolloutUID, rolloutStatus } = context.record;
  if (isPending(context, 'retry'))
    return { outcome: 'AlreadyStored', message: 'A retry is already ordered.' };
  if (rolloutStatus !== 'Failed') {
    return { outcome: 'NoEffect', message: 'The rollout is not Failed, so a retry has no effect.' };
  }
  return {
    outcome: 'Stored',
    message: 'Retry ordered.',
    patch: { retry: { rolloutUID, ...context.signature }, ...withdrawing(context, 'rollback') },
  };
}

export function rollback(context: OrderContext, to: string | undefined): Decision {
  return to === undefined ? toLastGood(context) : toChosen(context, revisionToRestore(context.record, to));
}

function toLastGood(context: OrderContext): Decision {
  const { record } = context;
  if (isPending(context, 'rollback')) {
    return { outcome: 'AlreadyStored', message: 'A rollback is already ordered.' };
  }
  if (record.finishedAt) {
    const remedy =
      earlierRevisions(record).length > 0
        ? 'Name the revision to go to, such as "previous".'
        : 'No earlier revision is kept, so edit the policy instead.';
    const message = `The rollout has Succeeded, so this rollback has no effect. ${remedy}`;
    return { outcome: 'NoEffect', message };
  }
  if (record.rollback && !isPending(context, 'retry')) {
    return { outcome: 'NoEffect', message: `${standingOf(record)}, so another has no effect.` };
  }
  const refusal = whyNoRollback(record);
  if (refusal) return ordered(context, `Rollback ordered. It only halts this rollout: ${refusal}.`);
  return ordered(context, `${record.lastSucceeded ? 'Rolling back' : 'Undoing'} ${wayOf(record)}.`);
}

function toChosen(context: OrderContext, { revision }: KeptRevision): Decision {
  const { orders, record } = context;
  const name = shortRevision(revision);
  if (isPending(context, 'rollback')) {
    if (findRevision(record, orders.rollback?.to ?? '')?.revision === revision)
      return { outcome: 'AlreadyStored', message: `A rollback to revision ${name} is already ordered.` };
  } else if (restoredRevision(record) === revision && !isPending(context, 'retry')) {
    return { outcome: 'AlreadyStored', message: `${standingOf(record)}.` };
  }
  return ordered(context, `Rolling back to revision ${name}.`, revision);
}

function ordered(context: OrderContext, message: string, to?: string): Decision {
  const { record, signature } = context;
  return {
    outcome: 'Stored',
    message: message + leftToSets(record),
    patch: {
      rollback: { rolloutUID: record.rolloutUID, to, ...signature },
      ...withdrawing(context, 'retry'),
    },
  };
}

function standingOf(record: RolloutRecord): string {
  const { rollback, reason } = record;
  if (rollback?.refusal) return `The rollout could not be rolled back (${rollback.refusal})`;
  const way = `A rollback ${restoredRevision(record) ? '' : 'of '}${wayOf(record)}`;
  if (reason === 'RollbackFailed') return `${way} has failed on some clusters, which go on trying it`;
  return `${way} is already ${reason === 'RolledBack' ? 'done' : 'under way'}`;
}

/** The revision that the rollback on the record returns to. There is none where each cluster has its own. */
export function restoredRevision(record: RolloutRecord): string | undefined {
  return isRolledBack(record) && !record.bookkeeping.returners ? record.lastSucceeded?.revision : undefined;
}

/** Throws for a name that stands for no earlier revision. */
export function revisionToRestore(record: RolloutRecord, name: string): KeptRevision {
  const found = findRevision(record, name);
  if (found) return found;
  const revisions = earlierRevisions(record).map(({ revision }) => revision);
  const isOwn = name === 'current' || (name.length >= 4 && record.revision.startsWith(name));
  const fault = isOwn
    ? `${name} is this rollout's own revision${record.rollback ? ', which a retry rolls out again' : ''}.`
    : `No earlier revision "${printable(name, 64)}" is kept.`;
  const choice =
    revisions.length > 0
      ? `The kept ones are ${revisions.map(shortRevision).join(', ')}, newest first.`
      : 'No other has Succeeded.';
  throw new SteeringError('unknown-revision', `${fault} ${choice}`, { revisions });
}

function withdrawing(context: OrderContext, name: 'retry' | 'rollback'): OrdersPatch {
  return isPending(context, name) ? { [name]: null } : {};
}
