import type { ConfigurationPolicy, ConfigurationPolicySpec, Inventory, RelatedObject } from '#api';
import { duePruning, manages, objectKey } from '#compliance';

// An inventory holds what a template may one day have to prune, and what it created. Only a released
// spec changes it. `relatedObjects` cannot serve, since a waiting replica's preview replaces those.

export type PruneBehavior = Inventory['pruneObjectBehavior'];

export function pruneBehaviorOf(spec: Partial<ConfigurationPolicySpec> | undefined): PruneBehavior {
  const enforce = String(spec?.remediationAction).toLowerCase() === 'enforce';
  const behavior = spec?.pruneObjectBehavior;
  return enforce && (behavior === 'DeleteAll' || behavior === 'DeleteIfCreated') ? behavior : 'None';
}

const BY_REACH: PruneBehavior[] = ['None', 'DeleteIfCreated', 'DeleteAll'];

/** The behaviour that deletes less. */
export function narrower(a: PruneBehavior, b: PruneBehavior): PruneBehavior {
  return BY_REACH.indexOf(a) < BY_REACH.indexOf(b) ? a : b;
}

/** For a template that has none: a new one, or one that Open Cluster Management's agent left. */
export function adoptedInventory({ spec, status }: ConfigurationPolicy): Inventory {
  const empty = { pruneObjectBehavior: pruneBehaviorOf(spec), objects: [] };
  return nextInventory(empty, status?.relatedObjects ?? []);
}

/** After an evaluation: what it relates to, and what it has let go of and must still prune. */
export function nextInventory(inventory: Inventory, related: RelatedObject[]): Inventory {
  const { pruneObjectBehavior } = inventory;
  const kept = related.filter(
    (row) =>
      manages(row) &&
      row.properties?.uid &&
      (pruneObjectBehavior === 'DeleteAll' || row.properties.createdByPolicy),
  );
  const unpruned = leftovers(inventory, related).filter(
    (row) => duePruning(pruneObjectBehavior, [row]).length > 0,
  );
  return { pruneObjectBehavior, objects: [...kept.map(withoutDiff), ...unpruned] };
}

/** The inventory's objects that are no longer among the related ones. */
export function leftovers({ objects }: Inventory, related: RelatedObject[]): RelatedObject[] {
  const named = new Set(related.map(({ object }) => objectKey(object)));
  return objects.filter(({ object }) => !named.has(objectKey(object)));
}

function withoutDiff({ properties, ...row }: RelatedObject): RelatedObject {
  return { ...row, properties: { uid: properties?.uid, createdByPolicy: properties?.createdByPolicy } };
}
