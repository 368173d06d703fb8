// What an undo may take back, and what it must.
import { onCluster, traceOf } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import type { Complaint } from './complaint.js';
import type { Slot } from './facts.js';
import type { Replica } from './replica.js';

/** The releases that a replica gives leave to undo: those that it abandons, and all since its own revision's first. */
export function undoneBy({ written }: Slot, replica: Replica): Replica[] {
  const { abandoned, revision, waiting } = replica;
  if (!abandoned) return [];
  const all = written.since(-Infinity);
  const earlier = all.slice(all.indexOf(replica) + 1).filter((each) => each && !each.waiting) as Replica[];
  const own = waiting ? -1 : earlier.findLastIndex((each) => each.revision === revision);
  return earlier.filter((each, index) => index < own || abandoned.includes(each.revision));
}

/** For a real agent that has caught up. Each version leaves a key of its own, which only an undo takes away. */
export function judgeUndo({ api }: Site, slot: Slot): Complaint {
  const replica = slot.stored.now;
  if (!replica?.abandoned || !replica.says || replica.byHand || replica.object.status.leftovers)
    return undefined;
  const releases = slot.written
    .since(-Infinity)
    .filter((each) => !each?.waiting && each?.stamp !== replica.stamp);
  const sound = releases.findIndex(
    (each) => !each || each.removal || !replica.abandoned!.includes(each.revision),
  );
  const [gone, kept] = sound < 0 ? [releases, []] : [releases.slice(0, sound), releases.slice(sound)];
  const stays = new Set([...kept, replica.waiting ? undefined : replica].map((each) => each?.version));
  const { data = {} } = api.get(onCluster(slot.policy), onCluster(slot.policy).metadata) ?? {};
  const left = gone.find(({ version }) => version && !stays.has(version) && traceOf(version.name) in data);
  return left && `has reported on its undo, and still holds what ${left.mark} added`;
}
