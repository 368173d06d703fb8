// A cluster that was released, and has gone offline and lost a replica, does not drop out of its wave.
import { inflateRawSync } from 'node:zlib';
import type { Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import type { Wave, Waves } from './waves.js';

/** The hub knows of it if it was its wave's only cluster, or if the record named it as in flight. */
export function whyPastLostCluster(facts: Facts, waves: Waves, { group, clusters }: Wave): Complaint {
  const everIn = facts.clusters.filter((each) =>
    facts
      .place(each)
      .since(-Infinity)
      .some((place) => place.group === group),
  );
  const owed = everIn.find((cluster) => {
    if (clusters.includes(cluster) || waves.steadyGroupOf(cluster) !== group || waves.isIgnored(cluster))
      return false;
    const slots = waves.slotsOn(cluster);
    const lost = slots.filter((slot) => isLostInFlight(facts, waves, slot));
    const isWholeWave = everIn.length === 1 && lost.length > 0 && lost.length === slots.length;
    return isWholeWave || lost.some((slot) => wasRecordedOffline(facts, waves, slot));
  });
  return owed && `before ${owed}, which lost its replica, had passed`;
}

function isLostInFlight(facts: Facts, waves: Waves, slot: Slot): boolean {
  const { status, began } = waves.rollout;
  return (
    slot.wasLost &&
    slot.stamped.rolloutUID === status.now?.rolloutUID &&
    slot.stamped.atMs >= Math.max(began.asOfMs, facts.nowMs - waves.terms.deadlineMs) &&
    facts.place(slot.cluster).heldSinceMs(({ selected }) => selected) <= slot.stamped.atMs &&
    waves.isWanted(slot, slot.written.now) &&
    !slot.stored
      .since(slot.stamped.atMs)
      .some((each) => waves.isWanted(slot, each) && (each.says === 'Failed' || waves.hasSoaked(slot, each)))
  );
}

/** As the replica was lost, the cluster was offline and in flight by the record. Later records must not forget it. */
function wasRecordedOffline(facts: Facts, { rollout }: Waves, { cluster, stored, stamped }: Slot): boolean {
  const lostAtMs = stored.heldSinceMs((replica) => !replica);
  const then = rollout.status.since(lostAtMs).at(-1);
  return (
    lostAtMs < Infinity &&
    facts.place(cluster).heldSinceMs(({ reachable }) => !reachable) <= lostAtMs &&
    then?.rolloutUID === stamped.rolloutUID &&
    inFlightBy(then.bookkeeping).includes(cluster)
  );
}

/** A page of `progress` is deflated columns. The first has names, and the third the steps of a flag for a pass. */
function inFlightBy({ progress = [] }: { progress?: string[] }): string[] {
  return progress.flatMap((page) => {
    const [names, , steps] = JSON.parse(inflateRawSync(Buffer.from(page, 'base64')).toString());
    let passed = 0;
    return names.filter((_, index) => (passed += steps[index]) === 0);
  });
}
