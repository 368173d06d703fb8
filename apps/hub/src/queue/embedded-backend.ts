import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { LeaderElection, type KubeClient } from '#kube';
import type { Logger } from '#telemetry';
import { throttledWarning } from '../logging.js';
import { waitAtMost, type Backend } from './backend.js';
import type { Lane } from './lane.js';

const LEASE_NAME = 'tranche-hub';
const LEASE_SECONDS = 10;
/** A pass over a large fleet holds the event loop for seconds, and a hub that lost its Lease for that would start over. */
const CLUSTERS_PER_LEASE_SECOND = 5000;
const STOP_PATIENCE_MS = 2000;

/** Runs keys in this process, for as long as it holds the hub's Lease. */
export class EmbeddedBackend implements Backend {
  readonly #election: LeaderElection;
  #lanes: readonly Lane[] = [];
  #paused = false;
  #stopped = false;
  #scheduled = false;

  constructor(
    client: KubeClient,
    private readonly namespace: string,
    private readonly log: Logger,
    clusters: () => number,
  ) {
    this.#election = new LeaderElection(client, {
      namespace,
      name: LEASE_NAME,
      leaseSeconds: () => LEASE_SECONDS + Math.floor(clusters() / CLUSTERS_PER_LEASE_SECOND),
      identity: `${hostname()}_${randomUUID()}`,
      onChange: (leading) => this.#onElection(leading),
      onError: throttledWarning(log, `cannot use Lease ${namespace}/${LEASE_NAME}`),
    });
  }

  get working(): boolean {
    return this.#election.leading;
  }

  get problem(): string | undefined {
    const { error, holder, leading } = this.#election;
    if (leading) return undefined;
    if (error) return `cannot use Lease ${this.namespace}/${LEASE_NAME}: ${error.message}`;
    return holder === undefined ? 'nobody holds the Lease yet' : undefined;
  }

  start(lanes: readonly Lane[]): void {
    this.#lanes = lanes;
    this.#election.start();
  }

  /** Waits for the event loop's next turn, so a burst of events makes one pass and I/O is never starved. */
  collect(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (this.#paused || this.#stopped || !this.working) return;
      for (const lane of this.#lanes) lane.queue.fill();
    });
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.collect();
  }

  depth(lane: Lane): Promise<number> {
    return Promise.resolve(this.working ? lane.queue.dueCount : 0);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#abortPasses('the hub is stopping');
    await waitAtMost(STOP_PATIENCE_MS, Promise.all(this.#lanes.map((lane) => lane.queue.idle())));
    await this.#election.stop();
  }

  #onElection(leading: boolean): void {
    if (this.#stopped) return;
    if (leading) {
      this.log.info('took the Lease; working');
      for (const lane of this.#lanes) lane.sweep();
      this.collect();
    } else {
      this.log.warn('lost the Lease; standing by');
      this.#abortPasses('the hub lost its Lease');
    }
  }

  #abortPasses(reason: string): void {
    for (const lane of this.#lanes) lane.queue.abortPasses(reason);
  }
}
