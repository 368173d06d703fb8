import { agentKindOf, type AgentKind } from '#protocol';
import type { ReplicaState } from '#targeting';
import type { ReplicaTransport } from './transport.js';

/** How many of one cluster's replicas each agent reports on, and how many another policy's verdict could prune. */
type Tally = Record<AgentKind | 'dependents', number>;

/** What all of a cluster's replicas show together, for a rollout that has no report of its own from there. */
export class FleetAgents {
  readonly #tallies = new Map<string, Tally>();

  constructor(private readonly transport: ReplicaTransport) {
    for (const policy of transport.policies())
      for (const replica of transport.of(policy).values()) this.#count(replica, 1);
    transport.onChange((next, previous) => {
      this.#count(next, 1);
      this.#count(previous, -1);
    });
  }

  /** A Lease keeps its annotations after a cluster has gone back to OCM's agent, so a report counts for more. */
  agentOn(cluster: string): AgentKind | undefined {
    const tally = this.#tallies.get(cluster);
    if (tally?.OCM) return 'OCM';
    return tally?.Tranche ? 'Tranche' : agentKindOf(this.transport.presence(cluster)?.agent);
  }

  hasDependents(cluster: string): boolean {
    return Boolean(this.#tallies.get(cluster)?.dependents);
  }

  #count(replica: ReplicaState | undefined, step: number): void {
    if (!replica || replica.removal) return;
    const tally = this.#tallies.get(replica.cluster) ?? { OCM: 0, Tranche: 0, dependents: 0 };
    const kind = agentKindOf(replica.agent);
    if (kind) tally[kind] += step;
    if (replica.exposure?.dependent) tally.dependents += step;
    if (tally.OCM || tally.Tranche || tally.dependents) this.#tallies.set(replica.cluster, tally);
    else this.#tallies.delete(replica.cluster);
  }
}
