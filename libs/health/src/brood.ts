import { compareNames, hasOldStatus, type KubeObject, type LabelSelector } from '#api';
import { worstOf, type Finding } from './finding.js';
import { typeOf, type Workload } from './objects.js';
import { judgePod, restartsIn, type Pod, type Restarts } from './pod.js';

/** How to find a workload's pods, and to tell those of its present template from older ones. */
export interface Brood {
  selector: LabelSelector;
  /** The workload's UID. */
  owner?: string;
  /** It owns its pods through ReplicaSets. */
  isIndirect: boolean;
  /** The label that its present pods have, or `none` while there are none. Absent where all are. */
  present?: { label: string; value?: string } | 'none';
}

/** What a workload's pods say. */
export interface PodNews {
  /** Of the worst pod, unless all are Healthy. */
  finding?: Finding;
  /** Their causes follow the workload's name. */
  restarts: Restarts[];
}

const REVISION = 'deployment.kubernetes.io/revision';

const PRESENT: Record<string, (workload: Workload) => Brood['present']> = {
  // With Recreate, the newest ReplicaSet is the old one until its pods have gone.
  'apps/Deployment': ({ status }) => (status?.updatedReplicas ? undefined : 'none'),
  'apps/StatefulSet': ({ status }) => ({ label: 'controller-revision-hash', value: status?.updateRevision }),
  'apps/DaemonSet': ({ metadata }) => ({
    label: 'pod-template-generation',
    value: metadata.annotations?.['deprecated.daemonset.template.generation'],
  }),
  'apps/ReplicaSet': () => undefined,
  'batch/Job': () => undefined,
};

/** Undefined for a kind that makes no pods. */
export function broodOf(workload: Workload): Brood | undefined {
  const present = PRESENT[typeOf(workload)];
  const selector = workload.spec?.selector;
  if (!present || !selector) return undefined;
  return {
    selector,
    owner: workload.metadata.uid,
    isIndirect: workload.kind === 'Deployment',
    present: hasOldStatus(workload) ? 'none' : present(workload),
  };
}

/** Takes the pods and ReplicaSets that match the selector, which may be another workload's too. */
export function judgeBrood(
  brood: Brood,
  matching: readonly Pod[],
  replicaSets: readonly KubeObject[],
): PodNews {
  const { owner, isIndirect, present } = brood;
  const revisionOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[REVISION] ?? 0);
  const sets = replicaSets
    .filter((set) => isOwned(set, [owner]))
    .sort((a, b) => revisionOf(b) - revisionOf(a));
  const owners = isIndirect ? sets.map(({ metadata }) => metadata.uid) : [owner];
  // An evicted pod stays listed long after its replacement runs.
  const pods = matching
    .filter(
      (pod) => isOwned(pod, owners) && !pod.metadata.deletionTimestamp && pod.status?.phase !== 'Failed',
    )
    .sort((a, b) => compareNames(a.metadata.name, b.metadata.name));
  const isPresent = (pod: Pod): boolean =>
    present !== 'none' &&
    isOwned(pod, owners.slice(0, 1)) &&
    (!present || pod.metadata.labels?.[present.label] === present.value);

  // A broken pod of the last revision must not fail the one that mends it.
  const findings = pods.map((pod): Finding & { isOld: boolean } => {
    const { state, cause, detail } = judgePod(pod);
    const isOld = !isPresent(pod);
    return {
      state: isOld && state === 'Degraded' ? 'Progressing' : state,
      cause: `${isOld ? 'old ' : ''}pod ${pod.metadata.name} ${cause}`,
      detail,
      isOld,
    };
  });
  return {
    finding: worstOf(findings.sort((a, b) => Number(a.isOld) - Number(b.isOld))),
    restarts: pods.flatMap((pod) =>
      restartsIn(pod).map((each) => ({
        ...each,
        cause: `has pod ${pod.metadata.name}, which ${each.cause}`,
      })),
    ),
  };
}

/** A workload's finding with what its pods add. Their news comes before the controller has counted it. */
export function withPods(own: Finding, pod: Finding | undefined): Finding {
  if (!pod || (own.state === 'Healthy' && pod.state !== 'Degraded')) return own;
  return {
    state: pod.state === 'Degraded' ? pod.state : own.state,
    cause: `${own.cause ?? 'is failing'}: ${pod.cause}`,
    detail: pod.detail ?? own.detail,
  };
}

function isOwned({ metadata }: KubeObject, owners: readonly (string | undefined)[]): boolean {
  return metadata.ownerReferences?.some(({ uid }) => owners.includes(uid)) ?? false;
}
