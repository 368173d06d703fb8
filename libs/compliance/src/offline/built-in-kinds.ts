import { CUSTOM_KINDS, type Resource } from '#api';

/** What a Kubernetes 1.34 API server serves by default and can list. Cluster-scoped kinds end in `*`. */
const KINDS_BY_VERSION = {
  v1: `ComponentStatus* ConfigMap Endpoints Event LimitRange Namespace* Node* PersistentVolume*
    PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount`,
  'admissionregistration.k8s.io/v1': `MutatingWebhookConfiguration* ValidatingAdmissionPolicy*
    ValidatingAdmissionPolicyBinding* ValidatingWebhookConfiguration*`,
  'apiextensions.k8s.io/v1': 'CustomResourceDefinition*',
  'apiregistration.k8s.io/v1': 'APIService*',
  'apps/v1': 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet',
  'autoscaling/v1': 'HorizontalPodAutoscaler',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'batch/v1': 'CronJob Job',
  'certificates.k8s.io/v1': 'CertificateSigningRequest*',
  'coordination.k8s.io/v1': 'Lease',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'events.k8s.io/v1': 'Event',
  'flowcontrol.apiserver.k8s.io/v1': 'FlowSchema* PriorityLevelConfiguration*',
  'networking.k8s.io/v1': 'IPAddress* Ingress IngressClass* NetworkPolicy ServiceCIDR*',
  'node.k8s.io/v1': 'RuntimeClass*',
  'policy/v1': 'PodDisruptionBudget',
  'rbac.authorization.k8s.io/v1': 'ClusterRole* ClusterRoleBinding* Role RoleBinding',
  'resource.k8s.io/v1': 'DeviceClass* ResourceClaim ResourceClaimTemplate ResourceSlice*',
  'scheduling.k8s.io/v1': 'PriorityClass*',
  'storage.k8s.io/v1': `CSIDriver* CSINode* CSIStorageCapacity StorageClass* VolumeAttachment*
    VolumeAttributesClass*`,
};

function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  return name.endsWith('s') ? `${name}es` : `${name.replace(/y$/, 'ie')}s`;
}

export const BUILT_IN_KINDS: readonly Resource[] = Object.entries(KINDS_BY_VERSION).flatMap(
  ([apiVersion, kinds]) =>
    kinds.split(/\s+/).map((word) => {
      const kind = word.replace('*', '');
      return { apiVersion, kind, plural: pluralOf(kind), namespaced: kind === word };
    }),
);

/** A managed cluster has Tranche's CRDs too. */
export const KNOWN_KINDS: readonly Resource[] = [...BUILT_IN_KINDS, ...Object.values(CUSTOM_KINDS)];
