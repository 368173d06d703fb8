import { runDeployment, type MemoryCluster } from '#agent/stand-ins';
import { KINDS } from '#api';
import type { Clock } from '#scheduling';

export const BROKEN_IMAGE = 'app:broken';
const START_MS = 1500;

/** A stand-in for one cluster's Deployment controller and kubelet. A pod takes a moment to start, or to fail. */
export class Workloads {
  /** By Deployment: when its container restarted. */
  readonly #restartsAtMs = new Map<string, number[]>();

  constructor(
    private readonly api: MemoryCluster,
    private readonly clock: Clock,
  ) {
    api.listen((event) => {
      const { kind, metadata, status } = event?.object ?? {};
      if (kind === 'Deployment' && status?.observedGeneration !== metadata.generation)
        clock.after(START_MS, () => this.#run(metadata.name));
    });
  }

  /** Whether the Deployment's present image runs. */
  works(name: string): boolean {
    const { metadata, status } = this.#get(name) ?? {};
    return status?.observedGeneration === metadata?.generation && status?.availableReplicas === 1;
  }

  restartsOf(name: string): number[] {
    return this.#restartsAtMs.get(name) ?? [];
  }

  /** The container is back so soon that the Deployment's status never shows it. */
  restart(name: string): boolean {
    if (!this.works(name)) return false;
    this.#restartsAtMs.set(name, [...this.restartsOf(name), this.clock.now()]);
    this.#run(name);
    return true;
  }

  #run(name: string) {
    const isBroken = this.#get(name)?.spec.template.spec.containers[0].image === BROKEN_IMAGE;
    const state = isBroken ? { ready: false, waiting: 'ImagePullBackOff' } : { ready: true };
    runDeployment(
      this.api,
      { namespace: 'apps', name },
      { ...state, restarts: this.restartsOf(name).length },
    );
  }

  #get(name: string) {
    return this.api.get(KINDS.Deployment, { namespace: 'apps', name });
  }
}
