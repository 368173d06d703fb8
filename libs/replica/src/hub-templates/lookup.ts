import { compareNames, isKind, KINDS, matchesSelector, parseSelector } from '#api';
import type { KubeObject, Policy, Resource } from '#api';
import { LookupRefusedError } from '#templates';
import type { Lookup, LookupTarget } from '#templates';
import { OWN_CLUSTER } from '../pass.js';
import type { Pass } from '../pass.js';

const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
/** No object has such a name, and it must not reach a URL. */
const IMPOSSIBLE_NAME = /[/%]|^\.\.?$|^.{254}/s;

const REMEDY = 'To read more, set spec.hubTemplateOptions.serviceAccountName';

/** The user as whom a policy's look-ups are made, if it names a service account. */
export function lookupUser({ metadata, spec }: Policy): string | undefined {
  const account = spec.hubTemplateOptions?.serviceAccountName;
  return account ? `system:serviceaccount:${metadata.namespace}:${account}` : undefined;
}

/**
 * Look-ups for one pass. They reach the root's namespace and the cluster's own ManagedCluster, unless the
 * policy names a service account: then `objects` reads as that account, and its rights are the only limit.
 */
export function confinedLookup(pass: Pass): Lookup {
  const { root, cluster, objects } = pass.inputs;
  const home = lookupUser(root) ? undefined : (root.metadata.namespace ?? '');

  async function locate(
    target: LookupTarget,
  ): Promise<{ resource: Resource; namespace: string | undefined }> {
    const { apiVersion, kind } = target;
    const resource = API_VERSION.test(apiVersion) ? await objects.resolve(apiVersion, kind) : undefined;
    if (!resource) throw new LookupRefusedError(`the hub does not serve the kind ${kind} in ${apiVersion}`);
    return { resource, namespace: namespaceFor(resource, target.namespace, home) };
  }

  function logged(object: KubeObject, { apiVersion, kind }: LookupTarget): object {
    if (!pass.inputs.logsObjects) return withoutChurn(object);
    const { namespace = '', name } = object.metadata;
    return pass.log.view(withoutChurn(object), ['objects', apiVersion, kind, namespace, name]);
  }

  return {
    async get(target) {
      const isOwn = isKind(target, KINDS.ManagedCluster) && target.name === pass.context().ManagedClusterName;
      if (isOwn) {
        // An account must have the right. The answer is still this pass's own cluster, which another watch
        // would show a moment sooner or later, and so make a relabelling look like a change to a shared input.
        if (home === undefined) await objects.get(KINDS.ManagedCluster, target.name, undefined);
        return pass.log.view(withoutChurn(cluster), [OWN_CLUSTER]);
      }
      const { resource, namespace } = await locate(target);
      if (resource.namespaced && namespace === undefined) {
        throw new LookupRefusedError(
          `with a service account, a ${resource.kind} must be given its namespace`,
        );
      }
      if (IMPOSSIBLE_NAME.test(target.name)) return undefined;
      const object = await objects.get(resource, target.name, namespace);
      return object && logged(object, target);
    },

    async list(target) {
      const selector = parseSelector(target.labelSelector);
      if (!selector)
        throw new LookupRefusedError(`${JSON.stringify(target.labelSelector)} is not a label selector`);
      const { resource, namespace } = await locate(target);
      const all = await objects.list(resource, namespace);
      // The template pays only for the objects that it is given.
      pass.sources.spend((all.length * (1 + (selector.matchExpressions?.length ?? 0))) / 16);
      return all
        .filter((object) => matchesSelector(selector, object.metadata.labels))
        .sort(
          ({ metadata: a }, { metadata: b }) =>
            compareNames(a.namespace ?? '', b.namespace ?? '') || compareNames(a.name, b.name),
        )
        .map((object) => logged(object, target));
    },
  };
}

/** `home` is the one namespace that may be read, if there is such a limit. */
function namespaceFor(resource: Resource, asked: string, home: string | undefined): string | undefined {
  if (home === undefined) {
    if (!resource.namespaced || asked === '') return undefined;
    if (NAMESPACE.test(asked)) return asked;
    throw new LookupRefusedError(`${JSON.stringify(asked)} is not the name of a namespace`);
  }
  if (!resource.namespaced) {
    throw new LookupRefusedError(
      `${resource.kind} is cluster-scoped, and the only such object that a hub template may read is the cluster's own ManagedCluster. ${REMEDY}`,
    );
  }
  if (asked === '' || asked === home) return home;
  throw new LookupRefusedError(
    `a hub template is restricted to the policy's namespace, ${home}, and cannot read ${JSON.stringify(asked)}. ${REMEDY}`,
  );
}

const steadied = new WeakMap<KubeObject, KubeObject>();

/**
 * A template that prints a whole object must not start a rollout at each write of it. One that asks for
 * `.metadata.resourceVersion` wants just that, so the field is only hidden from listings.
 */
function withoutChurn(object: KubeObject): KubeObject {
  let steady = steadied.get(object);
  if (!steady) {
    const { managedFields, resourceVersion, ...metadata } = object.metadata as KubeObject['metadata'] & {
      managedFields?: unknown;
    };
    if (resourceVersion) Object.defineProperty(metadata, 'resourceVersion', { value: resourceVersion });
    steady = { ...object, metadata };
    steadied.set(object, steady);
  }
  return steady;
}
