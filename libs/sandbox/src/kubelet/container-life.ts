import { kubeTime } from '#api';
import { faultOf } from './faults.js';
import type { Container, ContainerState, ContainerStatus, Pod, RestartPolicy } from './pod.js';

/** How long a passing state lasts: enough for a watcher to see it, and shorter than on a real node. */
export const STEP_MS = 500;
const FIRST_BACK_OFF_MS = 10_000;
const LONGEST_BACK_OFF_MS = 300_000;
const SIGTERM_EXIT_CODE = 143;

/** An imagined container. Nothing is pulled and nothing runs. */
export interface ContainerLife extends Pick<
  ContainerStatus,
  'image' | 'state' | 'lastState' | 'restartCount'
> {
  /** When it entered its state. */
  sinceMs: number;
  failedPulls: number;
  /** Exits since the image last changed. */
  exits: number;
}

export interface Circumstances {
  pod: Pod;
  container: Container;
  /** Why its environment cannot be put together. */
  configError?: string;
  nowMs: number;
}

export function unborn({ image }: Container, reason: string, nowMs: number): ContainerLife {
  const state = { waiting: { reason } };
  return { image, state, lastState: {}, restartCount: 0, sinceMs: nowMs, failedPulls: 0, exits: 0 };
}

/** When `advance` will next change it, if nothing else changes. */
export function dueAtMs(life: ContainerLife, { pod, container }: Circumstances): number {
  const { state, sinceMs } = life;
  if (isOver(life, pod, container)) return Infinity;
  if (life.image !== container.image) return sinceMs;
  if (state.running) return sinceMs + runTimeMs(pod, container);
  if (state.waiting?.reason === 'ImagePullBackOff') return sinceMs + backOffMs(life.failedPulls);
  if (state.waiting?.reason === 'CrashLoopBackOff') return sinceMs + backOffMs(life.exits - 1);
  return sinceMs + STEP_MS;
}

/** Takes one step, if one is due. */
export function advance(life: ContainerLife, circumstances: Circumstances): ContainerLife {
  const { pod, container, nowMs } = circumstances;
  if (nowMs < dueAtMs(life, circumstances)) return life;
  const { image } = container;
  if (life.image !== image)
    return start({ ...terminate(life, nowMs), image, failedPulls: 0, exits: 0 }, circumstances);
  if (life.state.running) return exit(life, faultOf(pod, container)?.startsWith('crash') ? 1 : 0, nowMs);
  if (life.state.waiting?.reason === 'ErrImagePull') {
    const message = `Back-off pulling image "${image}": ErrImagePull: ${life.state.waiting.message}`;
    return enter(life, { waiting: { reason: 'ImagePullBackOff', message } }, nowMs);
  }
  // The first restart comes at once.
  if (life.state.terminated && life.exits > 1) {
    const { name, namespace, uid } = pod.metadata;
    const message = `back-off ${backOffMs(life.exits - 1) / 1000}s restarting failed container=${container.name} pod=${name}_${namespace}(${uid})`;
    return enter(life, { waiting: { reason: 'CrashLoopBackOff', message } }, nowMs);
  }
  return start(life, circumstances);
}

export function terminate(life: ContainerLife, nowMs: number): ContainerLife {
  return life.state.running ? exit(life, SIGTERM_EXIT_CODE, nowMs) : life;
}

/** Whether it has ended and will not be started again. */
export function isOver({ state: { terminated } }: ContainerLife, pod: Pod, container: Container): boolean {
  const policy = restartPolicyOf(pod, container);
  return !!terminated && (policy === 'Never' || (policy === 'OnFailure' && terminated.exitCode === 0));
}

export function containerStatus(life: ContainerLife, pod: Pod, container: Container): ContainerStatus {
  const { image, state, lastState, restartCount } = life;
  const fault = faultOf(pod, container);
  const started = !!state.running;
  // With no probe, even a container that is about to crash is ready while it runs.
  const serves = started && fault !== 'unready' && !(fault === 'crashing' && container.readinessProbe);
  const ready = isInitStep(pod, container) ? state.terminated?.exitCode === 0 : serves;
  return { name: container.name, image, imageID: '', state, lastState, restartCount, started, ready };
}

/** An init container that must finish, as against a sidecar. */
export function isInitStep(pod: Pod, container: Container): boolean {
  return !pod.spec.containers.includes(container) && container.restartPolicy !== 'Always';
}

function start(life: ContainerLife, { pod, container, configError, nowMs }: Circumstances): ContainerLife {
  if (faultOf(pod, container) === 'broken') {
    const message = `failed to pull and unpack image "${container.image}": not found`;
    const failedPulls = life.failedPulls + 1;
    return enter({ ...life, failedPulls }, { waiting: { reason: 'ErrImagePull', message } }, nowMs);
  }
  if (configError)
    return enter(life, { waiting: { reason: 'CreateContainerConfigError', message: configError } }, nowMs);
  const running = enter(life, { running: { startedAt: kubeTime(nowMs) } }, nowMs);
  return { ...running, restartCount: life.restartCount + (running.lastState.terminated ? 1 : 0) };
}

function exit(life: ContainerLife, exitCode: number, nowMs: number): ContainerLife {
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  const terminated = { exitCode, reason, ...life.state.running, finishedAt: kubeTime(nowMs) };
  return enter({ ...life, exits: life.exits + 1 }, { terminated }, nowMs);
}

function enter(life: ContainerLife, state: ContainerState, nowMs: number): ContainerLife {
  return { ...life, state, lastState: life.state.terminated ? life.state : life.lastState, sinceMs: nowMs };
}

/** A server runs for ever and a task finishes soon, unless its command is a `sleep`. */
function runTimeMs(pod: Pod, container: Container): number {
  if (faultOf(pod, container)?.startsWith('crash')) return STEP_MS;
  const { command = [], args = [] } = container;
  const seconds = /^(?:\S*sh -c )?sleep (\d+|infinity)$/.exec([...command, ...args].join(' '))?.[1];
  if (seconds) return seconds === 'infinity' ? Infinity : Number(seconds) * 1000;
  return restartPolicyOf(pod, container) === 'Always' ? Infinity : STEP_MS;
}

function restartPolicyOf(pod: Pod, container: Container): RestartPolicy {
  const policy = container.restartPolicy ?? pod.spec.restartPolicy;
  return policy === 'Always' && isInitStep(pod, container) ? 'OnFailure' : policy;
}

function backOffMs(failures: number): number {
  return Math.min(FIRST_BACK_OFF_MS * 2 ** (failures - 1), LONGEST_BACK_OFF_MS);
}
