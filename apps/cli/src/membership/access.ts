import { CLUSTER_GROUP, CLUSTER_LEASE_NAME, ENCRYPTION_KEY_SECRET, KINDS, POLICY_GROUP } from '#api';
import type { ObjectMeta, Resource, Unstructured } from '#api';
import type { KubeClient } from '#kube';

/** The ServiceAccount that is an agent's identity, in its cluster's namespace on the hub. */
export const AGENT_ACCOUNT = 'tranche-agent';
/** On all that `tranche join` makes for a cluster: the cluster's name. */
export const AGENT_LABEL = 'tranche.dev/agent';

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export interface Manifest {
  resource: Resource;
  object: Unstructured;
}

export function manifest(resource: Resource, metadata: ObjectMeta, body: object = {}): Manifest {
  return { resource, object: { apiVersion: resource.apiVersion, kind: resource.kind, metadata, ...body } };
}

const READ = ['get', 'list', 'watch'];
const LEASES = 'coordination.k8s.io';

function rule(group: string, resource: string, verbs: string[], only?: string): PolicyRule {
  return { apiGroups: [group], resources: [resource], ...(only && { resourceNames: [only] }), verbs };
}

const IN_ITS_NAMESPACE = [
  rule(POLICY_GROUP, 'policies', READ),
  rule(POLICY_GROUP, 'policies/status', ['patch']),
  rule('', 'secrets', READ, ENCRYPTION_KEY_SECRET),
  // RBAC cannot limit `create` by name, so the hub's chart has an admission policy that does.
  rule(LEASES, 'leases', ['create']),
  rule(LEASES, 'leases', ['patch'], CLUSTER_LEASE_NAME),
  rule('', 'serviceaccounts/token', ['create'], AGENT_ACCOUNT),
];

/** An agent's identity and all its rights on the hub, in the order in which to create them. */
export function agentAccess(cluster: string): Manifest[] {
  const labels = { [AGENT_LABEL]: cluster };
  const inside = { name: AGENT_ACCOUNT, namespace: cluster, labels };
  const outside = { name: `tranche:agent:${cluster}`, labels };
  const binding = (kind: string, name: string): object => ({
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name },
    subjects: [{ kind: 'ServiceAccount', name: AGENT_ACCOUNT, namespace: cluster }],
  });
  const onItsCluster = [
    rule(CLUSTER_GROUP, 'managedclusters', READ, cluster),
    rule(CLUSTER_GROUP, 'managedclusters/status', ['update'], cluster),
  ];
  return [
    manifest(KINDS.ServiceAccount, inside, { automountServiceAccountToken: false }),
    manifest(KINDS.Role, inside, { rules: IN_ITS_NAMESPACE }),
    manifest(KINDS.ClusterRole, outside, { rules: onItsCluster }),
    manifest(KINDS.ClusterRoleBinding, outside, binding('ClusterRole', outside.name)),
    manifest(KINDS.RoleBinding, inside, binding('Role', inside.name)),
  ];
}

/** A token is tied to its ServiceAccount's UID, so no later join brings an old one back to life. */
export async function revokeAccess(hub: KubeClient, cluster: string): Promise<boolean> {
  let found = false;
  for (const { resource, object } of agentAccess(cluster).reverse()) {
    if (await hub.delete(resource, object.metadata)) found = true;
  }
  return found;
}
