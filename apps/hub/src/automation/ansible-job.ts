import { ANNOTATIONS, KINDS, LABELS } from '#api';
import type { AutomationDef, AutomationRun, Policy, PolicyAutomation, Unstructured } from '#api';
import { ownerReference } from '#engine';

const DEFAULT_JOB_TTL_SECONDS = 86_400;
/** Of a label's value, and of the name of the Job that Ansible's operator makes. */
const MAX_NAME = 63;
const SUFFIX_LENGTH = 8;

export interface JobFacts {
  target_clusters: readonly string[];
  policy_name: string;
  policy_namespace: string;
  policy_sets: readonly string[];
  hub_cluster: string;
  policy_violations: Record<string, object>;
}

/** The name follows from the run, so a run that is delivered twice still makes one job. */
export function ansibleJob(
  automation: PolicyAutomation,
  definition: AutomationDef,
  { id, trigger, halt }: AutomationRun,
  facts: JobFacts,
): Unstructured {
  const { name, namespace, generation, resourceVersion = '' } = automation.metadata;
  const mode = `-${trigger.toLowerCase()}-`;
  const generateName =
    name.replace(/[^a-z0-9]/g, '-').slice(0, MAX_NAME - SUFFIX_LENGTH - mode.length) + mode;
  const rollout = halt && {
    rollout_name: halt.rollout,
    rollout_uid: halt.rolloutUID,
    rollout_message: halt.message,
  };
  return {
    apiVersion: KINDS.AnsibleJob.apiVersion,
    kind: KINDS.AnsibleJob.kind,
    metadata: {
      name: generateName + id.slice(0, SUFFIX_LENGTH),
      generateName,
      namespace,
      labels: { [LABELS.automationName]: name.slice(0, MAX_NAME).replace(/[-.]+$/, '') },
      annotations: {
        [ANNOTATIONS.automationGeneration]: String(generation),
        [ANNOTATIONS.automationResourceVersion]: resourceVersion,
      },
      ownerReferences: [ownerReference(automation)],
    },
    spec: {
      job_template_name: definition.name,
      tower_auth_secret: definition.secret,
      job_ttl: definition.jobTtl ?? DEFAULT_JOB_TTL_SECONDS,
      extra_vars: { ...definition.extra_vars, ...facts, ...rollout },
    },
  };
}

/** One cluster's entry in `policy_violations`, from its replicas. */
export function violationOf(replicas: readonly Policy[]): object {
  const statuses = replicas.map(({ status = {} }) => status);
  const details = statuses
    .flatMap((status) => status.details ?? [])
    .map(({ compliant, history = [] }) => ({
      compliant,
      history: history.map(({ lastTimestamp, message }) => ({ lastTimestamp, message })),
    }));
  const worst = statuses.find(({ compliant }) => compliant === 'NonCompliant') ?? statuses[0];
  const violated = details.find(({ compliant }) => compliant === 'NonCompliant');
  return { compliant: worst?.compliant, violation_message: violated?.history[0]?.message ?? '', details };
}
