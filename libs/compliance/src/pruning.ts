import { groupOf } from '#api';
import { DELETION_ERROR, OUTCOMES } from './findings.js';
import type { ObjectRef, RelatedObject } from './status.js';

export interface PruneTarget {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  /** The precondition of the deletion: a namesake made since is someone else's. */
  uid: string;
}

/** The name of a row that stands for a search with no match. */
export const NO_NAME = '-';

/** An object's identity, the same under every version of its API group. */
export function objectKey(object: ObjectRef | PruneTarget): string {
  const { name, namespace = '' } = 'metadata' in object ? object.metadata : object;
  return [groupOf(object.apiVersion), object.kind, namespace, name].join('/');
}

const UNWANTED = [
  OUTCOMES.missingAsExpected,
  OUTCOMES.found,
  OUTCOMES.deleted,
  { rowReason: DELETION_ERROR },
];

/** Whether the row's policy wants the object to exist. */
export function manages(row: RelatedObject): boolean {
  return row.object.metadata.name !== NO_NAME && !UNWANTED.some(({ rowReason }) => row.reason === rowReason);
}

/** Which of these rows' objects `pruneObjectBehavior` deletes once their policy lets go of them. */
export function duePruning(behavior: string | undefined, rows: readonly RelatedObject[]): PruneTarget[] {
  return rows.filter(manages).flatMap(({ object: { apiVersion, kind, metadata }, properties }) => {
    const due = behavior === 'DeleteAll' || (behavior === 'DeleteIfCreated' && properties?.createdByPolicy);
    return due && properties?.uid ? [{ apiVersion, kind, ...metadata, uid: properties.uid }] : [];
  });
}
