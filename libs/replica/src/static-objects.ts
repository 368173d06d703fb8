import { isKind, KINDS } from '#api';
import type { KubeObject, Resource, Secret } from '#api';
import type { HubObjects } from './types.js';

const KNOWN = new Map<string, Resource>(Object.entries(KINDS));

/**
 * A hub that holds just these objects. With no server to ask, every kind counts as served, and as namespaced
 * unless it is known not to be.
 */
export function staticObjects(given: readonly KubeObject[]): HubObjects {
  // By kind, then by namespace and name. As with `kubectl apply`, the last of two with one name stands.
  const kinds = new Map<string, Map<string, KubeObject>>();
  for (const object of given) {
    const { apiVersion, kind, metadata } = object;
    const objects = kinds.get(`${apiVersion} ${kind}`) ?? new Map<string, KubeObject>();
    kinds.set(
      `${apiVersion} ${kind}`,
      objects.set(`${metadata.namespace}/${metadata.name}`, asStored(object)),
    );
  }
  const ofKind = (apiVersion: string, kind: string): KubeObject[] => [
    ...(kinds.get(`${apiVersion} ${kind}`)?.values() ?? []),
  ];
  return {
    resolve(apiVersion, kind) {
      const known = KNOWN.get(kind);
      if (known?.apiVersion === apiVersion) return Promise.resolve(known);
      const namespaced = ofKind(apiVersion, kind).every(({ metadata }) => metadata.namespace !== undefined);
      return Promise.resolve({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced });
    },
    get: ({ apiVersion, kind }, name, namespace) =>
      Promise.resolve(kinds.get(`${apiVersion} ${kind}`)?.get(`${namespace}/${name}`)),
    list: ({ apiVersion, kind }, namespace) =>
      Promise.resolve(
        ofKind(apiVersion, kind).filter(
          ({ metadata }) => namespace === undefined || metadata.namespace === namespace,
        ),
      ),
  };
}

/** An API server folds a Secret's `stringData` into its `data`. */
function asStored(object: KubeObject): KubeObject {
  const { stringData, ...secret } = object as Secret;
  if (!stringData || !isKind(object, KINDS.Secret)) return object;
  const encoded = Object.entries(stringData).map(([key, text]): [string, string] => [
    key,
    Buffer.from(String(text)).toString('base64'),
  ]);
  return { ...secret, data: { ...secret.data, ...Object.fromEntries(encoded) } } as Secret;
}
