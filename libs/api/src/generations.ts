import { isRecord } from './json.js';
import type { KubeObject } from './kinds/common.js';
import { groupOf } from './resources.js';

/**
 * Whether an object's status was written for an earlier spec, as it is just after an edit.
 *
 * @param counts The conditions whose own generation matters. Controllers leave others as they were.
 */
export function hasOldStatus(object: KubeObject, counts: (type: string) => boolean = () => false): boolean {
  const { generation } = object.metadata;
  if (generation === undefined) return false;
  const { status: given } = object as { status?: unknown };
  const status = isRecord(given) ? given : {};
  // These controllers always say what they have seen, so silence means that they have seen nothing.
  if (groupOf(object.apiVersion) === 'apps' && status.observedGeneration === undefined) return true;
  const conditions = Array.isArray(status.conditions) ? status.conditions.filter(isRecord) : [];
  return [status, ...conditions.filter(({ type }) => typeof type === 'string' && counts(type))].some(
    // Argo Rollouts writes the number as text.
    ({ observedGeneration: seen }) =>
      (typeof seen === 'number' || typeof seen === 'string') && Number(seen) < generation,
  );
}
