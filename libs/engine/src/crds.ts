import { digest, groupOf, KINDS, type ObjectMeta } from '#api';
import type { DesiredStore } from './ports.js';

/** Deleting one of these CRDs deletes all its objects, which looks like every user's order at once. */
const NAMES = [
  KINDS.Policy,
  KINDS.PolicySet,
  KINDS.PlacementBinding,
  KINDS.Placement,
  KINDS.PlacementDecision,
  KINDS.PlacementRule,
  KINDS.ManagedCluster,
  KINDS.ManagedClusterSet,
  KINDS.ManagedClusterSetBinding,
].map(({ plural, apiVersion }) => `${plural}.${groupOf(apiVersion)}`);

/** Changes when a CRD that decides where policies go is made again. Stored, so its recipe is fixed. */
export function crdDigest({ cached }: DesiredStore): string {
  return digestOf(NAMES.map((name) => cached.CustomResourceDefinition.get(name)?.metadata));
}

/** Whether, at this moment, those are the CRDs that `crdDigest` stands for, and none is being deleted. */
export async function areCrdsIntact(desired: DesiredStore, signal: AbortSignal): Promise<boolean> {
  const cached = crdDigest(desired);
  const live = await Promise.all(
    NAMES.map((name) => desired.readLive('CustomResourceDefinition', name, signal)),
  );
  return digestOf(live) === cached && !live.some((crd) => crd?.deletionTimestamp);
}

function digestOf(crds: readonly (ObjectMeta | undefined)[]): string {
  return digest(crds.map((crd) => crd?.uid ?? '')).slice(0, 12);
}
