import { isKind, type KubeObject, type Resource } from '#api';
import { isRefusal, type ClusterPort, type ClusterReader } from '#compliance';
import { keyOf, readsOf } from './objects.js';

/**
 * A port whose writes are not carried out: it remembers them, so that a later read sees what an earlier entry
 * would have left. The enforcer that runs over it makes the same choices as over the cluster.
 */
export function rehearsal(reader: ClusterReader, dryRunCreate: ClusterPort['create']): ClusterPort {
  /** Undefined for an object that would be deleted. */
  const written = new Map<string, KubeObject | undefined>();
  const write = <T extends KubeObject | undefined>(object: KubeObject, left: T): Promise<T> => {
    written.set(keyOf(object), left);
    return Promise.resolve(left);
  };
  const keyIn = ({ apiVersion, kind }: Resource, name: string, namespace?: string): string =>
    keyOf({ apiVersion, kind, metadata: { name, namespace } });
  return {
    ...readsOf(reader),
    get(resource, name, namespace) {
      const key = keyIn(resource, name, namespace);
      return written.has(key) ? Promise.resolve(written.get(key)) : reader.get(resource, name, namespace);
    },
    async list(resource, namespace, options) {
      const isListed = (object: KubeObject | undefined): object is KubeObject =>
        object !== undefined &&
        isKind(object, resource) &&
        (!namespace || !resource.namespaced || object.metadata.namespace === namespace);
      const untouched = (await reader.list(resource, namespace, options)).filter(
        (object) => !written.has(keyOf(object)),
      );
      return [...untouched, ...[...written.values()].filter(isListed)];
    },
    async dryRunUpdate(resource, object) {
      try {
        return await reader.dryRunUpdate(resource, object);
      } catch (error) {
        // The server knows nothing of an object that is yet to be made.
        if (written.has(keyOf(object)) && isRefusal(error, 'NotFound', 'Conflict')) return object;
        throw error;
      }
    },
    create: (resource, object, options) =>
      options?.dryRun
        ? dryRunCreate(resource, object)
        : write(object, { ...object, metadata: { ...object.metadata, uid: `rehearsed ${keyOf(object)}` } }),
    update: (_, object) => write(object, object),
    delete: (_, object) => write(object, undefined),
  };
}
