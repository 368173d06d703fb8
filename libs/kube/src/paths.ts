import type { Resource } from '#api';
import { KubeError } from './errors.js';

/** Names one object. An object's `metadata` is one. The namespace is ignored for a cluster-scoped kind. */
export interface ObjectRef {
  name: string;
  namespace?: string;
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function objectKey({ namespace, name }: ObjectRef): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseObjectKey(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function apiPath(apiVersion: string): string {
  const [first = '', ...rest] = apiVersion.split('/');
  return rest.length === 0
    ? `/api/${segment(first, 'API version')}`
    : `/apis/${segment(first, 'API group')}/${segment(rest.join('/'), 'API version')}`;
}

export function collectionPath(resource: Resource, namespace?: string): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace, 'namespace')}` : '';
  return `${apiPath(resource.apiVersion)}${scope}/${segment(resource.plural, 'resource')}`;
}

export function objectPath(resource: Resource, { namespace, name }: ObjectRef): string {
  if (resource.namespaced && !namespace) {
    throw new KubeError(`${resource.kind} ${JSON.stringify(name)} needs a namespace`, 400, 'BadRequest');
  }
  return `${collectionPath(resource, namespace)}/${segment(name, 'name')}`;
}

export type Query = Record<string, string | number | boolean | undefined>;

export function queryString(query: Query = {}): string {
  let text = '';
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) text += `${text ? '&' : '?'}${name}=${encodeURIComponent(value)}`;
  }
  return text;
}

/**
 * The server decodes a path before it routes, so escaping alone would let the name `a/status` reach a
 * subresource, and an empty name would turn a delete into that of the whole collection.
 */
function segment(text: string, what: string): string {
  if (!text || text === '.' || text === '..' || /[/%\p{Cs}]/u.test(text)) {
    const rule = 'it may not be empty, "." or "..", nor hold "/" or "%"';
    throw new KubeError(`${JSON.stringify(text)} is not a valid ${what}: ${rule}`, 400, 'BadRequest');
  }
  return encodeURIComponent(text);
}
