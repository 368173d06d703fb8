/** Enough about a kind to address it on an API server. */
export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

export const POLICY_GROUP = 'policy.open-cluster-management.io';
export const CLUSTER_GROUP = 'cluster.open-cluster-management.io';
export const APPS_GROUP = 'apps.open-cluster-management.io';
export const TRANCHE_GROUP = 'tranche.dev';

const OLM_GROUP = 'operators.coreos.com';
const RBAC = 'rbac.authorization.k8s.io/v1';

function namespaced(apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Resource {
  return { apiVersion, kind, plural, namespaced: true };
}

function clusterScoped(apiVersion: string, kind: string, plural?: string): Resource {
  return { ...namespaced(apiVersion, kind, plural), namespaced: false };
}

/** The kinds whose CRDs Tranche ships. */
export const CUSTOM_KINDS = {
  Policy: namespaced(`${POLICY_GROUP}/v1`, 'Policy', 'policies'),
  PolicySet: namespaced(`${POLICY_GROUP}/v1beta1`, 'PolicySet'),
  PlacementBinding: namespaced(`${POLICY_GROUP}/v1`, 'PlacementBinding'),
  PolicyAutomation: namespaced(`${POLICY_GROUP}/v1beta1`, 'PolicyAutomation'),
  ConfigurationPolicy: namespaced(`${POLICY_GROUP}/v1`, 'ConfigurationPolicy', 'configurationpolicies'),
  CertificatePolicy: namespaced(`${POLICY_GROUP}/v1`, 'CertificatePolicy', 'certificatepolicies'),
  OperatorPolicy: namespaced(`${POLICY_GROUP}/v1beta1`, 'OperatorPolicy', 'operatorpolicies'),
  ManagedCluster: clusterScoped(`${CLUSTER_GROUP}/v1`, 'ManagedCluster'),
  ManagedClusterSet: clusterScoped(`${CLUSTER_GROUP}/v1beta2`, 'ManagedClusterSet'),
  ManagedClusterSetBinding: namespaced(`${CLUSTER_GROUP}/v1beta2`, 'ManagedClusterSetBinding'),
  ClusterClaim: clusterScoped(`${CLUSTER_GROUP}/v1alpha1`, 'ClusterClaim'),
  AddOnPlacementScore: namespaced(`${CLUSTER_GROUP}/v1alpha1`, 'AddOnPlacementScore'),
  Placement: namespaced(`${CLUSTER_GROUP}/v1beta1`, 'Placement'),
  PlacementDecision: namespaced(`${CLUSTER_GROUP}/v1beta1`, 'PlacementDecision'),
  PlacementRule: namespaced(`${APPS_GROUP}/v1`, 'PlacementRule'),
  PolicyRollout: namespaced(`${TRANCHE_GROUP}/v1alpha1`, 'PolicyRollout'),
  RolloutRecord: namespaced(`${TRANCHE_GROUP}/v1alpha1`, 'RolloutRecord'),
  PolicyOverride: namespaced(`${TRANCHE_GROUP}/v1alpha1`, 'PolicyOverride'),
  FleetStrategy: clusterScoped(`${TRANCHE_GROUP}/v1alpha1`, 'FleetStrategy', 'fleetstrategies'),
  ChangeFreeze: clusterScoped(`${TRANCHE_GROUP}/v1alpha1`, 'ChangeFreeze'),
  PolicyException: namespaced(`${TRANCHE_GROUP}/v1alpha1`, 'PolicyException'),
} as const;

export const KINDS = {
  ...CUSTOM_KINDS,
  Namespace: clusterScoped('v1', 'Namespace'),
  Node: clusterScoped('v1', 'Node'),
  ConfigMap: namespaced('v1', 'ConfigMap'),
  Secret: namespaced('v1', 'Secret'),
  ServiceAccount: namespaced('v1', 'ServiceAccount'),
  Event: namespaced('v1', 'Event'),
  Lease: namespaced('coordination.k8s.io/v1', 'Lease'),
  Pod: namespaced('v1', 'Pod'),
  Deployment: namespaced('apps/v1', 'Deployment'),
  ReplicaSet: namespaced('apps/v1', 'ReplicaSet'),
  StatefulSet: namespaced('apps/v1', 'StatefulSet'),
  DaemonSet: namespaced('apps/v1', 'DaemonSet'),
  ControllerRevision: namespaced('apps/v1', 'ControllerRevision'),
  CustomResourceDefinition: clusterScoped('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  Role: namespaced(RBAC, 'Role'),
  RoleBinding: namespaced(RBAC, 'RoleBinding'),
  ClusterRole: clusterScoped(RBAC, 'ClusterRole'),
  ClusterRoleBinding: clusterScoped(RBAC, 'ClusterRoleBinding'),
  TokenReview: clusterScoped('authentication.k8s.io/v1', 'TokenReview'),
  SubjectAccessReview: clusterScoped('authorization.k8s.io/v1', 'SubjectAccessReview'),
  SelfSubjectAccessReview: clusterScoped('authorization.k8s.io/v1', 'SelfSubjectAccessReview'),
  AnsibleJob: namespaced('tower.ansible.com/v1alpha1', 'AnsibleJob'),
} as const;

/** The kinds of the Operator Lifecycle Manager, which a cluster may lack. */
export const OLM_KINDS = {
  Subscription: namespaced(`${OLM_GROUP}/v1alpha1`, 'Subscription'),
  OperatorGroup: namespaced(`${OLM_GROUP}/v1`, 'OperatorGroup'),
  InstallPlan: namespaced(`${OLM_GROUP}/v1alpha1`, 'InstallPlan'),
  ClusterServiceVersion: namespaced(`${OLM_GROUP}/v1alpha1`, 'ClusterServiceVersion'),
  CatalogSource: namespaced(`${OLM_GROUP}/v1alpha1`, 'CatalogSource'),
  PackageManifest: namespaced(`packages.${OLM_GROUP}/v1`, 'PackageManifest'),
} as const;

/** The API group of an `apiVersion`; empty for the core group. */
export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

/** Whether an object is of the resource's group and kind, in any version. */
export function isKind(object: { apiVersion?: unknown; kind?: unknown }, resource: Resource): boolean {
  return (
    object.kind === resource.kind &&
    typeof object.apiVersion === 'string' &&
    groupOf(object.apiVersion) === groupOf(resource.apiVersion)
  );
}
