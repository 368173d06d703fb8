import type { PolicyRollout, RolloutRecord } from '#api';
import { plural } from '#planner/words';
import { approve } from './approval-orders.js';
import { SteeringError } from './errors.js';
import { expedite, skip } from './incident-orders.js';
import { leftToSets, type Decision, type Order, type OrderContext, type Signature } from './order.js';
import { retry, rollback } from './rollback-orders.js';

/**
 * What to store for an order, if anything. Throws a `SteeringError` for one that must be refused.
 *
 * @param clusters Those of the rollout, for a skip.
 */
export function decideOrder(
  rollout: PolicyRollout,
  order: Order,
  signed: Signature,
  clusters?: ReadonlySet<string>,
): Decision {
  const { spec: orders = {}, status: record } = rollout;
  if (order.rolloutUID !== undefined && order.rolloutUID !== record?.rolloutUID) {
    throw staleRollout(record, order.rolloutUID);
  }
  // What a policy's own rollout holds, it must be able to let go of, whoever governs its clusters.
  if (order.order !== 'confirm-removal' && !(order.order === 'resume' && orders.paused)) {
    refuseIfGoverned(record);
  }
  const signature = { ...signed, reason: order.reason };
  if (order.order === 'pause' || order.order === 'resume') {
    return setPaused(rollout, order.order === 'pause', signature);
  }
  if (record === undefined) throw staleRollout(record);
  const context = { orders, record, signature };
  switch (order.order) {
    case 'approve':
      return approve(context, order.group);
    case 'rollback':
      return rollback(context, order.to);
    case 'skip':
      return skip(context, order, clusters);
    case 'expedite':
      return expedite(context, order.reason);
    case 'confirm-removal':
      return confirmRemoval(context, order.token);
    default:
      return retry(context);
  }
}

function staleRollout(record: RolloutRecord | undefined, named?: string): SteeringError {
  if (record === undefined) {
    return new SteeringError('stale-rollout', 'The hub has not started this rollout yet. Try again shortly.');
  }
  const { rolloutUID } = record;
  const message = `Rollout ${named} is not the current one, which is ${rolloutUID}. Look at that, then order again.`;
  return new SteeringError('stale-rollout', message, { rolloutUID });
}

function refuseIfGoverned(record: RolloutRecord | undefined): void {
  const { governedBy, reason, summary } = record ?? {};
  if (!governedBy || (reason !== 'GovernedBySet' && summary?.clusters !== 0)) return;
  const message = `A PolicySet rolls this policy out on all its clusters. Give the order to ${governedBy.join(' or ')}.`;
  throw new SteeringError('governed-by-set', message, { governedBy });
}

function setPaused(
  { spec: orders = {}, status }: PolicyRollout,
  paused: boolean,
  signature: OrderContext['signature'],
): Decision {
  if ((orders.paused ?? false) === paused) {
    return paused
      ? { outcome: 'AlreadyStored', message: 'The rollout is already paused.' }
      : { outcome: 'NoEffect', message: 'The rollout is not paused, so resuming has no effect.' };
  }
  const message = paused
    ? `Paused. No cluster is released until someone resumes.${leftToSets(status)}`
    : 'Resumed.';
  return { outcome: 'Stored', message, patch: { paused, pauseOrder: signature } };
}

function confirmRemoval({ orders, record: { removal }, signature }: OrderContext, token: string): Decision {
  if (orders.confirmRemoval?.token === token) {
    return { outcome: 'AlreadyStored', message: 'This removal is already confirmed.' };
  }
  if (removal === undefined) {
    return { outcome: 'NoEffect', message: 'No removal is held, so confirming has no effect.' };
  }
  const clusters = plural(removal.clusters, 'cluster');
  if (removal.token !== token) {
    const message = `Another removal is held now, from ${clusters}. Look at it, then confirm with its token.`;
    throw new SteeringError('stale-removal', message);
  }
  return {
    outcome: 'Stored',
    message: `Confirmed the removal from ${clusters}.`,
    patch: { confirmRemoval: { token, ...signature } },
  };
}
