import { parseDurationMs, type PolicyRollout, type RolloutRecord } from '#api';
import { isRolledBack, whyNoRollback } from '#planner/orders';
import { earlierRevisions } from '#planner/revisions';
import { wayOf } from '#planner/rollback';
import { listOf, plural } from '#planner/words';
import { consequenceOfApproval } from './approval-orders.js';
import { SteeringError } from './errors.js';
import { leftToSets, type Order } from './order.js';
import { decideOrder } from './orders.js';
import type { Offer } from './rest.js';
import { shortRevision } from './vocabulary.js';

/** An offer to skip names no more than this, so that it fits in a request. */
const MOST_SKIPPED = 50;

/**
 * The orders that would change what happens next. `decideOrder` stores each of them, and also some that are not
 * offered, such as a pause ahead of the next revision.
 */
export function offersFor(rollout: PolicyRollout): Offer[] {
  const { status: record } = rollout;
  if (record?.summary === undefined) return [];
  const { summary } = record;
  return [
    ...approvals(record),
    ...controls(record, summary),
    ...rollbacks(record, summary),
    ...incidents(record, summary),
    ...removals(record),
  ].filter((offer) => wouldBeStored(rollout, offer));
}

type Summary = NonNullable<RolloutRecord['summary']>;

const some = (clusters: number): string => plural(clusters, 'cluster');

function approvals(record: RolloutRecord): Offer[] {
  if (record.halt) return [];
  return record.waves
    .filter((wave) => wave.approval === 'Required')
    .map((wave) => ({
      order: 'approve',
      group: wave.name,
      clusters: wave.summary.toApply,
      consequence: consequenceOfApproval(record, wave),
    }));
}

function controls(record: RolloutRecord, summary: Summary): Offer[] {
  const { toApply } = summary;
  const pause: Offer = {
    order: 'pause',
    clusters: toApply,
    consequence: `Holds back ${some(toApply)}, and any later revision, until someone resumes. Deadlines run on.${leftToSets(record)}`,
  };
  const goesOn = toApply > 0 && !record.halt && !record.finishedAt;
  const resume: Offer = {
    order: 'resume',
    clusters: goesOn ? toApply : 0,
    consequence: goesOn
      ? `Lets the rollout go on to ${some(toApply)}.`
      : 'Releases no cluster now. Later revisions and retries are no longer held back.',
  };
  // A retry clears a halt. It does nothing for a strategy that must be edited.
  const isFutile = record.reason === 'InvalidStrategy' && !record.halt;
  return [...(goesOn ? [pause] : []), resume, ...(isFutile ? [] : [retry(record, summary)])];
}

function retry(record: RolloutRecord, { clusters, toApply, failed, timeOut }: Summary): Offer {
  if (isRolledBack(record)) {
    const consequence = `Rolls out revision ${shortRevision(record.revision)} again, from the first wave. That is the change that was rolled back.`;
    return { order: 'retry', clusters, consequence };
  }
  const again = failed + timeOut;
  const effect = again
    ? `tries the change again on ${some(again)}, with a new deadline.`
    : `starts any checks over, and lets the rollout go on to ${some(toApply)}.`;
  const consequence = `${record.halt ? 'Clears the halt,' : 'Forgets the failure so far,'} then ${effect}`;
  return { order: 'retry', clusters: again || toApply, consequence };
}

/** One that could only halt the rollout is not offered. */
function rollbacks(record: RolloutRecord, { clusters, toApply }: Summary): Offer[] {
  if (clusters === 0) return [];
  const aside = leftToSets(record);
  const chosen = earlierRevisions(record).map(({ revision }): Offer => ({
    order: 'rollback',
    to: revision,
    clusters,
    consequence: `Rolls back to revision ${shortRevision(revision)}, all at once. A cluster that never had it stays as it is.${aside}`,
  }));
  if (whyNoRollback(record)) return chosen;
  const released = clusters - toApply;
  const plain: Offer = record.lastSucceeded
    ? {
        order: 'rollback',
        clusters,
        consequence: `Rolls back ${wayOf(record)}, all at once. A cluster that never got the change stays as it is.${aside}`,
      }
    : {
        order: 'rollback',
        undoes: true,
        clusters: released,
        consequence: `Undoes what this first rollout did, all at once. The policy then only informs.${aside}`,
      };
  return [plain, ...chosen];
}

function incidents(record: RolloutRecord, { toApply }: Summary): Offer[] {
  const offers: Offer[] = [];
  const skips = record.rollback ? [] : (record.halt?.clusters ?? []);
  if (skips.length > 0 && skips.length <= MOST_SKIPPED) {
    const consequence = `Stops counting ${listOf(skips)}. That clears the halt unless others have failed, and the change goes on to ${some(toApply)}.`;
    offers.push({ order: 'skip', skips, clusters: skips.length, consequence });
  }
  if (toApply > 0 && !record.halt && record.reason !== 'InvalidStrategy' && hasWaitsToLift(record)) {
    const consequence = `Takes the change to ${some(toApply)} with no soak, approval, window or freeze. Its order, health and halts still count.`;
    offers.push({ order: 'expedite', clusters: toApply, consequence });
  }
  return offers;
}

/** A soak, an approval, a window or a freeze: all that an expedite sets aside. */
function hasWaitsToLift({ waves, heldBy = [], bookkeeping: { settings } }: RolloutRecord): boolean {
  if (waves.some(({ approval, soakEndsAt }) => approval === 'Required' || soakEndsAt)) return true;
  if (heldBy.some(({ kind }) => kind === 'ChangeFreeze')) return true;
  return Object.entries(settings ?? {}).some(([name, value]) =>
    name.endsWith('minSuccessTime')
      ? parseDurationMs(value) !== 0
      : /(groupSettings|windows|freezes)$/.test(name),
  );
}

function removals({ removal }: RolloutRecord): Offer[] {
  if (!removal) return [];
  const consequence = `Takes the policy off ${some(removal.clusters)}, and deletes what it prunes there.`;
  return [{ order: 'confirm-removal', clusters: removal.clusters, consequence }];
}

function wouldBeStored(rollout: PolicyRollout, { order, group = '', to, skips = [] }: Offer): boolean {
  const token = rollout.status?.removal?.token ?? '';
  const given: Order = { order, group, to, token, clusters: skips, reason: '' };
  try {
    return decideOrder(rollout, given, { by: '', at: '' }).outcome === 'Stored';
  } catch (error) {
    if (error instanceof SteeringError) return false;
    throw error;
  }
}
