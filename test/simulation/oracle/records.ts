// Contract 3.6 to 3.11 and 7.5: what a PolicyRollout's status may come to say.
import { GROUPS } from '../setup.js';
import { unlessOneHolds, type Complaint } from './complaint.js';
import type { Desired, Facts, Rollout } from './facts.js';
import { whyNotSucceeded } from './gates.js';
import { isReleased } from './replica.js';
import { Waves } from './waves.js';

/** @param before The status that the same object had. */
export function judgeStatus(facts: Facts, rollout: Rollout, status, before): Complaint {
  const inEachState = (judge: (waves: Waves) => Complaint) =>
    unlessOneHolds(facts.cached(facts.desired), (desired) => judge(new Waves(facts, rollout, desired)));
  const isSameRollout = before?.rolloutUID === status.rolloutUID;
  if (before && !isSameRollout && !hasChanged(facts, rollout))
    return 'began a new rollout, though no policy or input had changed';
  const isExcused =
    rollout.retried.has(status.rolloutUID) ||
    rollout.skipped.get(status.rolloutUID)?.some((cluster) => before?.halt?.clusters?.includes(cluster));
  if (isSameRollout && before.halt && !status.halt && !isExcused)
    return 'cleared a halt with no retry or skip';

  const isOrdered = rollout.rolledBack.has(status.rolloutUID);
  if (status.rollback && !isOrdered && !facts.world.setup.rollsBack) return 'rolled back with no order';
  if (status.halt && !(isSameRollout && before.halt) && !isOrdered) {
    const complaint = inEachState((waves) => whyNoHalt(facts, waves));
    if (complaint) return `halted ${complaint}`;
  }
  for (const { group: name, state } of status.waves) {
    const hadPassed =
      isSameRollout &&
      before.waves.some((wave) => wave.group === name && (wave.passedAt ?? wave.state === 'Passed'));
    if (state !== 'Passed' || hadPassed) continue;
    const complaint = inEachState(
      (waves) =>
        !hasPassedOnChange(facts, waves, name, status.rolloutUID) &&
        'though no cluster of it passed on this change',
    );
    if (complaint) return `says that ${name} Passed, ${complaint}`;
  }
  const complaint = hasEnded(status, before) && inEachState((waves) => whyNotSucceeded(facts, waves));
  return complaint && `succeeded ${complaint}`;
}

export function hasEnded(status, before): boolean {
  return status.finishedAt !== undefined && status.lastSucceeded?.round !== before?.lastSucceeded?.round;
}

/** Notes what each cluster has finished with. */
export function noteSuccess(facts: Facts, rollout: Rollout, rolloutUID: string) {
  const states = facts.cached(facts.desired).map((desired) => new Waves(facts, rollout, desired));
  for (const cluster of facts.clusters) {
    for (const slot of rollout.policies.map((policy) => facts.slot(policy, cluster))) {
      const replicas = facts.cached(slot.stored);
      const isSure =
        states.every(
          (waves) =>
            waves.clusters.includes(cluster) && replicas.every((replica) => waves.isWanted(slot, replica)),
        ) && !slot.disturbed;
      const mayCount = facts.cached(facts.place(cluster)).some((place) => facts.isPlaced(place));
      const finished = replicas
        .filter(isReleased)
        .filter(
          (replica) =>
            mayCount ||
            !replica.version ||
            states.some((waves) => waves.isWanted(slot, replica) || waves.hasSoaked(slot, replica)),
        );
      if (isSure) slot.good.clear();
      for (const { stamp, mark } of finished) {
        if (!slot.finished.get(stamp)) slot.finished.set(stamp, isSure ? rolloutUID : undefined);
        slot.good.add(mark);
      }
      if (finished.length > 0)
        slot.surelyGood = isSure && slot.good.size === 1 ? finished[0]!.mark : undefined;
    }
  }
}

function hasChanged(facts: Facts, { policies, began, memberGoneAtMs }: Rollout): boolean {
  // Whether a withdrawn policy is removed in stages is part of its change, and a FleetStrategy has a say in that.
  const sharedOf = ({ specs, inputs, versions, required }: Desired) =>
    JSON.stringify([
      policies.map((policy) => [specs.get(policy), !versions.has(policy) && Boolean(required)]),
      inputs,
    ]);
  return (
    Math.max(facts.rootMadeAtMs, memberGoneAtMs) >= began.asOfMs ||
    new Set(facts.desired.since(began.asOfMs).map(sharedOf)).size > 1
  );
}

function whyNoHalt(facts: Facts, waves: Waves): Complaint {
  const { terms, rollout, desired } = waves;
  if (terms.movesOn || terms.deadlineMs === Infinity) return 'with no progressDeadline';
  const isRemoving =
    terms.stagedRemoval &&
    facts.clusters.some((cluster) =>
      facts
        .slotsOn(cluster)
        .some(({ written }) => written.now && (!written.now.version || !facts.place(cluster).now.selected)),
    );
  if (
    isRemoving ||
    (terms.stagedRemoval &&
      rollout.policies.some((policy) => !desired.versions.has(policy) || !desired.bound.has(policy)))
  )
    return undefined;
  if (!rollout.policies.some((policy) => facts.isGated(desired.versions.get(policy))))
    return 'for a policy that only informs';
  const hasFailedCheck =
    terms.check &&
    rollout.measurements.some(({ passed, atMs }) => !passed && atMs <= facts.nowMs - terms.deadlineMs);
  return (
    !hasFailedCheck &&
    !facts.clusters.some((cluster) => waves.mayBeOverdue(cluster)) &&
    'though no cluster was past its deadline'
  );
}

function hasPassedOnChange(facts: Facts, waves: Waves, wave: string, rolloutUID: string): boolean {
  return facts.clusters.some((cluster) => {
    // Decisions that are half written may put a cluster in no group.
    if (
      GROUPS.includes(wave) &&
      !facts
        .place(cluster)
        .since(-Infinity)
        .some(({ group }) => group === wave)
    )
      return false;
    return waves.rollout.policies.some((policy) => {
      const slot = facts.slot(policy, cluster);
      return facts
        .cached(slot.stored)
        .some(
          (replica) =>
            replica &&
            (waves.hasSoaked(slot, replica) || slot.finished.has(replica.stamp)) &&
            (slot.finished.get(replica.stamp) ?? rolloutUID) === rolloutUID,
        );
    });
  });
}
