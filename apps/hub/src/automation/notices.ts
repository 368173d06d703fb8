import type { AutomationRun, PolicyRollout, RolloutEvent } from '#api';
import { listOf } from '#planner/words';
import type { SubjectRef } from './subjects.js';

/** What a webhook tells of, in no particular format. */
export interface Notice {
  /** The same in every attempt, and on every hub. */
  id: string;
  type: string;
  source: string;
  subject: string;
  time: string;
  data: { message: string } & Record<string, unknown>;
}

export function eventNotice(rollout: PolicyRollout, event: RolloutEvent): Notice {
  const { namespace, name, uid } = rollout.metadata;
  const { type, at, rolloutUID, message, wave, by } = event;
  const { status } = rollout;
  const source = `/api/v1/namespaces/${namespace}/rollouts/${name}`;
  const revision = [status, ...(status?.history ?? [])].find(
    (each) => each?.rolloutUID === rolloutUID,
  )?.revision;
  const group = status?.waves.find((each) => each.name === wave)?.group ?? wave;
  // By the wave's name, since the group's would also approve waves that have not asked yet.
  const approve =
    type === 'ApprovalNeeded' ? { path: `${source}/approve`, body: { group: wave, rolloutUID } } : undefined;
  return {
    id: `${uid}-${event.id}`,
    type: `dev.tranche.rollout.${type.replace(/(?<=.)[A-Z]/g, '-$&').toLowerCase()}`,
    source,
    subject: `${namespace}/${name}`,
    time: at,
    data: { event: type, namespace, rollout: name, rolloutUID, revision, wave, group, by, message, approve },
  };
}

export interface RunDetails {
  automation: string;
  subject: SubjectRef;
  clusters: readonly string[];
  /** By cluster: what it reports. */
  violations: Record<string, string>;
}

export function runNotice({ id, trigger, at, halt }: AutomationRun, details: RunDetails): Notice {
  const { automation, subject, clusters, violations } = details;
  const { kind, namespace, name } = subject;
  const violated =
    clusters.length > 0 ? `NonCompliant on ${listOf(clusters, 10)}` : 'No cluster is NonCompliant';
  return {
    id,
    type: 'dev.tranche.automation.run',
    source: `/apis/policy.open-cluster-management.io/v1beta1/namespaces/${namespace}/policyautomations/${automation}`,
    subject: name ? `${namespace}/${name}` : namespace,
    time: at,
    data: {
      trigger,
      namespace,
      kind,
      name,
      ...halt,
      message: halt ? `Halted. ${halt.message}` : violated,
      clusters,
      violations,
    },
  };
}
