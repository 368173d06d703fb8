import { isReplica, isUnobserved, type Policy } from '#api';
import { readAssignment, readReport } from '#protocol';
import type { Offer } from './link.js';

const offers = new WeakMap<Policy, Offer>();

/** What a Policy in the cluster's namespace on the hub offers. A user's own Policy there offers nothing. */
export function offerOf(replica: Policy | undefined): Offer | undefined {
  if (!replica || !isReplica(replica)) return undefined;
  const { uid = '', resourceVersion } = replica.metadata;
  const offer = offers.get(replica) ?? {
    ...readAssignment(replica),
    id: uid,
    position: Number(resourceVersion),
    report: replica.status && !isUnobserved(replica.status) ? readReport(replica.status) : undefined,
  };
  offers.set(replica, offer);
  return offer;
}
