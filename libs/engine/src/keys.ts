import { rolloutName, type KubeObject, type RolloutOwnerKind } from '#api';

/** The queue's kinds. Both are keyed `namespace/<name of the PolicyRollout>`. */
export const ROLLOUT_WORK = 'rollout';
export const STATUS_WORK = 'root-status';

export function rolloutKey(namespace: string, kind: RolloutOwnerKind, name: string): string {
  return `${namespace}/${rolloutName(kind, name)}`;
}

export function splitKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}
