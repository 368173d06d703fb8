import type { PolicyRollout, RolloutOrders, RolloutRecord } from '#api';
import { standingApprovals } from '#planner/approvals';
import { isPending, whyNoRollback } from '#planner/orders';
import { plural } from '#planner/words';
import { SteeringError } from './errors.js';
import { wavesNamed } from './groups.js';
import type { OrderResult } from './rest.js';

export type Order = { rolloutUID?: string } & (
  | { order: 'pause' | 'resume' | 'retry' | 'rollback' }
  | { order: 'approve'; group: string }
  | { order: 'confirm-removal'; token: string }
);

export interface Signature {
  by: string;
  at: string;
}

/** A JSON merge patch of a PolicyRollout's spec. */
export type OrdersPatch = { [Field in keyof RolloutOrders]?: RolloutOrders[Field] | null };

export type Decision =
  | { outcome: 'Stored'; message: string; patch: OrdersPatch }
  | { outcome: Exclude<OrderResult['outcome'], 'Stored'>; message: string };

interface OrderContext {
  orders: RolloutOrders;
  record: RolloutRecord;
  signature: Signature;
}

/** What to store for an order, if anything. Throws a `SteeringError` for one that must be refused. */
export function decideOrder(rollout: PolicyRollout, order: Order, signature: Signature): Decision {
  const { spec: orders = {}, status: record } = rollout;
  if (order.rolloutUID !== undefined && order.rolloutUID !== record?.rolloutUID) {
    throw staleRollout(record, order.rolloutUID);
  }
  // What a policy's own rollout holds, it must be able to let go of, whoever governs its clusters.
  if (order.order !== 'confirm-removal' && !(order.order === 'resume' && orders.paused)) {
    refuseIfGoverned(record);
  }
  if (order.order === 'pause' || order.order === 'resume') {
    return setPaused(rollout, order.order === 'pause', signature);
  }
  if (record === undefined) throw staleRollout(record);
  const context = { orders, record, signature };
  if (order.order === 'approve') return approve(context, order.group);
  if (order.order === 'confirm-removal') return confirmRemoval(context, order.token);
  return order.order === 'retry' ? retry(context) : rollback(context);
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

/** A sentence to add where an order reaches only some of a policy's clusters. */
export function leftToSets(record: RolloutRecord | undefined): string {
  return record?.governedBy
    ? ` This does not reach the clusters of ${record.governedBy.join(' and ')}, which takes its own orders.`
    : '';
}

function setPaused(
  { spec: orders = {}, status }: PolicyRollout,
  paused: boolean,
  signature: Signature,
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

function approve({ orders, record, signature }: OrderContext, group: string): Decision {
  const { rolloutUID } = record;
  const waves = wavesNamed(record.waves, group);
  const current = standingApprovals(orders, record);
  const approved = new Set(current.map((approval) => approval.group));
  if (waves.every((wave) => approved.has(wave.group) || (approved.has(wave.name) && wave.group !== group))) {
    return { outcome: 'AlreadyStored', message: `${group} is already approved.` };
  }
  const clusters = waves.reduce((sum, wave) => sum + wave.summary.clusters, 0);
  const aside = waves.some((wave) => wave.approval) ? '' : ' It needs no approval at present.';
  return {
    outcome: 'Stored',
    message: `Approved ${group} (${plural(clusters, 'cluster')}).${aside}`,
    patch: { approvals: [...current, { group, rolloutUID, ...signature }] },
  };
}

function retry(context: OrderContext): Decision {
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

function rollback(context: OrderContext): Decision {
  const { rolloutUID, finishedAt, rollback: done, lastSucceeded } = context.record;
  if (isPending(context, 'rollback')) {
    return { outcome: 'AlreadyStored', message: 'A rollback is already ordered.' };
  }
  if (finishedAt) {
    const message = 'The rollout has Succeeded, so a rollback has no effect. Revert the policy instead.';
    return { outcome: 'NoEffect', message };
  }
  if (done && !isPending(context, 'retry')) {
    const state = done.refusal ? `could not be rolled back (${done.refusal})` : 'is already rolled back';
    return { outcome: 'NoEffect', message: `The rollout ${state}, so another rollback has no effect.` };
  }
  const refusal = whyNoRollback(context.record);
  const way = context.record.bookkeeping.returners
    ? 'of the clusters that had been offline'
    : `to rollout ${lastSucceeded?.rolloutUID}`;
  return {
    outcome: 'Stored',
    message: refusal
      ? `Rollback ordered. It only halts this rollout: ${refusal}.`
      : `Rollback ${way} ordered.${leftToSets(context.record)}`,
    patch: { rollback: { rolloutUID, ...context.signature }, ...withdrawing(context, 'retry') },
  };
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

/** Retry and rollback contradict each other, so the later one takes the place of one that still waits. */
function withdrawing(context: OrderContext, name: 'retry' | 'rollback'): OrdersPatch {
  return isPending(context, name) ? { [name]: null } : {};
}
