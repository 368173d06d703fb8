import { agentKindOf, type AgentKind } from '#protocol';
import type { ReplicaState } from '#targeting';
import type { ReplicaTransport } from './transport.js';

/** How many of one cluster's replicas each agent reports on, and how many another policy's verdict could prune. */
type Tally = Record<AgentKind | 'dependents', number>;

/** What all of a cluster's replicas show together, for a rollout that has no report of its own from there. */
export class FleetAgents {
  #tallies?: Map<string, Tally>;

  constructor(private readonly transport: ReplicaTransport) {}

  /** A Lease keeps its annotations after a cluster has gone back to OCM's agent, so a report counts for more. */
  agentOn(cluster: string): AgentKind | undefined {
    const tally = this.#all().get(cluster);
    if (tally?.OCM) return 'OCM';
    return tally?.Tranche ? 'Tranche' : agentKindOf(this.transport.presence(cluster)?.agent);
  }

  hasDependents(cluster: string): boolean {
    return Boolean(this.#all().get(cluster)?.dependents);
  }

  /** No pass begins before the transport is full, so the first question is the time to count. */
  #all(): Map<string, Tally> {
    if (this.#tallies) return this.#tallies;
    const tallies = (this.#tallies = new Map<string, Tally>());
    const count = (replica: ReplicaState | undefined, step: number): void => {
      if (!replica || replica.removal) return;
      const tally = tallies.get(replica.cluster) ?? { OCM: 0, Tranche: 0, dependents: 0 };
      const kind = agentKindOf(replica.agent);
      if (kind) tally[kind] += step;
      if (replica.exposure?.dependent) tally.dependents += step;
      if (tally.OCM || tally.Tranche || tally.dependents) tallies.set(replica.cluster, tally);
      else tallies.delete(replica.cluster);
    };
    for (const policy of this.transport.policies())
      for (const replica of this.transport.of(policy).values()) count(replica, 1);
    this.transport.onChange((next, previous) => {
      count(next, 1);
      count(previous, -1);
    });
    return tallies;
  }
}
