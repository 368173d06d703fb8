// Contract 3.9 and 3.10: a staged removal gives a rollout a new rolloutUID, and restarts nothing.
import type { Facts, Rollout } from './facts.js';

export function isRenamed(status, before): boolean {
  return (
    before !== undefined &&
    status.rolloutUID !== before.rolloutUID &&
    status.bookkeeping.removing !== undefined &&
    status.bookkeeping.removing !== before.bookkeeping.removing &&
    status.bookkeeping.firstRound === before.bookkeeping.firstRound
  );
}

/** All that was ordered and done still counts, but no earlier approval covers the removal. */
export function carryOver(facts: Facts, rollout: Rollout, from: string, to: string) {
  const { retried, rolledBack, skipped, approvals } = rollout;
  for (const orders of [retried, rolledBack]) if (orders.has(from)) orders.add(to);
  if (skipped.has(from)) skipped.set(to, skipped.get(from)!);
  for (const approval of approvals.filter(({ rolloutUID }) => rolloutUID === from))
    approvals.push({ ...approval, rolloutUID: to, carried: true });
  for (const slot of rollout.policies.flatMap((policy) => facts.clusters.map((c) => facts.slot(policy, c)))) {
    if (slot.stamped.rolloutUID === from) slot.stamped.rolloutUID = to;
    for (const [stamp, rolloutUID] of slot.finished) if (rolloutUID === from) slot.finished.set(stamp, to);
  }
  rollout.expedited.now = false;
}
