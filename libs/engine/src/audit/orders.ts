import { digest, type AuditOrder, type RolloutEvent, type RolloutEventType } from '#api';
import type { RolloutOrders, RolloutRecord } from '#api';
import { isPending, listOf, newSkips, pauseSignature } from '#planner';

type Kind = AuditOrder['order'];

const ORDERS_OF_EVENTS: Partial<Record<RolloutEventType, Kind>> = {
  Approved: 'approve',
  Paused: 'pause',
  Resumed: 'resume',
  Retried: 'retry',
  RollingBack: 'rollback',
  Skipped: 'skip',
  Expedited: 'expedite',
  RemovalConfirmed: 'confirm-removal',
};

export function orderIn({ id, type, at, by, reason, wave, message }: RolloutEvent): AuditOrder | undefined {
  const order = ORDERS_OF_EVENTS[type];
  // The hub rolls back by itself too, and then names nobody.
  if (!order || (order === 'rollback' && by === undefined)) return undefined;
  return { order, at, by, reason, wave, message, event: id };
}

interface Given {
  order: Kind;
  message: string;
  pending: boolean;
  signature?: { by?: string; at?: string; reason?: string };
  wave?: string;
}

/**
 * The orders in a PolicyRollout's spec. The timeline lacks one that a new rollout or a deletion has overtaken, one
 * that had no effect, and those of a pass that took more than it holds.
 *
 * @param wasPaused As of the spec before, since a pause may be lifted before any pass sees it.
 */
export function storedOrders(
  orders: RolloutOrders,
  record: RolloutRecord,
  nowMs: number,
  wasPaused = record.bookkeeping.paused ?? false,
): AuditOrder[] {
  const lastEvent = record.timeline?.at(-1)?.id ?? 0;
  const given = [...boundOrders(orders, record), ...unboundOrders(orders, record, wasPaused)];
  return given.map(({ order, message, pending, wave, signature: { by, at, reason } = {} }) => {
    // The giver writes the time, so it counts only within the rollout's own.
    const saidMs = Date.parse(at ?? '');
    const atMs = saidMs >= Date.parse(record.startedAt) && saidMs <= nowMs ? saidMs : nowMs;
    return {
      order,
      at: new Date(atMs).toISOString(),
      by,
      reason,
      wave,
      message,
      digest: digest([order, message, by, at, reason]).slice(0, 12),
      pendingAfter: pending ? lastEvent : undefined,
    };
  });
}

function boundOrders(orders: RolloutOrders, record: RolloutRecord): Given[] {
  const { approvalTerms = [], approvals = [] } = record.bookkeeping;
  const skips = newSkips(orders, record);
  const taken = new Set(approvalTerms.map(({ order }) => order));
  const own = <T extends { rolloutUID: string }>(given: (T | undefined)[] = []): T[] =>
    given.filter((each): each is T => each?.rolloutUID === record.rolloutUID);
  return [
    ...own(orders.approvals).map((signature): Given => {
      const { group: wave, at = '' } = signature;
      // 0.1.0 stored no terms.
      const pending = taken.size > 0 ? !taken.has(`${wave}@${at}`) : !approvals.includes(wave);
      return { order: 'approve', message: `Approved ${wave}`, wave, signature, pending };
    }),
    ...own(orders.skips).map((signature): Given => {
      const message = `Skipped ${listOf(signature.clusters, 10)}`;
      return { order: 'skip', message, signature, pending: skips.includes(signature) };
    }),
    ...(['retry', 'rollback', 'expedite'] as const).flatMap((order) =>
      own([orders[order]]).map((signature): Given => {
        const to = order === 'rollback' && orders.rollback?.to ? ` to ${orders.rollback.to}` : '';
        return {
          order,
          message: `Ordered ${order}${to}`,
          signature,
          pending: isPending({ orders, record }, order),
        };
      }),
    ),
  ];
}

/** These name no rollout, so they are this one's only while they wait to be carried out. */
function unboundOrders(
  { paused = false, pauseOrder, confirmRemoval }: RolloutOrders,
  record: RolloutRecord,
  wasPaused: boolean,
): Given[] {
  const given: Omit<Given, 'pending'>[] = [];
  if (paused !== wasPaused)
    given.push({
      order: paused ? 'pause' : 'resume',
      message: paused ? 'Paused' : 'Resumed',
      signature: pauseSignature(record, pauseOrder),
    });
  if (record.removal && confirmRemoval?.token === record.removal.token)
    given.push({ order: 'confirm-removal', message: 'Removal confirmed', signature: confirmRemoval });
  return given.map((order) => ({ ...order, pending: true }));
}

/** Each order once: as the timeline told of it, or else as it was stored. */
export function mergeOrders(earlier: readonly AuditOrder[], later: readonly AuditOrder[]): AuditOrder[] {
  const all = new Map<string | number | undefined, AuditOrder>();
  for (const order of [...earlier, ...later]) {
    const known = all.get(order.event ?? order.digest);
    if (!known) all.set(order.event ?? order.digest, order);
    else if (order.pendingAfter === undefined)
      all.set(order.event ?? order.digest, { ...known, pendingAfter: undefined });
  }
  const sense = ({ order, wave, by, reason }: AuditOrder): string =>
    JSON.stringify([order, wave, by, reason]);
  const lastTold = new Map<string, number>();
  for (const order of all.values())
    if (order.event) lastTold.set(sense(order), Math.max(order.event, lastTold.get(sense(order)) ?? 0));
  return [...all.values()]
    .filter((order) => order.event ?? (lastTold.get(sense(order)) ?? 0) <= (order.pendingAfter ?? 0))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || (a.event ?? 0) - (b.event ?? 0));
}
