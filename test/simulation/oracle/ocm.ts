// Contract 12: OCM's agent knows no waiting, so the hub must not rely on that.
import type { Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import { isReleased, pruningTemplates, type Replica } from './replica.js';

/** For the hub's write, before it is noted. */
export function judgeBesideOcm(facts: Facts, slot: Slot, replica: Replica, kind: string): Complaint {
  if (facts.world.sites.get(slot.cluster)?.kind !== 'ocm' || !replica.waiting || slot.disturbed)
    return undefined;
  const before = facts.cached(slot.stored);
  if (!before.every(isReleased)) return undefined;
  const kept = replica.object.spec['policy-templates'].map(
    ({ objectDefinition }) => objectDefinition.metadata.name,
  );
  const held = facts.world.sites.get(slot.cluster).agent.pruningTemplatesOf(`team.${slot.policy}`);
  const dropped = [...pruningTemplates(slot.stored.now!), ...(slot.wasLost ? [] : held)].find(
    (name) => !kept.includes(name),
  );
  if (dropped) return `was set to wait without ${dropped}, which OCM's agent deletes and so prunes`;
  const isTakenBack = facts
    .cached(facts.rolloutOf(slot.policy).status)
    .some((status) => status?.halt || status?.rollback);
  const isExcepted = facts.cached(facts.restraints).some((all) => all.some(({ cluster }) => cluster));
  return (
    kind === 'hold' &&
    before.every(({ says }) => says) &&
    !isTakenBack &&
    !isExcepted &&
    "was set to inform before its turn, though its agent is OCM's"
  );
}

/** Whether the hub may have had cause to keep the cluster enforcing, where another would only inform. */
export function mayBeUnableToInform({ world: { sites, setup } }: Facts, { cluster, stored }: Slot): boolean {
  const mayBeOcm = sites.get(cluster)?.kind === 'ocm' || !stored.now?.object.status;
  return mayBeOcm && (setup.renames || setup.depends || setup.content === 'ConstraintTemplate');
}
