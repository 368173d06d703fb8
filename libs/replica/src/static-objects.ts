import { KINDS } from '#api';
import type { KubeObject, Resource } from '#api';
import type { HubObjects } from './types.js';

/**
 * A hub that holds just these objects. With no server to ask, every kind counts as served, and as namespaced
 * unless it is known not to be.
 */
export function staticObjects(objects: readonly KubeObject[]): HubObjects {
  const ofKind = ({ apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>): KubeObject[] =>
    objects.filter((object) => object.apiVersion === apiVersion && object.kind === kind);
  const within = (resource: Resource, namespace: string | undefined): KubeObject[] =>
    ofKind(resource).filter((object) => namespace === undefined || object.metadata.namespace === namespace);
  return {
    resolve(apiVersion, kind) {
      const known = Object.values(KINDS).find((each) => each.apiVersion === apiVersion && each.kind === kind);
      if (known) return Promise.resolve(known);
      const namespaced = ofKind({ apiVersion, kind }).every(
        ({ metadata }) => metadata.namespace !== undefined,
      );
      return Promise.resolve({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced });
    },
    get: (resource, name, namespace) =>
      Promise.resolve(within(resource, namespace).findLast((object) => object.metadata.name === name)),
    list: (resource, namespace) => Promise.resolve(within(resource, namespace)),
  };
}
