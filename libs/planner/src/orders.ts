import { orderKey, type RolloutOrders, type RolloutRecord } from '#api';
import { booked, halted, noted } from './timeline.js';
import { timeOf } from './words.js';

/** Carries out the pause, retry and rollback that the record has not yet seen. */
export function takeOrders(record: RolloutRecord, orders: RolloutOrders, nowMs: number): RolloutRecord {
  // Should a retry and a rollback arrive at once, the rollback stands: it is the safer of the two.
  return takeRollback(takeRetry(notePause(record, orders, nowMs), orders, nowMs), orders, nowMs);
}

function notePause(
  record: RolloutRecord,
  { paused = false, pauseOrder }: RolloutOrders,
  nowMs: number,
): RolloutRecord {
  if (paused === (record.bookkeeping.paused ?? false)) return record;
  const type = paused ? 'Paused' : 'Resumed';
  return noted(booked(record, { paused: paused || undefined }), nowMs, {
    type,
    message: type,
    by: pauseOrder?.by,
  });
}

/** Whether an order is for this rollout, and not yet carried out. */
export function isPending(
  { orders, record }: { orders: RolloutOrders; record: RolloutRecord },
  kind: 'retry' | 'rollback',
): boolean {
  const order = orders[kind];
  return order?.rolloutUID === record.rolloutUID && record.bookkeeping[kind] !== orderKey(order);
}

function takeRetry(record: RolloutRecord, orders: RolloutOrders, nowMs: number): RolloutRecord {
  if (!orders.retry || !isPending({ orders, record }, 'retry')) return record;
  const seen = booked(record, { retry: orderKey(orders.retry) });
  if (record.rolloutStatus !== 'Failed') return seen;
  const waves = isRolledBack(record) ? [] : record.waves;
  const cleared = { ...seen, waves, halt: undefined, rollback: undefined, checks: undefined };
  const retrying = booked(cleared, { retryingSince: timeOf(nowMs), rollbackPending: undefined });
  return noted(retrying, nowMs, { type: 'Retried', message: 'Retried', by: orders.retry.by });
}

function takeRollback(record: RolloutRecord, orders: RolloutOrders, nowMs: number): RolloutRecord {
  if (!orders.rollback || !isPending({ orders, record }, 'rollback')) return record;
  const seen = booked(record, { rollback: orderKey(orders.rollback) });
  return record.finishedAt || record.rollback ? seen : rollBack(seen, nowMs, orders.rollback.by);
}

/** Begins a rollback. It is told as done only once its stored revisions have been read. */
export function rollBack(record: RolloutRecord, nowMs: number, by?: string): RolloutRecord {
  const refusal = whyNoRollback(record);
  const at = timeOf(nowMs);
  const message = `Rollback ordered${by ? ` by ${by}` : ''}`;
  const stopped = !record.halt && refusal ? halted(record, nowMs, message) : record;
  return booked(
    { ...stopped, halt: stopped.halt ?? { at, message }, rollback: { at, by, refusal } },
    { retryingSince: undefined, rollbackPending: refusal ? undefined : true },
  );
}

export function isRolledBack(record: RolloutRecord | undefined): boolean {
  return record?.rollback !== undefined && record.rollback.refusal === undefined;
}

export function whyNoRollback({ lastSucceeded, revision, bookkeeping }: RolloutRecord): string | undefined {
  if (!lastSucceeded) return 'no earlier rollout has succeeded';
  if (bookkeeping.returners) return undefined;
  if (bookkeeping.newcomersOnly)
    return 'only clusters that joined or left after its end are concerned, and it has no earlier revision for them';
  if (lastSucceeded.revision === revision) {
    return 'the policies and overrides are those of the last good rollout; undo any change to what templates read';
  }
  return undefined;
}
