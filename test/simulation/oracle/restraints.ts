// Contract 11: what a freeze and an exception keep the hub from doing.
import type { Complaint } from './complaint.js';
import type { Facts, Restraint, Slot } from './facts.js';
import { mayBeUnableToInform } from './ocm.js';
import { isReleased } from './replica.js';

export function mayBeExcepted(facts: Facts, cluster: string): boolean {
  return facts.cached(facts.restraints).some((all) => all.some((each) => each.cluster === cluster));
}

function isFrozen(facts: Facts, { policy, cluster }: Slot, states: Restraint[][]): boolean {
  const places = facts.cached(facts.place(cluster));
  const covers = ({ action, group }: Restraint) =>
    action === 'Freeze' && places.every((place) => place.uid && (group ?? place.group) === place.group);
  return !facts.rolloutOf(policy).mayBeExpedited(facts) && states.every((all) => all.some(covers));
}

/** For a release or a removal. A restraint counts from the moment at which it is stored, whatever the caches show. */
export function whyRestrained(facts: Facts, slot: Slot): Complaint {
  const states = facts
    .live(facts.restraints)
    .map((all) => all.filter(({ untilMs }) => untilMs > facts.nowMs));
  if (isFrozen(facts, slot, states)) return 'in a freeze';
  return (
    facts.cached(facts.place(slot.cluster)).every(({ uid }) => uid) &&
    states.every((all) => all.some(({ cluster }) => cluster === slot.cluster)) &&
    'under an exception'
  );
}

/** For a write that has a cluster wait as inform. One that never reported may be taken back. */
export function whyStillEnforces(facts: Facts, slot: Slot): Complaint {
  const isInForce = facts.cached(slot.stored).every((each) => isReleased(each) && each.acts && each.says);
  if (!isInForce || slot.disturbed) return undefined;
  const states = facts.cached(facts.restraints);
  const isHeld = states.every((all) =>
    all.some((each) => each.cluster === slot.cluster && each.action === 'Hold'),
  );
  return (
    (isHeld || (!mayBeExcepted(facts, slot.cluster) && isFrozen(facts, slot, states))) &&
    'stopped enforcing, though a restraint keeps it on what it has'
  );
}

/** Once all is quiet. */
export function judgeException(facts: Facts, slot: Slot): Complaint {
  const { policy, cluster, stored } = slot;
  const { versions, bound } = facts.desired.now;
  return (
    facts.restraints.now.some((each) => each.cluster === cluster && each.action === 'Inform') &&
    versions.has(policy) &&
    bound.has(policy) &&
    facts.isPlaced(facts.place(cluster).now) &&
    stored.now?.acts &&
    !stored.now.byHand &&
    !(
      mayBeUnableToInform(facts, slot) &&
      facts.rolloutOf(policy).status.now?.message.includes('still enforced')
    ) &&
    'enforces, though an exception has it only inform'
  );
}
