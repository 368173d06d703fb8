import { CLUSTER_CONDITIONS, findCondition, KINDS, sameJson, setCondition } from '#api';
import type { ClusterClaim, Condition, ManagedClusterStatus } from '#api';
import { KubeError, type Informer } from '#kube';
import type { Readings } from '../agent.js';
import type { Runtime } from '../context.js';
import type { StatusBoard } from '../hub/way.js';
import { soonest, WorkQueue } from '../work-queue.js';
import { claimFacts, nodeResources, resourceFacts, type Node, type NodeResources } from './cluster-facts.js';
import { follow, type Server } from './follow.js';

const UNAVAILABLE_AFTER_MS = 20_000;
const PROBE_MS = 2000;
const UNAVAILABLE = 'ManagedClusterKubeAPIServerUnavailable';

/** Reports the cluster's claims, version, capacity and health on its ManagedCluster, when they change. */
export class ClusterStatus {
  readonly queue: WorkQueue;
  readonly #nodes: Informer<Node, NodeResources>;
  readonly #claims: Informer<ClusterClaim>;
  /** Unknown at the start and after a lost watch, which is also all that an upgrade shows of itself. */
  #version?: string;
  #downSinceMs?: number;

  constructor(
    private readonly context: Runtime,
    private readonly local: Server,
    private readonly board: StatusBoard,
    private readonly read: () => Pick<Readings, 'conflict' | 'seat'>,
  ) {
    this.queue = new WorkQueue(context, 'cannot report on the ManagedCluster', () => this.#report());
    const wake = (): void => this.wake();
    this.#nodes = follow(local, KINDS.Node, { transform: nodeResources, pageSize: 50 });
    this.#claims = follow(local, KINDS.ClusterClaim);
    board.onChange(wake);
    for (const cache of [this.#nodes, this.#claims]) {
      cache.onChange((next: unknown, previous: unknown) => sameJson(next, previous) || wake());
      void cache.synced.then(wake);
    }
    this.#nodes.onHealthChange(({ connected }) => {
      if (!connected) this.#version = undefined;
      wake();
    });
  }

  wake(): void {
    this.queue.add(this.context.clusterName);
  }

  start(): void {
    this.#nodes.start();
    this.#claims.start();
    this.queue.start();
  }

  async #report(): Promise<number | undefined> {
    const problem = this.#version === undefined ? await this.#probe() : undefined;
    this.#downSinceMs = problem ? (this.#downSinceMs ?? this.context.clock.monotonic()) : undefined;
    const probeInMs = problem ? PROBE_MS : undefined;
    if (this.read().seat !== 'Held') return probeInMs;
    const againInMs = await this.board.post((held, ownsFacts) => {
      const facts = ownsFacts ? this.#withFacts(held, problem) : held;
      return { ...facts, conditions: this.#withConflict(facts?.conditions) };
    });
    return soonest(probeInMs, againInMs);
  }

  #withFacts(status: ManagedClusterStatus | undefined, problem: string | undefined): ManagedClusterStatus {
    return {
      ...status,
      ...(this.#nodes.hasSynced && resourceFacts(this.#nodes.list())),
      ...(this.#claims.hasSynced && claimFacts(this.#claims.list())),
      ...(this.#version && { version: { kubernetes: this.#version } }),
      conditions: this.#conditions(status?.conditions, problem),
    };
  }

  /** Resolves to what is wrong with the cluster's API server, if anything is. */
  async #probe(): Promise<string | undefined> {
    try {
      const reply = await this.local.client.request<{ gitVersion: string }>({
        path: '/version',
        timeoutMs: 5000,
      });
      this.#version = reply.gitVersion;
      return undefined;
    } catch (error) {
      if (error instanceof KubeError && error.transient) return error.message;
      throw error;
    }
  }

  #withConflict(conditions: Condition[] | undefined): Condition[] | undefined {
    const type = CLUSTER_CONDITIONS.agentConflict;
    const message = this.read().conflict;
    if (!message) return conditions?.filter((condition) => condition.type !== type);
    return setCondition(
      conditions,
      { type, status: 'True', reason: 'TwoAgents', message },
      this.context.clock.now(),
    );
  }

  /** The hub sets Available from the lease. The agent only sets it False, and takes that back. */
  #conditions(conditions: Condition[] | undefined, problem: string | undefined): Condition[] | undefined {
    const type = CLUSTER_CONDITIONS.available;
    const saidUnavailable = findCondition(conditions, type)?.reason === UNAVAILABLE;
    const isDown = this.context.clock.monotonic() - (this.#downSinceMs ?? Infinity) >= UNAVAILABLE_AFTER_MS;
    if (isDown && !saidUnavailable) {
      const message = `The cluster's API server does not answer its agent: ${problem}`;
      return setCondition(
        conditions,
        { type, status: 'False', reason: UNAVAILABLE, message },
        this.context.clock.now(),
      );
    }
    if (problem || !saidUnavailable) return conditions;
    const message = "The cluster's API server answers again.";
    return setCondition(
      conditions,
      { type, status: 'True', reason: 'ManagedClusterAvailable', message },
      this.context.clock.now(),
    );
  }
}
