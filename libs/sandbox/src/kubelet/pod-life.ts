import { kubeTime, setCondition, type Condition } from '#api';
import type { MissingConfiguration } from './configuration.js';
import {
  advance,
  containerStatus,
  dueAtMs,
  isInitStep,
  isOver,
  STEP_MS,
  terminate,
  unborn,
  type ContainerLife,
} from './container-life.js';
import { allContainers, type Container, type ContainerStatus, type Pod, type PodStatus } from './pod.js';

/** By the container's name. */
export type PodLife = ReadonlyMap<string, ContainerLife>;

export interface PodStep {
  life: PodLife;
  status: PodStatus;
  /** When to take the next step. Infinity if the Pod is at rest. */
  dueAtMs: number;
}

/** Moves each container on by at most one step. Init containers go one by one, before the others. */
export function stepPod(pod: Pod, before: PodLife, missing: MissingConfiguration, nowMs: number): PodStep {
  const life = new Map<string, ContainerLife>();
  const firstReason = pod.spec.initContainers?.length ? 'PodInitializing' : 'ContainerCreating';
  const begun = [...before.values()].some(hasRun);
  let held = !!missing.mount && !begun;
  let due = held ? nowMs + STEP_MS : Infinity;

  for (const container of allContainers(pod)) {
    const { name } = container;
    const circumstances = { pod, container, configError: missing.environment?.get(name), nowMs };
    let next = before.get(name) ?? unborn(container, firstReason, nowMs);
    if (pod.metadata.deletionTimestamp) next = terminate(next, nowMs);
    else if (!held) {
      next = advance(next, circumstances);
      due = Math.min(due, dueAtMs(next, circumstances));
    }
    life.set(name, next);
    held ||= !letsOthersStart(pod, container, next);
  }

  const phase = phaseOf(pod, life);
  const ended = phase === 'Succeeded' || phase === 'Failed';
  // Sidecars end with the Pod.
  if (ended) for (const [name, each] of life) life.set(name, terminate(each, nowMs));
  return { life, status: statusOf(pod, life, phase, nowMs), dueAtMs: ended ? Infinity : due };
}

function hasRun({ state, lastState }: ContainerLife): boolean {
  return !state.waiting || !!lastState.terminated;
}

function letsOthersStart(pod: Pod, container: Container, life: ContainerLife): boolean {
  if (pod.spec.containers.includes(container)) return true;
  return isInitStep(pod, container) ? life.state.terminated?.exitCode === 0 : hasRun(life);
}

function livesOf(life: PodLife, containers: Container[] = []): [Container, ContainerLife][] {
  return containers.flatMap((container) => {
    const each = life.get(container.name);
    return each ? [[container, each]] : [];
  });
}

function phaseOf(pod: Pod, life: PodLife): PodStatus['phase'] {
  const over = ([container, each]: [Container, ContainerLife]): boolean => isOver(each, pod, container);
  const succeeded = ([, { state }]: [Container, ContainerLife]): boolean => state.terminated?.exitCode === 0;
  const main = livesOf(life, pod.spec.containers);
  if (livesOf(life, pod.spec.initContainers).some((init) => over(init) && !succeeded(init))) return 'Failed';
  if (pod.metadata.deletionTimestamp || main.every(over))
    return main.every(succeeded) ? 'Succeeded' : 'Failed';
  return main.every(([, each]) => hasRun(each)) ? 'Running' : 'Pending';
}

function statusOf(pod: Pod, life: PodLife, phase: PodStatus['phase'], nowMs: number): PodStatus {
  const { initContainers, containers } = pod.spec;
  const statuses = (some?: Container[]): ContainerStatus[] =>
    livesOf(life, some).map(([container, each]) => containerStatus(each, pod, container));
  const incomplete = livesOf(life, initContainers)
    .filter(([container, each]) => !letsOthersStart(pod, container, each))
    .map(([container]) => container);
  const serving = allContainers(pod).filter((container) => !isInitStep(pod, container));
  const unready = statuses(serving).filter(({ ready }) => !ready);

  const ended = phase === 'Succeeded' ? 'PodCompleted' : phase === 'Failed' ? 'PodFailed' : undefined;
  const readiness = ended
    ? ({ status: 'False', reason: ended, message: '' } as const)
    : trueUnless(unready, 'ContainersNotReady', 'unready');
  const conditions = [
    { type: 'Initialized', ...trueUnless(incomplete, 'ContainersNotInitialized', 'incomplete') },
    { type: 'Ready', ...readiness },
    { type: 'ContainersReady', ...readiness },
  ].reduce((all, update) => setCondition(all, update, nowMs), pod.status?.conditions);

  return {
    phase,
    observedGeneration: pod.metadata.generation,
    startTime: pod.status?.startTime ?? kubeTime(nowMs),
    conditions,
    initContainerStatuses: statuses(initContainers),
    containerStatuses: statuses(containers),
  };
}

function trueUnless(
  culprits: { name: string }[],
  reason: string,
  adjective: string,
): Pick<Condition, 'status'> & { reason: string; message: string } {
  if (culprits.length === 0) return { status: 'True', reason: '', message: '' };
  const names = culprits.map(({ name }) => name).join(' ');
  return { status: 'False', reason, message: `containers with ${adjective} status: [${names}]` };
}
