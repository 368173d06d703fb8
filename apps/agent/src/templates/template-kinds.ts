import {
  GATEKEEPER_CONSTRAINTS_GROUP,
  GATEKEEPER_TEMPLATES_GROUP,
  groupOf,
  isKind,
  KINDS,
  LABELS,
  type Resource,
} from '#api';
import type { Context } from '../context.js';

const GATEKEEPER_GROUPS = [GATEKEEPER_TEMPLATES_GROUP, GATEKEEPER_CONSTRAINTS_GROUP];

/** The kinds that the agent evaluates itself. Those of other controllers are called foreign. */
export const NATIVE_KINDS = [KINDS.ConfigurationPolicy, KINDS.CertificatePolicy, KINDS.OperatorPolicy];

export function isNative(object: { apiVersion?: string; kind?: string }): boolean {
  return NATIVE_KINDS.some((kind) => isKind(object, kind));
}

export async function isTemplateKind({ cluster }: Context, resource: Resource): Promise<boolean> {
  const group = groupOf(resource.apiVersion);
  if (isNative(resource) || GATEKEEPER_GROUPS.includes(group)) return true;
  const name = `${resource.plural}.${group}`;
  const crd = await cluster.get(KINDS.CustomResourceDefinition, { name }, { metadataOnly: true });
  return crd?.metadata.labels?.[LABELS.policyType] === 'template';
}

/** The foreign kinds of which some policy has left an object on this cluster. */
export async function foreignKindsInUse({ cluster, clusterName }: Context): Promise<Resource[]> {
  const crds = await cluster.list(KINDS.CustomResourceDefinition, { metadataOnly: true });
  const inUse: Resource[] = [];
  for (const { metadata } of crds) {
    const isGatekeeper = GATEKEEPER_GROUPS.some((group) => metadata.name.endsWith(`.${group}`));
    if (!isGatekeeper && metadata.labels?.[LABELS.policyType] !== 'template') continue;
    const resource = await cluster.kindOf(metadata.name);
    if (!resource || isNative(resource)) continue;
    const selection = { namespace: clusterName, labelSelector: LABELS.policy, metadataOnly: true };
    if ((await cluster.list(resource, selection)).length > 0) inUse.push(resource);
  }
  return inUse;
}
