import { randomBytes } from 'node:crypto';
import { CLUSTER_GROUP, KINDS, POLICY_GROUP, type PolicySpec, type Resource, type Unstructured } from '#api';

/** A name that no other test uses, such as `web-3fa9c1`. */
export function unique(prefix: string): string {
  return `${prefix}-${randomBytes(3).toString('hex')}`;
}

/** Any object. `name` may be `namespace/name`, and `body.metadata` is merged in. */
export function object({ apiVersion, kind }: Resource, name: string, body: object = {}): Unstructured {
  const [ownName = '', namespace] = name.split('/').reverse();
  const { metadata, ...rest } = body as { metadata?: object };
  return {
    apiVersion,
    kind,
    metadata: { name: ownName, ...(namespace && { namespace }), ...metadata },
    ...rest,
  };
}

/** A policy template that must have each of `objects`. `spec` is merged into the ConfigurationPolicy's. */
export function mustHave(name: string, objects: object[], spec: object = {}) {
  const templates = objects.map((objectDefinition) => ({ complianceType: 'musthave', objectDefinition }));
  return {
    objectDefinition: object(KINDS.ConfigurationPolicy, name, {
      spec: { 'object-templates': templates, ...spec },
    }),
  };
}

/** An enforcing Policy, unless `spec` says otherwise. */
export function policy(name: string, templates: object[], spec: Partial<PolicySpec> = {}): Unstructured {
  return object(KINDS.Policy, name, {
    spec: { disabled: false, remediationAction: 'enforce', 'policy-templates': templates, ...spec },
  });
}

/** A Policy that keeps `data` in the ConfigMap of its own name and namespace, on each cluster. */
export function configMapPolicy(name: string, data: Record<string, string>, spec: Partial<PolicySpec> = {}) {
  const configMap = object(KINDS.ConfigMap, name, { data });
  const { namespace = 'default', name: ownName } = configMap.metadata;
  configMap.metadata.namespace = namespace;
  return policy(name, [mustHave(ownName, [object(KINDS.Namespace, namespace), configMap])], spec);
}

/** `perGroup({ minSuccessTime: '2s' }, { onFailure: 'Rollback' })` is the `spec` argument of a policy. */
export function perGroup(settings: object = {}, strategy: object = {}): Partial<PolicySpec> {
  // Server-side apply turns an object into null when it takes the last field out, and is then refused.
  const block = Object.keys(settings).length > 0 ? { progressivePerGroup: settings } : {};
  return { rolloutStrategy: { type: 'ProgressivePerGroup', ...block, ...strategy } };
}

/** A Placement with one decision group for each value of the label `environment`, in order. */
export function placement(name: string, groups: string[], spec: object = {}): Unstructured {
  const decisionGroups = groups.map((groupName) => ({
    groupName,
    groupClusterSelector: { labelSelector: { matchLabels: { environment: groupName } } },
  }));
  return object(KINDS.Placement, name, {
    spec: { decisionStrategy: { groupStrategy: { decisionGroups } }, ...spec },
  });
}

/** Binds a Policy or PolicySet to a Placement in its namespace. */
export function binding({ kind, metadata }: Unstructured, placementName: string, body: object = {}) {
  return object(KINDS.PlacementBinding, `${metadata.namespace}/${metadata.name}`, {
    placementRef: { apiGroup: CLUSTER_GROUP, kind: 'Placement', name: placementName },
    subjects: [{ apiGroup: POLICY_GROUP, kind, name: metadata.name }],
    ...body,
  });
}
