const P = 'policy.open-cluster-management.io';
const C = 'cluster.open-cluster-management.io';

export const LABELS = {
  rootPolicy: `${P}/root-policy`,
  clusterName: `${P}/cluster-name`,
  clusterNamespace: `${P}/cluster-namespace`,
  /** On a template's object on a managed cluster: the replica that it came from. */
  policy: `${P}/policy`,
  /** On a CRD, with the value `template`: its kind may be a policy template. */
  policyType: `${P}/policy-type`,
  automationName: `${P}/policyautomation-name`,
  clusterSet: `${C}/clusterset`,
  placement: `${C}/placement`,
  decisionGroupIndex: `${C}/decision-group-index`,
  decisionGroupName: `${C}/decision-group-name`,
  /** On a ClusterClaim: keeps it from the hub. */
  spokeOnly: 'open-cluster-management.io/spoke-only',
  /** On a ManagedCluster that the sandbox only simulates. */
  simulated: 'tranche.dev/simulated',
} as const;

export const ANNOTATIONS = {
  revision: 'tranche.dev/revision',
  waiting: 'tranche.dev/waiting',
  /** The stamp. */
  lastReplicated: `${P}/last-replicated`,
  triggerUpdate: `${P}/trigger-update`,
  disableTemplates: `${P}/disable-templates`,
  hubTemplatesError: `${P}/hub-templates-error`,
  encryptionIv: `${P}/encryption-iv`,
  lastRotated: `${P}/last-rotated`,
  disableRotation: `${P}/disable-rotation`,
  rerun: `${P}/rerun`,
  /** On a PolicyAutomation: the run for which `rerun` was last removed, or `once` last disabled. */
  lastRun: 'tranche.dev/last-run',
  automationGeneration: `${P}/policyautomation-generation`,
  automationResourceVersion: `${P}/policyautomation-resource-version`,
  autoUpdate: `${C}/autoupdate`,
  schedulingDisabled: `${C}/experimental-scheduling-disable`,
  lastApplied: 'kubectl.kubernetes.io/last-applied-configuration',
  argoCompareOptions: 'argocd.argoproj.io/compare-options',
} as const;

/** The taints that the hub keeps in step with a cluster's Available condition. */
export const TAINTS = { unreachable: `${C}/unreachable`, unavailable: `${C}/unavailable` } as const;

export const CLUSTER_CONDITIONS = {
  accepted: 'HubAcceptedManagedCluster',
  joined: 'ManagedClusterJoined',
  available: 'ManagedClusterConditionAvailable',
  clockSynced: 'ManagedClusterConditionClockSynced',
  /** Present while two agents run under the cluster's name. */
  agentConflict: 'AgentConflict',
} as const;

export const PRUNE_FINALIZER = `${P}/delete-related-objects`;
export const CLUSTER_LEASE_NAME = 'managed-cluster-lease';
export const DEFAULT_LEASE_DURATION_SECONDS = 60;
/** A cluster is unreachable once its Lease has not been renewed for this many periods. */
export const SILENT_PERIODS = 5;
export const ENCRYPTION_KEY_SECRET = 'policy-encryption-key';

export const MAX_LABEL_VALUE = 63;

export function replicaName(rootNamespace: string, rootName: string): string {
  return `${rootNamespace}.${rootName}`;
}

/** Reverses `replicaName`. A namespace has no dot, so the first dot is the joint. */
export function parseReplicaName(name: string): { namespace: string; name: string } | undefined {
  const dot = name.indexOf('.');
  return dot > 0 ? { namespace: name.slice(0, dot), name: name.slice(dot + 1) } : undefined;
}

/** Orders names by code unit, as Kubernetes does, so that no locale changes the order of a rollout. */
export function compareNames(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
