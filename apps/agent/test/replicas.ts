import { ANNOTATIONS, KINDS, type Policy, type RelatedObject } from '#api';
import { readAssignment, type Assignment } from '#protocol';

export function template(name: string, spec: object = {}, more: object = {}) {
  const { apiVersion, kind } = KINDS.ConfigurationPolicy;
  return { objectDefinition: { apiVersion, kind, metadata: { name }, spec }, ...more };
}

/** The assignment that such a replica carries. */
export function replica(
  templates: object[],
  spec: object = {},
  annotations: Record<string, string> = {},
): Assignment {
  const policy = {
    apiVersion: KINDS.Policy.apiVersion,
    kind: 'Policy',
    metadata: {
      namespace: 'c1',
      name: 'team.web',
      annotations: { [ANNOTATIONS.lastReplicated]: 'stamp', ...annotations },
    },
    spec: { disabled: false, 'policy-templates': templates, ...spec },
  } as Policy;
  return readAssignment(policy).assignment;
}

export const WAITING = { [ANNOTATIONS.waiting]: 'true' };

/** A row for ConfigMap `apps/<name>`, whose UID is its name. */
export function row(name: string, properties: object = {}, more: object = {}): RelatedObject {
  return {
    object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'apps', name } },
    compliant: 'Compliant',
    reason: 'Resource found as expected',
    properties: { uid: name, createdByPolicy: false, ...properties },
    ...more,
  };
}
