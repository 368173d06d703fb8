// Contract 7.4 and 7.5: once all is quiet, every status is true.
import { isDeepStrictEqual } from 'node:util';
import { NAMESPACE } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import type { Complaint } from './complaint.js';
import type { Facts, Rollout, Slot } from './facts.js';
import { judgeHealth } from './health.js';
import { mayBeUnableToInform } from './ocm.js';
import { isReleased, objectsOf, type Replica } from './replica.js';
import { mayBeExcepted } from './restraints.js';
import { Waves } from './waves.js';

/** Whether the cluster has all that the replica asks for. */
export function isMet({ api }: Site, replica: Replica): boolean {
  return objectsOf(replica.object).every((wanted) => {
    const live = api.resolve(wanted) && api.get(wanted, wanted.metadata);
    const fields = Object.entries(wanted.data ?? wanted.spec ?? {});
    const has = live && (live.data ?? live.spec);
    return (
      live &&
      fields.every(([key, value]) =>
        value.includes?.('{{') ? has?.[key] : isDeepStrictEqual(has?.[key], value),
      )
    );
  });
}

/** For a real agent that has caught up with its hub. */
export function judgeReport(facts: Facts, site: Site, { stored, policy, stamped }: Slot): Complaint {
  const replica = stored.now;
  const { content, depends } = facts.world.setup;
  if (!replica || replica.removal || replica.byHand) return undefined;
  const { says, waiting, mark, object } = replica;
  if (waiting && content === 'ConstraintTemplate') return undefined;
  if (!says) return !site.forbids && `has not reported on ${mark}`;
  if (says === 'Pending') return !(depends && policy === 'web') && `says that ${mark} is Pending`;
  if (object.status.compliant === 'Compliant' && object.status.rolloutStatus !== 'Failed' && replica.acts)
    return isMet(site, replica)
      ? judgeHealth(site, policy, replica, Math.max(stamped.atMs, facts.world.actedAtMs))
      : `says that ${mark} is Compliant`;
  if (says === 'Failed')
    return !site.forbids && replica.version?.flaw !== 'Failed' && `says that ${mark} has Failed`;
  if ((says === 'Compliant') !== isMet(site, replica)) return `says that ${mark} is ${says}`;
  const wouldChange = object.status.details?.some(({ diffs }) => diffs?.length);
  const isBehind = site.api.get(...refOf(objectsOf(object)[0]))?.data?.mark !== mark;
  if (waiting && isBehind && !wouldChange && !site.forbids) return `says that ${mark} would change nothing`;
  return waiting && says === 'Compliant' && wouldChange && `says that ${mark} would change something`;
}

function refOf(object) {
  return [object ?? { apiVersion: 'v1', kind: 'ConfigMap' }, object?.metadata ?? { name: '' }] as const;
}

export function judgeRollout(facts: Facts, rollout: Rollout): Complaint {
  const status = rollout.status.now;
  const waves = new Waves(facts, rollout, facts.desired.now);
  const { versions, bound } = facts.desired.now;
  const policies = rollout.policies.filter((policy) => versions.has(policy) && bound.has(policy));
  if (policies.length < rollout.policies.length || policies.length === 0) return undefined;
  if (!status) return facts.desired.now.strategies.get(policies[0]!) !== 'lost' && 'has no status';
  const isRolledBack = status.reason === 'RolledBack';
  for (const { group, clusters } of waves.all) {
    const state = status.waves.find(({ name }) => name === group)?.state;
    for (const slot of clusters.flatMap((cluster) => waves.slotsOn(cluster))) {
      const { cluster, policy, stored, surelyGood, stamped } = slot;
      const isCurrent = facts.isCurrent(slot);
      if (status.rollback && !status.rollback.refusal) {
        const isBack = isReleased(stored.now) && stored.now.mark === surelyGood;
        const isExcepted = new RegExp(`(Not on|No report has come from) [^.]*${cluster}`).test(
          status.message,
        );
        if (isRolledBack && surelyGood && !isBack && !isExcepted)
          return `says "${status.message}", and ${cluster} lacks ${surelyGood}`;
        continue;
      }
      if (!isCurrent && status.rolloutStatus === 'Succeeded')
        return `says Succeeded, and ${cluster} lacks ${policy}`;
      if (isInherited(facts, slot) && status.rolloutStatus === 'Succeeded')
        return `says Succeeded, by a replica that was released to an earlier ${cluster}`;
      if (
        !isCurrent &&
        !facts.isGated(versions.get(policy)) &&
        !status.rollback &&
        !mayBeUnableToInform(facts, slot) &&
        facts.isPlaced(facts.place(cluster).now)
      )
        return `holds back ${policy} from ${cluster}, though it only informs`;
      const isTouched = !isCurrent || stamped.rolloutUID === status.rolloutUID;
      if (state === 'Unchanged' && isTouched && !status.rollback)
        return `says that ${group} is Unchanged, and the change is for ${cluster} too`;
    }
  }
}

function isInherited(facts: Facts, { cluster, stamped }: Slot): boolean {
  const place = facts.place(cluster);
  return stamped.atMs < place.heldSinceMs(({ uid }) => uid === place.now.uid);
}

export function judgeRoot(facts: Facts, policy: string): Complaint {
  const { versions, bound } = facts.desired.now;
  const { status } = facts.world.store.get('Policy', `${NAMESPACE}/${policy}`) ?? {};
  if (!versions.has(policy) || !bound.has(policy)) return undefined;
  const record = facts.rolloutOf(policy).status.now;
  for (const cluster of facts.clusters.filter((each) => facts.isPlaced(facts.place(each).now))) {
    const slot = facts.slot(policy, cluster);
    const replica = slot.stored.now;
    const row = status?.status?.find(({ clustername }) => clustername === cluster);
    const reported = replica?.says && !replica.removal ? replica.object.status.compliant : undefined;
    if (!row) return `has no row for ${cluster}`;
    // A report of OCM's agent that shows no stamp counts for compliance all the same.
    const isOcms = replica?.object.status && !replica.object.status.lastReplicated;
    if (row.compliant !== (isOcms ? (replica.says ?? row.compliant) : reported) && !slot.disturbed)
      return `says that ${cluster} is ${row.compliant}, which reports ${reported}`;
    if (status.compliant === 'Compliant' && row.compliant !== 'Compliant')
      return `says Compliant, and ${cluster} is not`;
    const claims = status.rolloutStatus === 'Succeeded' || row.rolloutStatus === 'Succeeded';
    if (claims && !facts.isCurrent(slot) && !record?.rollback && !mayBeExcepted(facts, cluster))
      return `says Succeeded, and ${cluster} lacks it`;
  }
}
