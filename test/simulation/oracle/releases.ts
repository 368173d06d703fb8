// Contract 2 and 3: what the hub may write to a replica, other than a removal.
import { CALENDAR_MS } from '../setup.js';
import { unlessOneHolds, type Complaint } from './complaint.js';
import type { Desired, Facts, Slot } from './facts.js';
import { whyNotItsTurn } from './gates.js';
import { whyNoOrder } from './removals.js';
import { EMPTY, isReleased, type Replica } from './replica.js';
import { mayBeExcepted, whyRestrained, whyStillEnforces } from './restraints.js';
import { Waves } from './waves.js';

export type WriteKind =
  | 'refresh'
  | 'hold'
  | 'recall'
  | 'restamp'
  | 'delivery'
  | 'restoration'
  | 'revert'
  | 'release'
  | 'staged removal';

/** Call it before the write is noted. */
export function judgeWrite(facts: Facts, slot: Slot, replica: Replica): [WriteKind, Complaint] {
  const before = slot.written.now;
  const statuses = facts.live(facts.rolloutOf(slot.policy).status);
  if (replica.acts && (replica.waiting || (replica.version && !facts.isGated(replica.version))))
    return ['release', 'enforces, though it waits or its policy only informs'];
  if (before && replica.stamp === before.stamp) {
    const isSame = replica.mark === before.mark && replica.waiting === before.waiting;
    return ['refresh', !isSame && 'was changed under its old stamp'];
  }
  if (slot.stored.now && replica.stamp < slot.stored.now.stamp) return ['refresh', 'got an earlier stamp'];

  const isRollingBack = statuses.some((status) => status?.rollback && !status.rollback.refusal);
  if (isReleased(before) && before.revision === replica.revision && !slot.disturbed) {
    if (replica.waiting) {
      const isSilent = facts.cached(slot.stored).some((stored) => !stored?.says);
      const isTakenBack = isRollingBack && !slot.surelyGood;
      const isRecalled = isSilent && statuses.some((status) => status?.halt);
      return [
        'recall',
        !isRecalled && !isTakenBack && !mayBeExcepted(facts, slot.cluster) && 'lost its release',
      ];
    }
    const { retried } = facts.rolloutOf(slot.policy);
    return [
      'restamp',
      !statuses.some((status) => retried.has(status?.rolloutUID)) && 'was restamped with no retry',
    ];
  }
  if (replica.waiting) return ['hold', !isRollingBack && whyStillEnforces(facts, slot)];
  if (!replica.acts) return ['delivery', undefined];

  const isGood = slot.good.has(replica.mark);
  if (isGood && isRollingBack) return ['restoration', undefined];
  const kind = replica.mark === EMPTY ? 'staged removal' : isGood ? 'revert' : 'release';
  const complaint =
    whyStopped(facts, slot) || whyRestrained(facts, slot) || whyNotDue(facts, slot, replica, isGood);
  return [kind, complaint && `was released ${replica.mark} ${complaint}`];
}

function whyStopped(facts: Facts, { policy }: Slot): Complaint {
  const { held, status } = facts.rolloutOf(policy);
  if (facts.live(held).every(Boolean)) return 'before a person had resumed';
  return facts.live(status).every((each) => each?.halt) && 'in a halt or a rollback';
}

