import type { PolicyRollout, RolloutRecord } from '#api';
import { isRolledBack, whyNoRollback } from '#planner/orders';
import { plural } from '#planner/words';
import { SteeringError } from './errors.js';
import { decideOrder, leftToSets, type Order } from './orders.js';
import type { Offer } from './rest.js';

/** The orders that would have an effect now. `decideOrder` is the judge, so the two never disagree. */
export function offersFor(rollout: PolicyRollout): Offer[] {
  if (rollout.status === undefined) return [];
  return candidates(rollout.status)
    .filter(({ order }) => wouldBeStored(rollout, order))
    .map(({ order, clusters, says }) => ({
      order: order.order,
      ...(order.order === 'approve' && { group: order.group }),
      clusters,
      consequence: says.replace('%s', plural(clusters, 'cluster')),
    }));
}

interface Candidate {
  order: Order;
  clusters: number;
  says: string;
}

function candidates(record: RolloutRecord): Candidate[] {
  const { summary, waves, removal } = record;
  if (summary === undefined) return [];
  const refusal = whyNoRollback(record);
  const failed = isRolledBack(record) ? summary.clusters : summary.failed + summary.timeOut;
  const all: Candidate[] = waves
    .filter((wave) => wave.approval === 'Required')
    .map((wave) => ({
      order: { order: 'approve', group: wave.name },
      clusters: wave.summary.toApply,
      says: 'Lets the change go to %s when their wave is due.',
    }));
  all.push(
    {
      order: { order: 'pause' },
      clusters: summary.toApply,
      says: `Holds back %s, and any later revision, until someone resumes. Deadlines run on.${leftToSets(record)}`,
    },
    { order: { order: 'resume' }, clusters: summary.toApply, says: 'Lets the rollout go on to %s.' },
    {
      order: { order: 'retry' },
      clusters: failed || summary.toApply,
      says: failed
        ? 'Clears the halt and tries the change again on %s, with a new deadline.'
        : 'Clears the halt, starts any checks over, and lets the rollout go on to %s.',
    },
    {
      order: { order: 'rollback' },
      clusters: summary.clusters,
      says: refusal
        ? `Halts the rollout and leaves %s as they are: ${refusal}.`
        : `Returns %s to the last Succeeded rollout, all at once.${leftToSets(record)}`,
    },
  );
  if (removal) {
    all.push({
      order: { order: 'confirm-removal', token: removal.token },
      clusters: removal.clusters,
      says: 'Takes the policy off %s, and deletes what it prunes there.',
    });
  }
  // A retry clears a halt. It does nothing for a strategy that must be edited.
  const isFutile = record.reason === 'InvalidStrategy' && !record.halt;
  return isFutile ? all.filter(({ order }) => order.order !== 'retry') : all;
}

function wouldBeStored(rollout: PolicyRollout, order: Order): boolean {
  try {
    return decideOrder(rollout, order, { by: '', at: '' }).outcome === 'Stored';
  } catch (error) {
    if (error instanceof SteeringError) return false;
    throw error;
  }
}
