import { orderKey, type RolloutOrders, type RolloutRecord } from '#api';
import type { Draft } from './draft.js';
import { timeOf } from './words.js';

/** Carries out the orders that the record has not yet seen. Those for another rolloutUID count for nothing. */
export function takeOrders(draft: Draft, orders: RolloutOrders): void {
  notePause(draft, orders);
  noteApprovals(draft, orders);
  carryOut(draft, orders);
}

function notePause(draft: Draft, orders: RolloutOrders): void {
  const { bookkeeping } = draft.record;
  if ((orders.paused ?? false) !== (bookkeeping.paused ?? false)) {
    bookkeeping.paused = orders.paused || undefined;
    const type = orders.paused ? 'Paused' : 'Resumed';
    draft.note(type, type, { by: orders.pauseOrder?.by });
  }
}

function noteApprovals(draft: Draft, orders: RolloutOrders): void {
  const { record } = draft;
  const { bookkeeping } = record;
  const approvals = (orders.approvals ?? []).filter(({ rolloutUID }) => rolloutUID === record.rolloutUID);
  for (const { group, by } of approvals) {
    if (!bookkeeping.approvals?.includes(group))
      draft.note('Approved', `Approved ${group}`, { wave: group, by });
  }
  bookkeeping.approvals = approvals.length > 0 ? approvals.map(({ group }) => group) : undefined;
}

/** Should a retry and a rollback arrive at once, the rollback stands: it is the safer of the two. */
function carryOut(draft: Draft, orders: RolloutOrders): void {
  const { record } = draft;
  const { bookkeeping } = record;
  for (const kind of ['retry', 'rollback'] as const) {
    const order = orders[kind];
    if (order?.rolloutUID !== record.rolloutUID || bookkeeping[kind] === orderKey(order)) continue;
    bookkeeping[kind] = orderKey(order);
    if (kind === 'retry' && record.rolloutStatus === 'Failed') retry(draft, order.by);
    if (kind === 'rollback' && !record.finishedAt && !record.rollback) rollBack(draft, order.by);
  }
}

function retry(draft: Draft, by: string | undefined): void {
  const { record } = draft;
  if (isRolledBack(record)) record.waves = [];
  record.halt = record.rollback = record.checks = undefined;
  record.bookkeeping.retryingSince = timeOf(draft.nowMs);
  draft.note('Retried', 'Retried', { by });
}

export function rollBack(draft: Draft, by?: string): void {
  const { record } = draft;
  const refusal = whyNoRollback(record);
  if (!record.halt) {
    const message = `Rollback ordered${by ? ` by ${by}` : ''}`;
    if (refusal) draft.halt(message);
    else record.halt = { at: timeOf(draft.nowMs), message };
  }
  record.rollback = { at: timeOf(draft.nowMs), by, refusal };
  record.bookkeeping.retryingSince = undefined;
  if (!refusal) {
    draft.note('RolledBack', `Rolled back to revision ${record.lastSucceeded?.revision.slice(0, 8)}`, { by });
  }
}

export function isRolledBack(record: RolloutRecord | undefined): boolean {
  return record?.rollback !== undefined && record.rollback.refusal === undefined;
}

export function whyNoRollback({ lastSucceeded, revision, bookkeeping }: RolloutRecord): string | undefined {
  if (!lastSucceeded) return 'no earlier rollout has succeeded';
  if (bookkeeping.newcomersOnly)
    return 'only newcomers are being rolled out to, and they have no earlier revision';
  if (lastSucceeded.revision === revision) {
    return 'the policies and overrides are those of the last good rollout; undo any change to what templates read';
  }
  return undefined;
}