function whyNotDue(facts: Facts, slot: Slot, { mark }: Replica, isRevert: boolean): Complaint {
  const isRemoval = mark === EMPTY;
  const places = facts.cached(facts.place(slot.cluster));
  const wants = (desired: Desired) =>
    isRemoval
      ? !desired.versions.has(slot.policy) ||
        !desired.bound.has(slot.policy) ||
        places.some(({ selected }) => !selected)
      : desired.bound.has(slot.policy) &&
        places.some(({ selected }) => selected) &&
        places.some((place) => facts.markFor(desired, slot, place) === mark);
  const states = facts.cached(facts.desired).filter(wants);
  if (states.length === 0) return 'though the user wants no such thing there';
  if (isRemoval && whyNoOrder(facts, slot)) return whyNoOrder(facts, slot);

  // A leaver goes in a wave that it has been in, and an offline cluster stays in the one where it was released.
  const groups = new Set([
    ...(isRemoval ? facts.place(slot.cluster).since(-Infinity) : places).map(({ group }) => group),
    ...(slot.stamped.recalled ? [slot.stamped.group] : []),
  ]);
  groups.delete(undefined);
  return unlessOneHolds(states, (desired) => {
    if (desired.strategies.get(slot.policy) === 'lost') return 'though its strategy was lost';
    const waves = new Waves(facts, facts.rolloutOf(slot.policy), desired);
    const complaint = whyOutOfHours(facts, waves) || (!isRemoval && whyBeforeDependency(facts, slot));
    if (complaint || waves.terms.type === 'All') return complaint;
    if (!isRemoval && !facts.cached(facts.decisionsAreWhole).includes(true))
      return 'on half-written decisions';
    const lacking = !isRemoval && whyNoCanary(facts, waves, slot, isRevert);
    if (lacking) return lacking;
    return (
      !isRevert && unlessOneHolds([...groups], (group) => whyNotItsTurn(facts, waves, slot, group, isRemoval))
    );
  });
}

function whyOutOfHours(facts: Facts, { terms: { calendar }, rollout }: Waves): Complaint {
  const { nowMs, world } = facts;
  if (rollout.mayBeExpedited(facts)) return undefined;
  const isOpen = (atMs: number) => atMs % CALENDAR_MS < CALENDAR_MS / 2 === (calendar === 'windows');
  return (
    calendar && !isOpen(nowMs) && !isOpen(nowMs - world.hubs.slackMs) && 'outside its window, or in a freeze'
  );
}

function whyBeforeDependency(facts: Facts, { policy, cluster }: Slot): Complaint {
  if (!facts.world.setup.depends || policy !== 'web') return undefined;
  const slot = facts.slot('db', cluster);
  return unlessOneHolds(facts.cached(facts.desired), (desired) => {
    const waves = new Waves(facts, facts.rolloutOf('db'), desired);
    const isRolledBack = facts.cached(waves.rollout.status).some((status) => status?.rollback);
    return (
      desired.bound.has('db') &&
      !isRolledBack &&
      waves.surelyLacksChange(cluster) &&
      !facts.cached(slot.stored).some(isReleased) &&
      'before its dependency'
    );
  });
}

/** Under a FleetStrategy, one cluster goes alone in place of an empty first stage. */
function whyNoCanary(
  facts: Facts,
  waves: Waves,
  { cluster, refusedAtMs }: Slot,
  isRevert: boolean,
): Complaint {
  if (!waves.desired.required)
    return isEmpty(facts, waves, waves.terms.mandatory) && 'with an empty mandatory group';
  if (isRevert || waves.isIgnored(cluster) || refusedAtMs < Infinity || !isEmpty(facts, waves, 'canary'))
    return undefined;
  const beside = waves.clusters.find((other) => other !== cluster && waves.isInFlight(other));
  return (
    beside &&
    !facts.clusters.some((other) => waves.mayHavePassed(other)) &&
    `beside ${beside}, with no canary`
  );
}

function isEmpty(facts: Facts, { rollout }: Waves, mandatory: string | undefined): boolean {
  const mayBeIn = (cluster: string) =>
    facts.cached(facts.place(cluster)).some((place) => place.group === mandatory && facts.isPlaced(place)) ||
    rollout.policies.some(
      (policy) =>
        (facts.slot(policy, cluster).stored.now || facts.slot(policy, cluster).wasLost) &&
        facts
          .place(cluster)
          .since(-Infinity)
          .some(({ group }) => group === mandatory) &&
        !facts.isPlaced(facts.place(cluster).now),
    );
  return mandatory !== undefined && !facts.clusters.some(mayBeIn);
}
