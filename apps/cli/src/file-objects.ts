import { groupOf, isKind, KINDS } from '#api';
import type { KubeObject, Placement, PlacementRule } from '#api';
import { readManifests, type Manifest } from '#manifests';
import { fleetOf, schedule } from '#placement';
import type { FileOptions } from './file-options.js';
import type { NamespaceOptions } from './options.js';
import { warn } from './output.js';

/** The objects in files. As with `kubectl apply`, one that names no namespace goes to `-n`, or to `default`. */
export async function readFileObjects(
  paths: readonly string[],
  { recursive, namespace }: Pick<FileOptions, 'recursive'> & NamespaceOptions,
): Promise<KubeObject[]> {
  return objectsIn(await readManifests(paths, { recursive, warn }), namespace);
}

export function objectsIn(manifests: readonly Manifest[], namespace: string | undefined): KubeObject[] {
  const objects = manifests.map(({ object }) => {
    const known = Object.values(KINDS).find((resource) => isKind(object, resource));
    if (object.metadata.namespace || known?.namespaced === false) return object;
    return { ...object, metadata: { ...object.metadata, namespace: namespace || 'default' } };
  });
  // Of two documents for one object, the last stands.
  const named = objects.map(
    (object, index) => [object.metadata.name ? identityOf(object) : index, object] as const,
  );
  return [...new Map(named).values()];
}

export function identityOf({ apiVersion, kind, metadata }: KubeObject): string {
  return `${groupOf(apiVersion)} ${kind} ${metadata.namespace ?? ''} ${metadata.name}`;
}

/** The objects as a hub would leave them: with its own cluster sets, and every placement decided. */
export function withDecisions(objects: readonly KubeObject[], nowMs: number): KubeObject[] {
  const fleet = fleetOf(objects);
  const decided = objects.flatMap((object): KubeObject[] => {
    if (isKind(object, KINDS.PlacementDecision) || isKind(object, KINDS.ManagedClusterSet)) return [];
    if (!isKind(object, KINDS.Placement) && !isKind(object, KINDS.PlacementRule)) return [object];
    const { placement, decisions } = schedule(object as Placement | PlacementRule, fleet, nowMs);
    return [placement, ...decisions];
  });
  return [...decided, ...fleet.sets];
}
