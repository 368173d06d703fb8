import { digest, orderKey, printable, type KeptRevision, type RolloutOrders, type RolloutRecord } from '#api';
import { findRevision, keptRevisions } from './revisions.js';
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
  const signed = pauseOrder && digest(pauseOrder).slice(0, 8);
  const { by, reason } = pauseSignature(record, pauseOrder) ?? {};
  const seen = booked(record, { paused: paused || undefined, pauseOrder: signed });
  if (paused === (record.bookkeeping.paused ?? false)) return seen;
  const type = paused ? 'Paused' : 'Resumed';
  return noted(seen, nowMs, { type, message: type, by, reason });
}

/** A bare patch of `paused` leaves the signature of the order before it in place, which counts for nothing. */
export function pauseSignature(
  { bookkeeping }: RolloutRecord,
  pauseOrder: RolloutOrders['pauseOrder'],
): RolloutOrders['pauseOrder'] {
  return pauseOrder && digest(pauseOrder).slice(0, 8) !== bookkeeping.pauseOrder ? pauseOrder : undefined;
}

/** Who gave the latest pause, and why, as far as that is known. */
export function pausedBy({ timeline }: RolloutRecord): { by?: string; reason?: string } {
  const latest = timeline?.findLast(({ type }) => type === 'Paused' || type === 'Resumed');
  return latest?.type === 'Paused' ? { by: latest.by, reason: latest.reason } : {};
}

/** Whether an order is for this rollout, and not yet carried out. */
export function isPending(
  { orders, record }: { orders: RolloutOrders; record: RolloutRecord },
  kind: 'retry' | 'rollback' | 'expedite',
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
  return noted(retrying, nowMs, {
    type: 'Retried',
    message: 'Retried',
    by: orders.retry.by,
    reason: orders.retry.reason,
  });
}

function takeRollback(record: RolloutRecord, orders: RolloutOrders, nowMs: number): RolloutRecord {
  if (!orders.rollback || !isPending({ orders, record }, 'rollback')) return record;
  const seen = booked(record, { rollback: orderKey(orders.rollback) });
  const { to, by, reason } = orders.rollback;
  if (to === undefined)
    return record.finishedAt || record.rollback ? seen : rollBack(seen, nowMs, { by, reason });
  const target = findRevision(record, to);
  if (target) return rollBack(turnedTo(seen, target), nowMs, { by, reason, to: target.revision });
  const message = `Not rolled back: no earlier revision ${printable(to, 64)} is kept`;
  return noted(seen, nowMs, { type: 'RollbackFailed', message, by, reason });
}

/** Makes a kept revision the last good one. A finished rollout opens a round, so that the way back is watched. */
function turnedTo(record: RolloutRecord, target: KeptRevision): RolloutRecord {
  const { lastSucceeded, finishedAt, bookkeeping } = record;
  return booked(
    {
      ...record,
      finishedAt: undefined,
      revisions: keptRevisions(record),
      lastSucceeded: lastSucceeded && { ...lastSucceeded, ...target },
    },
    { round: bookkeeping.round + (finishedAt ? 1 : 0), newcomersOnly: undefined, returners: undefined },
  );
}

/** Begins a rollback. It is told of only once its stored revisions have been read. */
export function rollBack(
  record: RolloutRecord,
  nowMs: number,
  { by, reason, to }: { by?: string; reason?: string; to?: string } = {},
): RolloutRecord {
  const refusal = whyNoRollback(record);
  const at = timeOf(nowMs);
  const message = `Rollback ordered${by ? ` by ${by}` : ''}`;
  const stopped = !record.halt && refusal ? halted(record, nowMs, message) : record;
  return booked(
    { ...stopped, halt: stopped.halt ?? { at, message }, rollback: { at, by, reason, to, refusal } },
    { retryingSince: undefined, rolledBack: undefined, rollbackPending: refusal ? undefined : true },
  );
}

export function isRolledBack(record: RolloutRecord | undefined): boolean {
  return record?.rollback !== undefined && record.rollback.refusal === undefined;
}

export function whyNoRollback({ lastSucceeded, revision, bookkeeping }: RolloutRecord): string | undefined {
  if (!lastSucceeded) return bookkeeping.undoable ? undefined : 'no earlier success is on record';
  if (bookkeeping.returners) return undefined;
  if (bookkeeping.newcomersOnly)
    return 'only clusters that joined or left after its end are concerned, and it has no earlier revision for them';
  if (lastSucceeded.revision === revision) {
    return 'the policies and overrides are those of the last good rollout; undo any change to what templates read';
  }
  return undefined;
}
