import type { KubeObject } from '#api';
import { degraded, HEALTHY, progressing, type Finding } from './finding.js';
import { conditionOf, detailOf } from './objects.js';

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  terminated?: { reason?: string; exitCode?: number };
}

interface ContainerStatus {
  name: string;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec?: { restartPolicy?: string };
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

/** A container that has restarted. */
export interface Restarts {
  /** The same for as long as the count goes on. */
  id: string;
  count: number;
  /** In words that follow the pod's name. */
  cause: string;
}

const CANNOT_START = new Set([
  ...['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull', 'InvalidImageName', 'ImageInspectError'],
  ...['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'],
]);

export function judgePod(pod: Pod): Finding {
  const { phase } = pod.status ?? {};
  if (phase === 'Succeeded') return HEALTHY;
  if (phase === 'Failed') {
    const failed = containersOf(pod).find(({ state }) => state?.terminated?.exitCode);
    return degraded(
      `has failed${failed ? ` in container ${failed.name}${endOf(failed)}` : ''}`,
      detailOf(pod.status),
    );
  }
  const runsForEver = (pod.spec?.restartPolicy ?? 'Always') === 'Always';
  const [fault] = containersOf(pod).flatMap((container) => faultOf(container, runsForEver) ?? []);
  if (fault) return fault;
  // An autoscaler may yet bring a node, so this is no failure.
  const unscheduled = conditionOf(pod, 'PodScheduled', 'False');
  if (unscheduled) return progressing('has no node', detailOf(unscheduled));
  if (phase !== 'Running') return progressing('has not started');
  if (!runsForEver) return progressing('has not completed');
  if (conditionOf(pod, 'Ready', 'True')) return HEALTHY;
  return progressing('is not ready', conditionOf(pod, 'Ready')?.message);
}

export function restartsIn(pod: Pod): Restarts[] {
  return containersOf(pod)
    .filter(({ restartCount }) => restartCount)
    .map((container) => ({
      id: `${pod.metadata.uid}/${container.name}`,
      count: container.restartCount ?? 0,
      cause: `restarted container ${container.name}${endOf(container)}`,
    }));
}

/** A pod that runs to an end may crash and try again. Its Job says when that has gone on too long. */
function faultOf(container: ContainerStatus, runsForEver: boolean): Finding | undefined {
  const { name, restartCount, state: { waiting, terminated } = {} } = container;
  const reason = waiting?.reason ?? '';
  if (CANNOT_START.has(reason)) return degraded(`has container ${name} in ${reason}`, waiting?.message);
  // Between two back-offs, the kubelet shows the container as terminated.
  const keepsCrashing = reason === 'CrashLoopBackOff' || Boolean(terminated?.exitCode && restartCount);
  if (!keepsCrashing) return undefined;
  return (runsForEver ? degraded : progressing)(
    `has container ${name} in CrashLoopBackOff${endOf(container)}`,
  );
}

function endOf({ state, lastState }: ContainerStatus): string {
  const end = state?.terminated ?? lastState?.terminated;
  return end ? ` (${end.reason ?? 'ended'}, exit code ${end.exitCode})` : '';
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}
