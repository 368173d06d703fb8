import { groupOf } from '#api';

export interface ObjectName {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** Names an object on a managed cluster, in whichever API version it is read. */
export function objectKeyOf({ apiVersion, kind, namespace = '', name }: ObjectName): string {
  return [groupOf(apiVersion), kind, namespace, name].join('/');
}

/** A key with no namespace stands for all of them, since a template may leave that to a selector. */
export function isReserved(reserved: readonly string[] | undefined, object: ObjectName): boolean {
  return [object, { ...object, namespace: '' }].some((named) => reserved?.includes(objectKeyOf(named)));
}
