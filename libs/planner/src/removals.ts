import { compareNames, digest, type RolloutOrders } from '#api';
import { resolveCount } from './count.js';
import type { Draft } from './draft.js';
import type { Departures } from './snapshot.js';
import { listOf, msOf, plural, timeOf } from './words.js';

export interface Removals {
  /** Clusters whose replica is to be deleted now. */
  clusters: string[];
  wakeAtMs: number;
  /** Why a removal is held. */
  message?: string;
}

/** Removes replicas after the grace period, unless so many would go that a person should look first. */
export function planRemovals(
  draft: Draft,
  departures: Departures | undefined,
  orders: RolloutOrders,
): Removals {
  const { record, nowMs } = draft;
  const { bookkeeping } = record;
  const heldBefore = record.removal;
  record.removal = undefined;
  if (!departures?.leavers.length) {
    bookkeeping.removalConfirmedAt = undefined;
    return { clusters: [], wakeAtMs: Infinity };
  }
  const { leavers, staying, graceMs, limit } = departures;
  const confirmedAtMs = msOf(bookkeeping.removalConfirmedAt) ?? -Infinity;
  const names = leavers
    .filter(({ leftAtMs }) => leftAtMs > confirmedAtMs)
    .map(({ cluster }) => cluster)
    .sort(compareNames);

  let message: string | undefined;
  const total = staying + leavers.length;
  if (limit && names.length > resolveCount(limit, total)) {
    // The token stands for these very clusters, and for this time that they left.
    const heldAt = heldBefore
      ? record.timeline?.findLast(({ type }) => type === 'RemovalHeld')?.at
      : undefined;
    const token = digest([names, heldAt ?? timeOf(nowMs)]).slice(0, 12);
    if (orders.confirmRemoval?.token === token) {
      bookkeeping.removalConfirmedAt = timeOf(nowMs);
      const by = orders.confirmRemoval.by;
      draft.note('RemovalConfirmed', `Removal from ${plural(names.length, 'cluster')} confirmed`, { by });
    } else {
      message =
        `Removal from ${names.length} of ${plural(total, 'cluster')} (${listOf(names)}) is over maxRemovals ` +
        'and would prune objects. Confirm it, or mend the placement';
      record.removal = { token, clusters: names.length };
      if (!heldAt) draft.note('RemovalHeld', message);
    }
  }

  const free = message ? leavers.filter(({ leftAtMs }) => leftAtMs <= confirmedAtMs) : leavers;
  const clusters: string[] = [];
  let wakeAtMs = Infinity;
  for (const { cluster, leftAtMs } of free) {
    if (nowMs >= leftAtMs + graceMs) clusters.push(cluster);
    else wakeAtMs = Math.min(wakeAtMs, leftAtMs + graceMs);
  }
  return { clusters, wakeAtMs, message };
}
