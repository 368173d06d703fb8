// Contract 10: a waiting cluster goes on as it was, and its preview is the whole truth.
import { PARCEL } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import type { Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import { isReleased, markOf, type Replica } from './replica.js';
import { mayBeExcepted } from './restraints.js';

/** Whether the replica carries a next revision. */
export function showsNext({ object }: Replica): boolean {
  return 'tranche.dev/next' in object.metadata.annotations;
}

/** For the hub's write, before it is noted. */
export function judgeWaiting(facts: Facts, slot: Slot, replica: Replica, kind: string): Complaint {
  const { sites } = facts.world;
  if (showsNext(replica) && sites.get(slot.cluster)?.kind !== 'current' && !slot.disturbed)
    return 'was sent a next revision that its agent cannot read';
  const statuses = facts.cached(facts.rolloutOf(slot.policy).status);
  const isTakenBack = statuses.some((status) => status?.halt || status?.rollback);
  // A release that it never answered may be one that it must not see.
  const hasAnswered = facts
    .cached(slot.stored)
    .every((stored) => isReleased(stored) && stored.says && !stored.byHand);
  const stopsEnforcing = kind === 'hold' && hasAnswered && !isTakenBack && !slot.disturbed;
  const places = facts.place(slot.cluster).since(-Infinity);
  const isSameCluster = new Set(places.flatMap(({ uid }) => uid ?? [])).size === 1;
  const previews = facts
    .cached(facts.desired)
    .every((desired) => facts.termsOf(desired, slot.policy).previews);
  return (
    previews &&
    stopsEnforcing &&
    isSameCluster &&
    !mayBeExcepted(facts, slot.cluster) &&
    'was set to inform under waitingClusters: Preview'
  );
}

/** For a real agent that has caught up with its hub. */
export function judgePreview(facts: Facts, site: Site, slot: Slot): Complaint {
  const { setup } = facts.world;
  const replica = slot.stored.now;
  const desired = facts.desired.now;
  const place = facts.place(slot.cluster).now;
  const version = desired.versions.get(slot.policy);
  const status = facts.rolloutOf(slot.policy).status.now;
  if (!replica || replica.removal || replica.byHand || site.forbids || setup.content === 'ConstraintTemplate')
    return undefined;
  if (!version || !desired.bound.has(slot.policy) || !facts.isPlaced(place) || status?.rollback)
    return undefined;
  const forecasts = replica.object.status?.preview?.forecasts;
  if (!replica.waiting && !showsNext(replica)) return forecasts && 'previews a revision that does not wait';
  if (!forecasts) return 'has no preview of the revision that waits';
  if (forecasts.some(({ effect }) => effect === 'Unknown' || effect === 'Fails')) return undefined;

  const live = (name: string) =>
    site.api.get({ apiVersion: 'v1', kind: 'ConfigMap' }, { namespace: 'apps', name });
  const says = (name: string, ...effects: string[]) =>
    forecasts.some(
      ({ effect, object }) =>
        object?.kind === 'ConfigMap' && object.name === name && effects.includes(effect),
    );
  const mark = facts.markFor(desired, slot, place);
  const differs = version.enforces && markOf(live(slot.policy)) !== mark;
  if (differs && !says(slot.policy, 'Create', 'Update'))
    return `leaves the change to ${mark} out of its preview`;
  if (says(PARCEL, 'Prune') && (version.hasParcel || !live(PARCEL)))
    return `foretells a prune of ${PARCEL} that ${mark} would not make`;
}
