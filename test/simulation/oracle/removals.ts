// Contract 3.10 and 7.1: when the hub may take a policy from a cluster, and on what terms.
import { GRACE_MS } from '../setup.js';
import type { Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import { EMPTY } from './replica.js';
import { whyRestrained } from './restraints.js';

/** For a removal that the hub states, or makes by deleting the replica. Call it before that is noted. */
export function judgeRemoval(facts: Facts, slot: Slot, { mayPrune }: { mayPrune: boolean }): Complaint {
  const hasBegun = slot.written.now?.mark === EMPTY;
  const complaint =
    whyNoOrder(facts, slot) ||
    (!hasBegun && whyRestrained(facts, slot)) ||
    (mayPrune && whyNotAtOnce(facts, slot));
  return complaint && `lost the policy ${complaint}`;
}

/** Whether what was last released there would be pruned. */
export function holdsPruning({ inForce }: Slot): boolean {
  return inForce !== undefined && inForce.enforces && inForce.prunes;
}

export function whyNoOrder(facts: Facts, slot: Slot): Complaint {
  const { policy, cluster, written } = slot;
  // The order was judged when the staged removal was released.
  const hasBegun = written.now?.mark === EMPTY;
  const desired = facts.live(facts.desired);
  if (desired.some(({ versions }) => !versions.has(policy))) return undefined;
  const place = facts.place(cluster);
  const isOut =
    facts.live(place).some(({ selected }) => !selected) || desired.some(({ bound }) => !bound.has(policy));
  if (!isOut) return 'while placed';
  if (hasBegun) return undefined;

  const isMeant =
    facts.live(place).some(({ dismissed }) => dismissed) ||
    desired.some(({ unbound }) => unbound.has(policy));
  if (!isMeant && !isConfirmed(facts, slot)) return 'by an accident';
  const mayBeBack = facts.live(place).length > 1 || desired.length > 1;
  const wasIn = (fromMs: number) =>
    place.since(fromMs).some(({ selected }) => selected) &&
    facts.desired.since(fromMs).some(({ bound, versions }) => bound.has(policy) && versions.has(policy));
  const outSinceMs = Math.min(
    place.heldSinceMs(({ selected }) => !selected),
    facts.desired.heldSinceMs(({ bound, versions }) => !bound.has(policy) || !versions.has(policy)),
  );
  const isEarly =
    !mayBeBack &&
    facts.nowMs - outSinceMs < GRACE_MS &&
    wasIn(facts.nowMs - GRACE_MS) &&
    !changedCause(facts, slot);
  return isEarly && 'within the grace period';
}

/** It left for one cause and stays out for another, so the grace period may have run from the first. */
function changedCause(facts: Facts, { policy, cluster }: Slot): boolean {
  const fromMs = facts.nowMs - GRACE_MS;
  return (
    facts
      .place(cluster)
      .since(fromMs)
      .some(({ selected }) => !selected) &&
    facts.desired.since(fromMs).some(({ bound, versions }) => !bound.has(policy) || !versions.has(policy))
  );
}

function whyNotAtOnce(facts: Facts, slot: Slot): Complaint {
  const { policy, cluster, written } = slot;
  const { maxRemovals } = facts.world.setup;
  const desired = facts.cached(facts.desired);
  const isWaived = desired.some(({ strategies }) => strategies.get(policy) === 'All');
  if (isWaived || written.now?.mark === EMPTY || isConfirmed(facts, slot)) return undefined;
  const exists = facts.cached(facts.place(cluster)).every(({ uid }) => uid);
  // The objects may stay or go, but the hub cannot know that a lost replica pruned.
  if (slot.wasLost && !written.now?.acts) return undefined;
  if (exists && written.now?.object.spec.rolloutStrategy?.removal === 'Staged')
    return 'with no turn, though that is staged';
  if (maxRemovals === undefined || desired.some(({ versions }) => !versions.has(policy))) return undefined;

  const isUnbound = desired.every(({ bound }) => !bound.has(policy));
  const leavers = facts.clusters
    .map((other) => facts.slot(policy, other))
    .filter((other) => holdsPruning(other) && !isConfirmed(facts, other))
    .filter((other) =>
      facts.cached(other.stored).every((replica) => replica && !replica.removal && replica.mark !== EMPTY),
    )
    .filter(
      (other) => isUnbound || facts.cached(facts.place(other.cluster)).every(({ selected }) => !selected),
    );
  return leavers.length > maxRemovals && `with ${leavers.length - 1} more, past maxRemovals and unconfirmed`;
}

function isConfirmed(facts: Facts, { policy, stamped }: Slot): boolean {
  const rollouts = [facts.rolloutOf(policy), facts.rollouts.get(`policy-${policy}`)!];
  return rollouts.some(({ confirmedAtMs }) => confirmedAtMs >= stamped.atMs);
}
