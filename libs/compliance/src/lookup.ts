import { compareNames, matchesSelector, type Resource, parseSelector } from '#api';
import { LookupRefusedError, type Lookup, type LookupTarget } from '#templates';
import { isRefusal, type ClusterReader } from './port.js';

/** Lets managed templates read anything that the reader can. */
export function lookupThrough(reader: ClusterReader): Lookup {
  async function read<T>(
    { apiVersion, kind, namespace }: LookupTarget,
    request: (resource: Resource, namespace?: string) => Promise<T>,
  ): Promise<T> {
    try {
      const resource = await reader.resolve(apiVersion, kind);
      if (!resource) throw new LookupRefusedError(`the cluster does not serve ${kind} in ${apiVersion}`);
      return await request(resource, (resource.namespaced && namespace) || undefined);
    } catch (error) {
      throw isRefusal(error) ? new LookupRefusedError(error.message) : error;
    }
  }

  return {
    get: (target) =>
      read(target, (resource, namespace) => {
        if (resource.namespaced && !namespace) {
          throw new LookupRefusedError(`a ${resource.kind} is namespaced, so its namespace is needed`);
        }
        return reader.get(resource, target.name, namespace);
      }),
    list: (target) =>
      read(target, async (resource, namespace) => {
        const selector = parseSelector(target.labelSelector);
        if (!selector) throw new LookupRefusedError('the label selector is not valid');
        // A cache has no order of its own, and a rendering that changed with it would be enforced again.
        return (await reader.list(resource, namespace))
          .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
          .sort(
            ({ metadata: a }, { metadata: b }) =>
              compareNames(a.namespace ?? '', b.namespace ?? '') || compareNames(a.name, b.name),
          );
      }),
  };
}
