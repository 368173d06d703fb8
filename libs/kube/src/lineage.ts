import type { ObjectMeta } from '#api';

/**
 * Which state of which object a cache holds. A restored server gives out the same versions and generations
 * again for other contents, but at another time, and `managedFields` has the times.
 */
export interface Lineage {
  uid?: string;
  version?: string;
  generation?: number;
  writtenAtSeconds: number;
  /** The latest write that was not to a subresource, such as the status. */
  editedAtSeconds: number;
}

export interface FieldManagement {
  time?: string;
  subresource?: string;
}

export function lineageOf(
  { uid, resourceVersion: version, generation }: ObjectMeta,
  managedFields: readonly FieldManagement[] = [],
): Lineage {
  const lineage = { uid, version, generation, writtenAtSeconds: 0, editedAtSeconds: 0 };
  for (const { time = '', subresource } of managedFields) {
    const seconds = Date.parse(time) / 1000 || 0;
    lineage.writtenAtSeconds = Math.max(lineage.writtenAtSeconds, seconds);
    if (!subresource) lineage.editedAtSeconds = Math.max(lineage.editedAtSeconds, seconds);
  }
  return lineage;
}

export function isSameWrite(a: Lineage, b: Lineage): boolean {
  return a.version !== undefined && a.version === b.version && a.writtenAtSeconds === b.writtenAtSeconds;
}

/** Whether equal numbers would tell a listener that nothing has changed, when it may have. */
export function reusesNumbers(a: Lineage, b: Lineage): boolean {
  const sameGeneration = a.generation !== undefined && a.generation === b.generation;
  return a.version === b.version || (sameGeneration && a.editedAtSeconds !== b.editedAtSeconds);
}
