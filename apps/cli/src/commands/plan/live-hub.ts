import { isKind, KINDS, sameJson, type FleetStrategy, type KubeObject, type Resource } from '#api';
import type { KubeClient } from '#kube';
import { fleetOf, isDecisionOf } from '#placement';
import { LocalCopies } from '../../copies.js';
import { CliError } from '../../errors.js';
import { identityOf, withDecisions } from '../../file-objects.js';
import { ifAllowed, noneIfNotServed, readPlacingObjects, readRules } from '../../live-objects.js';
import type { Finding } from './findings.js';
import type { Input } from './tree.js';

export interface LiveHub {
  client: KubeClient;
  objects: KubeObject[];
  /** What the user may not read, though the plan depends on it. */
  gaps: Finding[];
}

const FLEET_KINDS = [KINDS.ManagedCluster, KINDS.ManagedClusterSet, KINDS.ManagedClusterSetBinding];

/** All that a plan of these namespaces depends on, but for what hub templates look up. */
export async function readHub(client: KubeClient, namespaces: readonly string[]): Promise<LiveHub> {
  const unread = new Set<string>();
  async function list(resource: Resource, namespace?: string): Promise<KubeObject[]> {
    const found = await readRules(client, resource, namespace);
    if (!found) unread.add(resource.plural);
    return found ?? [];
  }
  const [strategies, ...others] = await Promise.all([
    list(KINDS.FleetStrategy),
    list(KINDS.ChangeFreeze),
    ifAllowed(client.list(KINDS.AddOnPlacementScore).catch(noneIfNotServed)),
    ...namespaces.flatMap((namespace) => [
      readPlacingObjects(client, namespace),
      client.list(KINDS.PolicyOverride, { namespace }),
      list(KINDS.PolicyException, namespace),
      ifAllowed(client.get(KINDS.Namespace, { name: namespace })),
    ]),
  ]);
  const all = [strategies, ...others].flatMap((found) => found ?? []);
  if (all.some(isNameOnly) && (strategies as FleetStrategy[]).some(({ spec }) => spec.stages))
    unread.add(KINDS.ManagedCluster.plural);
  const gaps = [...unread].sort().map((plural): Finding => {
    const message = `You may not list ${plural} on the hub, so this plan may be wrong. Ask for that right`;
    return { code: 'Unread', severity: 'error', message };
  });
  return { client, objects: [...new Map(all.map((each) => [identityOf(each), each])).values()], gaps };
}

/**
 * The hub as it would be with the files applied.
 *
 * @param others The other side of a comparison. What only that has is not on this side, whatever the hub holds.
 */
export function overHub(hub: LiveHub, files: KubeObject[], others: KubeObject[], nowMs: number): Input {
  const byIdentity = (objects: KubeObject[]): Map<string, KubeObject> =>
    new Map(objects.map((object) => [identityOf(object), object]));
  const [stored, other, written] = [byIdentity(hub.objects), byIdentity(others), byIdentity(files)];
  const isDecided = (object: KubeObject): boolean =>
    written.has(identityOf(object)) || other.has(identityOf(object));
  const applied = files.map((file) => apply(file, stored.get(identityOf(file)), other.get(identityOf(file))));
  const kept = hub.objects.filter((object) => !isDecided(object));
  const all = [...kept, ...applied];

  // The hub's own decisions stand, unless the files could change them.
  const isOnHub = (object: KubeObject): boolean => stored.get(identityOf(object)) === object;
  const dropped = others.filter((object) => !written.has(identityOf(object)));
  const movesClusters = [...applied.filter((object) => !isOnHub(object)), ...dropped].some((object) =>
    FLEET_KINDS.some((kind) => isKind(object, kind)),
  );
  const settled = new Set(
    movesClusters ? [] : all.filter((object) => isPlacement(object) && isOnHub(object)),
  );
  const open = all.filter((object) => !settled.has(object));
  if (all.some(isNameOnly) && open.some(isPlacement)) {
    throw new CliError(
      'the files change where policies go, and you may not list managedclusters; ask for the role tranche:fleet-viewer',
    );
  }
  const decisions = fleetOf(kept).decisions.filter((decision) =>
    [...settled].some((placement) => isDecisionOf(placement, decision)),
  );
  return {
    objects: [...withDecisions(open, nowMs), ...settled, ...decisions],
    copies: LocalCopies.fromBoth(all, applied, hub.client, isDecided),
  };
}

/** A placement that is unchanged stays the hub's. A cluster or a namespace keeps what others have put on it. */
function apply(file: KubeObject, stored: KubeObject | undefined, other: KubeObject | undefined): KubeObject {
  if (!stored) return file;
  const [was, is] = [stored, file] as (KubeObject & { spec?: object })[];
  if (isPlacement(file) || isKind(file, KINDS.ManagedClusterSetBinding))
    return sameJson(was?.spec, is?.spec) ? stored : file;
  if (!isKind(file, KINDS.ManagedCluster) && !isKind(file, KINDS.Namespace)) return file;
  const foreign = Object.entries(stored.metadata.labels ?? {}).filter(
    ([key]) => other?.metadata.labels?.[key] === undefined,
  );
  const labels = { ...Object.fromEntries(foreign), ...file.metadata.labels };
  const merged = { ...stored, ...file, spec: { ...was?.spec, ...is?.spec } };
  return { ...merged, metadata: { ...stored.metadata, ...file.metadata, labels } };
}

function isPlacement(object: KubeObject): boolean {
  return isKind(object, KINDS.Placement) || isKind(object, KINDS.PlacementRule);
}

/** A cluster that the user knows only from a decision. */
function isNameOnly(object: KubeObject): boolean {
  return (
    isKind(object, KINDS.ManagedCluster) && Object.keys(object.metadata).length === 1 && !('spec' in object)
  );
}
