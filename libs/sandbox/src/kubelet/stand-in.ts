import { KINDS, kubeTime, sameJson } from '#api';
import { Informer, objectKey, type KubeClient } from '#kube';
import { KeyedQueue, systemClock } from '#scheduling';
import { findMissingConfiguration } from './configuration.js';
import { STEP_MS } from './container-life.js';
import { FAULT_ANNOTATION } from './faults.js';
import { NODE_NAME, registerNode, schedule } from './node.js';
import { stepPod, type PodLife } from './pod-life.js';
import { PODS, type Pod, type PodStatus } from './pod.js';

interface PodMemory {
  life: PodLife;
  written?: PodStatus;
  toldOfMount?: string;
}

/** A stand-in for the kubelet and the scheduler of one Node. It runs nothing, and writes what Pods would do. */
export class KubeletStandIn {
  readonly #pods: Informer<Pod>;
  readonly #memories = new Map<string, PodMemory>();
  readonly #queue: KeyedQueue;

  constructor(
    private readonly client: KubeClient,
    log: (line: string) => void,
  ) {
    this.#queue = new KeyedQueue({
      clock: systemClock,
      concurrency: 8,
      work: (key) => this.#sync(key),
      retryInMs: () => STEP_MS,
      onFailure: ({ key, error }) => log(`${key}: ${String(error)}`),
    });
    this.#pods = new Informer<Pod>(client, PODS, { onError: (error) => log(String(error)) });
    this.#pods.onChange((next, previous) => {
      if (next) this.#queue.add(objectKey(next.metadata));
      else if (previous) this.#memories.delete(objectKey(previous.metadata));
    });
  }

  async start(): Promise<void> {
    await registerNode(this.client);
    this.#pods.start();
    this.#queue.start();
  }

  async stop(): Promise<void> {
    this.#pods.stop();
    await this.#queue.stop();
  }

  async #sync(key: string): Promise<number | void> {
    const pod = this.#pods.get(key);
    if (!pod) return;
    const { deletionTimestamp } = pod.metadata;
    if (!pod.spec.nodeName) return deletionTimestamp ? undefined : schedule(this.client, pod);
    if (pod.spec.nodeName !== NODE_NAME) return;
    if (pod.status?.phase !== 'Succeeded' && pod.status?.phase !== 'Failed') return this.#step(key, pod);
    if (deletionTimestamp) await this.#finishDeletion(pod);
  }

  async #step(key: string, pod: Pod): Promise<number | void> {
    const memory: PodMemory = this.#memories.get(key) ?? { life: new Map() };
    this.#memories.set(key, memory);
    const missing = await findMissingConfiguration(this.client, pod);
    const { life, status, dueAtMs } = stepPod(pod, memory.life, missing, Date.now());
    const stopped = [...life].some(
      ([name, { state }]) => memory.life.get(name)?.state.running && !state.running,
    );

    if (!sameJson(status, memory.written)) {
      const whole = { ...pod, status: { ...pod.status, ...status } };
      this.#pods.absorb(await this.client.updateStatus(PODS, whole, { fieldManager: 'kubelet' }));
    }
    // Only now, so that a step whose write failed is taken again and no state goes unseen.
    Object.assign(memory, { life, written: status });

    if (stopped && pod.metadata.annotations?.[FAULT_ANNOTATION] === 'crash-once') {
      const patch = { metadata: { annotations: { [FAULT_ANNOTATION]: null } } };
      this.#pods.absorb(await this.client.patch<Pod>(PODS, pod.metadata, patch));
    }
    if (missing.mount && status.phase === 'Pending' && missing.mount !== memory.toldOfMount) {
      await this.#warn(pod, 'FailedMount', missing.mount);
      memory.toldOfMount = missing.mount;
    }
    return dueAtMs === Infinity ? undefined : Math.max(0, dueAtMs - Date.now());
  }

  /** The API server keeps a Pod that has a Node until its grace period is set to nothing. */
  async #finishDeletion({ metadata: { namespace, name, uid } }: Pod): Promise<void> {
    await this.client.request({
      method: 'DELETE',
      path: `/api/v1/namespaces/${namespace}/pods/${name}`,
      body: { gracePeriodSeconds: 0, preconditions: { uid } },
    });
  }

  async #warn({ metadata: { namespace, name, uid } }: Pod, reason: string, message: string): Promise<void> {
    const now = kubeTime(Date.now());
    await this.client.create(KINDS.Event, {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace, name: `${name}.${Date.now().toString(16)}` },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
      type: 'Warning',
      reason,
      message,
      source: { component: 'kubelet', host: NODE_NAME },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    });
  }
}
