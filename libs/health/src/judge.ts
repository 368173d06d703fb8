import { hasOldStatus, type HealthRule, type KubeObject } from '#api';
import { judgeByRule } from './expressions.js';
import { BEHIND, degraded, HEALTHY, progressing, type Finding } from './finding.js';
import { conditionOf, detailOf, statusOf, typeOf } from './objects.js';
import { judgePod } from './pod.js';
import { ruleFor } from './settings.js';
import { judgeDaemonSet, judgeDeployment, judgeJob, judgeReplicaSet, judgeStatefulSet } from './workloads.js';

const BUILT_IN: Record<string, (object: KubeObject) => Finding> = {
  'apps/Deployment': judgeDeployment,
  'apps/StatefulSet': judgeStatefulSet,
  'apps/DaemonSet': judgeDaemonSet,
  'apps/ReplicaSet': judgeReplicaSet,
  'batch/Job': judgeJob,
  '/Pod': judgePod,
  'apiextensions.k8s.io/CustomResourceDefinition': judgeDefinition,
  'apiregistration.k8s.io/APIService': judgeApiService,
  'operators.coreos.com/ClusterServiceVersion': judgeOperator,
  'operators.coreos.com/InstallPlan': judgeInstallPlan,
};

/** Common kinds whose status, if they have one, holds nothing to wait for. They are not worth a read. */
const INERT = new Set([
  ...['/ConfigMap', '/Secret', '/ServiceAccount', '/Namespace', '/LimitRange', '/ResourceQuota'],
  ...['/Service', '/PersistentVolumeClaim', 'networking.k8s.io/Ingress', 'networking.k8s.io/NetworkPolicy'],
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map(
    (kind) => `rbac.authorization.k8s.io/${kind}`,
  ),
]);

const STANDARD_CONDITIONS = ['Ready', 'Reconciling', 'Stalled'];

/** Whether an object of this kind can be anything but Healthy. */
export function hasHealth(type: { apiVersion: string; kind: string }, rules: readonly HealthRule[]): boolean {
  return !INERT.has(typeOf(type)) || ruleFor(rules, type) !== undefined;
}

/** Whether `judge` needs the object's CustomResourceDefinition. */
export function needsDefinition(object: KubeObject, rules: readonly HealthRule[]): boolean {
  const isCustom = object.apiVersion.includes('.') && !BUILT_IN[typeOf(object)];
  return isCustom && !ruleFor(rules, object) && Object.keys(statusOf(object)).length === 0;
}

/** How an object is, by what it says itself. `definition` is its CRD, if `needsDefinition` and it has one. */
export function judge(
  object: KubeObject,
  rules: readonly HealthRule[] = [],
  definition?: KubeObject,
): Finding {
  if (object.metadata.deletionTimestamp) return progressing('is being deleted');
  const rule = ruleFor(rules, object);
  if (rule) return judgeByRule(rule, object);
  const builtIn = BUILT_IN[typeOf(object)];
  // A pod's own generation says enough: its kubelet does not write each condition anew.
  if (hasOldStatus(object, (type) => !builtIn && STANDARD_CONDITIONS.includes(type))) return BEHIND;
  if (builtIn) return builtIn(object);
  if (definition && promisesStatus(definition, object)) {
    return progressing(
      'has no status yet; if its kind never gets one, give it a health rule with current: "true"',
    );
  }
  return judgeByConditions(object);
}

function judgeByConditions(object: KubeObject): Finding {
  const stalled = conditionOf(object, 'Stalled', 'True');
  if (stalled) return degraded('is stalled', detailOf(stalled));
  const reconciling = conditionOf(object, 'Reconciling', 'True');
  if (reconciling) return progressing('is reconciling', detailOf(reconciling));
  const ready = conditionOf(object, 'Ready');
  return ready && ready.status !== 'True' ? progressing('is not ready', detailOf(ready)) : HEALTHY;
}

function judgeDefinition(definition: KubeObject): Finding {
  const clash = conditionOf(definition, 'NamesAccepted', 'False');
  if (clash) return degraded('has a name that is taken', detailOf(clash));
  return conditionOf(definition, 'Established', 'True') ? HEALTHY : progressing('is not established');
}

function judgeApiService(service: KubeObject): Finding {
  const available = conditionOf(service, 'Available');
  return available?.status === 'True' ? HEALTHY : progressing('is not available', detailOf(available));
}

function judgeOperator(csv: KubeObject): Finding {
  const { phase, ...why } = statusOf(csv);
  if (phase === 'Succeeded') return HEALTHY;
  return phase === 'Failed'
    ? degraded('has failed', detailOf(why))
    : progressing('has not succeeded yet', detailOf(why));
}

/** A plan that waits for approval may do so for good. */
function judgeInstallPlan(plan: KubeObject): Finding {
  const { phase } = statusOf(plan);
  if (phase === 'Failed') return degraded('has failed', detailOf(conditionOf(plan, 'Installed')));
  return phase === 'Complete' || phase === 'RequiresApproval' ? HEALTHY : progressing('is being carried out');
}

interface Definition extends KubeObject {
  spec?: {
    versions?: {
      name: string;
      subresources?: { status?: object };
      schema?: { openAPIV3Schema?: { properties?: { status?: { properties?: object } } } };
    }[];
  };
}

/** Whether a controller is meant to write a status that the standard rule could read. */
function promisesStatus({ spec }: Definition, { apiVersion }: KubeObject): boolean {
  const version = spec?.versions?.find(({ name }) => apiVersion.endsWith(`/${name}`));
  const fields = version?.schema?.openAPIV3Schema?.properties?.status?.properties;
  const isReadable = !fields || 'conditions' in fields || 'observedGeneration' in fields;
  return Boolean(version?.subresources?.status) && isReadable;
}
