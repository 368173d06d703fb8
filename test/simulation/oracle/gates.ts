// Contract 3.3 to 3.9: what must be true before a cluster is released, or a rollout succeeds.
// Each function gives what is wrong, or undefined.
import { groupOfName } from '../setup.js';
import { firstOf, type Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import { whyPastLostCluster } from './losses.js';
import type { Wave, Waves } from './waves.js';

export function whyNotItsTurn(
  facts: Facts,
  waves: Waves,
  slot: Slot,
  group: string,
  isRemoval: boolean,
): Complaint {
  const { type } = waves.terms;
  const index = waves.all.findIndex((wave) => wave.group === group);
  const wave = waves.all[index];
  if (!wave) return 'in no wave';
  const earlier = waves.all.slice(0, index);
  const gates = type === 'ProgressivePerGroup' ? earlier : earlier.filter(({ mandatory }) => mandatory);
  return (
    (!isApproved(facts, waves, wave, slot.cluster, isRemoval) && 'unapproved') ||
    firstOf(gates, (gate) => whyNotDone(facts, waves, gate) || whyPastLostCluster(facts, waves, gate)) ||
    whyOverBudget(waves) ||
    whyNoRoom(facts, waves, wave, slot)
  );
}

export function whyNotSucceeded(facts: Facts, waves: Waves): Complaint {
  const lacksApproval = (cluster: string) => {
    const wave = waves.all.find(({ group }) => group === waves.steadyGroupOf(cluster));
    const isUnapproved =
      wave && waves.surelyLacksChange(cluster) && !isApproved(facts, waves, wave, cluster, false);
    return isUnapproved && `with no approval for ${cluster}`;
  };
  return (
    (!facts.clusters.some((cluster) => waves.mayHavePassed(cluster)) &&
      !isRemoving(facts, waves) &&
      'though nobody passed') ||
    firstOf(waves.all, (wave) => whyNotDone(facts, waves, wave)) ||
    firstOf(facts.clusters, lacksApproval)
  );
}

/** The one that passed may be a cluster that the policy leaves. */
function isRemoving(facts: Facts, waves: Waves): boolean {
  return waves.rollout.policies.some((policy) =>
    facts.clusters.some((cluster) => {
      const slot = facts.slot(policy, cluster);
      return facts
        .cached(slot.stored)
        .some(
          (replica) =>
            replica &&
            !replica.version &&
            (waves.hasSoaked(slot, replica) || slot.finished.has(replica.stamp)),
        );
    }),
  );
}

function whyNotDone(facts: Facts, waves: Waves, { group, mandatory, clusters }: Wave): Complaint {
  const { budget, movesOn, check } = waves.terms;
  const counted = clusters.filter((cluster) => !waves.isIgnored(cluster));
  const behind = counted.filter((cluster) => !waves.mayHavePassed(cluster));
  const awaited = behind.find((cluster) => !waves.mayHaveFailed(cluster));
  if (awaited) return `before ${awaited} had passed or failed`;
  // A failure where nothing is enforced shows, and counts for nothing.
  const failed = behind.filter((cluster) =>
    waves.slotsOn(cluster).every(({ policy }) => facts.isGated(waves.desired.versions.get(policy))),
  );
  if (!movesOn && failed.length > (mandatory ? 0 : budget)) return `though ${group} was over its budget`;
  const isMeasured =
    check &&
    counted.some(
      (cluster) =>
        !waves.mayBeFinished(cluster) && !waves.surelyLacksChange(cluster) && !behind.includes(cluster),
    );
  return isMeasured && !hasPassedCheck(waves, group) && `before the check of ${group} had passed a soak`;
}

function hasPassedCheck(waves: Waves, group: string): boolean {
  const runs = waves.rollout.measurements.filter(({ wave }) => wave === group);
  const passes = runs.slice(runs.findLastIndex(({ passed }) => !passed) + 1);
  return passes.length > 0 && passes.at(-1)!.atMs - passes[0]!.atMs >= waves.soakMsSince(passes[0]!.atMs);
}

function whyOverBudget(waves: Waves): Complaint {
  const { type, movesOn, budget } = waves.terms;
  const { retried, status } = waves.rollout;
  if (movesOn || retried.has(status.now?.rolloutUID)) return undefined;
  const failures = ({ clusters }: Wave) =>
    clusters.filter((cluster) => !waves.isIgnored(cluster) && waves.hasSurelyFailed(cluster)).length;
  const counts = waves.all.map(failures);
  const worst = type === 'Progressive' ? counts.reduce((sum, count) => sum + count) : Math.max(...counts);
  const isOver = worst > budget || waves.all.some(({ mandatory }, index) => mandatory && counts[index]! > 0);
  return isOver && `with ${worst} failures`;
}

function whyNoRoom(facts: Facts, waves: Waves, wave: Wave, { cluster, refusedAtMs }: Slot): Complaint {
  const { type, concurrency } = waves.terms;
  // One whose replica was refused has had its turn since then.
  if (waves.isIgnored(cluster) || refusedAtMs < Infinity) return undefined;
  const inFlight = waves.clusters.filter((other) => other !== cluster && waves.isInFlight(other));
  if (type === 'Progressive')
    return inFlight.length >= concurrency && `with ${inFlight.join(' and ')} in flight`;
  if (type !== 'ManualPerGroup' || wave.mandatory || waves.rollout.mayBeExpedited(facts)) return undefined;
  const { releasedAt } = waves.rollout.status.now?.waves.find(({ name }) => name === wave.group) ?? {};
  const opens = facts
    .cached(waves.rollout.status)
    .some((status) => !status?.waves.some((each) => each.name === wave.group && each.releasedAt));
  const elsewhere = inFlight.find((other) => !wave.clusters.includes(other));
  return (
    opens && Date.parse(releasedAt) === facts.nowMs && elsewhere && `while the wave of ${elsewhere} was open`
  );
}

function isApproved(
  facts: Facts,
  waves: Waves,
  { group, mandatory }: Wave,
  cluster: string,
  isRemoval: boolean,
): boolean {
  const { terms, rollout, desired } = waves;
  if (terms.approval !== group && (terms.type !== 'ManualPerGroup' || mandatory)) return true;
  if (rollout.mayBeExpedited(facts)) return true;
  const uids = facts.live(rollout.status).map((status) => status?.rolloutUID);
  const reads = groupOfName(cluster);
  // An edit by hand may wipe out a leaver's record of its wave. It then goes last, and status asks for that approval.
  const mayBeLost = isRemoval && rollout.policies.some((policy) => facts.slot(policy, cluster).disturbed);
  const groups = mayBeLost ? [group, 'ungrouped'] : [group];
  const standing = rollout.approvals.filter((approval) => {
    if (!groups.includes(approval.group) || !uids.includes(approval.rolloutUID)) return false;
    if (isRemoval && approval.carried) return false;
    const then = approval.places.get(cluster);
    if (isRemoval)
      return (
        !then?.selected ||
        approval.desired.some((seen) =>
          rollout.policies.some((policy) => !seen.versions.has(policy) || !seen.bound.has(policy)),
        )
      );
    if (!then && facts.cached(facts.place(cluster)).every(({ widened }) => widened)) return false;
    // What a cluster that came later reads may have changed while it was nobody's concern.
    const hasStayed =
      then &&
      facts.place(cluster).heldSinceMs(({ selected, uid }) => selected && uid === then.uid) <= approval.atMs;
    return approval.desired.some(
      (seen) =>
        rollout.policies.every((policy) => seen.versions.get(policy) === desired.versions.get(policy)) &&
        (!hasStayed || seen.inputs[reads] === desired.inputs[reads]),
    );
  });
  return (
    new Set(standing.map(({ by }) => by)).size >= (terms.carefulProd && terms.approval === group ? 2 : 1)
  );
}
