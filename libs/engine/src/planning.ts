import type { PolicyRollout } from '#api';
import { isRolledBack, plan, progressOn, type FleetProgress, type Plan } from '#planner';
import { can } from '#protocol';
import { takeSnapshot, type Observed } from '#targeting';
import type { Entry } from './desired-state.js';
import { crdDigest } from './crds.js';
import { FleetAgents } from './fleet-agents.js';
import type { LastGood } from './last-good.js';
import type { Memories } from './memory.js';
import { keyOf } from './keys.js';
import type { Ports } from './ports.js';

/** After the API server was out of reach, agents get this long to report before anyone is past a deadline. */
const RECONNECT_MS = 20_000;

export interface Planned extends Entry {
  /** The PolicyRollout that the plan was made from. */
  basis: PolicyRollout;
  plan: Plan;
  /** Why the root could not be given the plan's mark or its finalizer. */
  unprotected?: string;
}

/** Runs the planner on what this hub sees now. It writes nothing. */
export class Planning {
  readonly #agents: FleetAgents;

  constructor(
    private readonly ports: Ports,
    private readonly lastGood: LastGood,
    private readonly memories: Memories,
  ) {
    this.#agents = new FleetAgents(ports.transport);
  }

  run(entry: Entry, basis: PolicyRollout): Promise<Planned> {
    return this.#plan(entry, basis, (policy) => this.ports.transport.of(policy));
  }

  /**
   * Where a cluster stands, if it has finished a rollout with what it should hold. No other cluster bears on that, so
   * it is planned alone. Undefined if it has not, or if a rollback or a staged removal may still reach it.
   */
  async finishedOn(cluster: string, entry: Entry, basis: PolicyRollout): Promise<FleetProgress | undefined> {
    if (basis.status?.rollback || basis.status?.bookkeeping.leavers) return undefined;
    const { rollout } = entry.content;
    const waves = rollout.waves.map((wave) => ({
      ...wave,
      clusters: wave.clusters.includes(cluster) ? [cluster] : [],
    }));
    const alone = { ...entry, content: { ...entry.content, rollout: { ...rollout, waves } } };
    const { plan } = await this.#plan(alone, basis, (policy) => {
      const replica = this.ports.transport.of(policy).get(cluster);
      return new Map(replica ? [[cluster, replica]] : []);
    });
    const found = progressOn(plan.progress, cluster);
    return found.length > 0 && found.every(({ finished }) => finished) ? plan.progress : undefined;
  }

  async #plan(entry: Entry, basis: PolicyRollout, replicas: Observed['replicas']): Promise<Planned> {
    const restored = isRolledBack(basis.status) ? await this.lastGood.restore(basis, entry) : undefined;
    const { failures } = this.memories.of(keyOf(basis));
    const nowMs = this.ports.clock.now();
    const { contact } = this.ports;
    const snapshot = takeSnapshot({
      ...entry,
      restored,
      stored: basis,
      records: () => this.ports.records.inNamespace(entry.targeting.namespace),
      crds: crdDigest(this.ports.desired),
      nowMs,
      watchedVersion: this.ports.transport.watchedVersion,
      quietUntilMs: (contact.connected ? (contact.lastOutageEndedAtMs ?? -Infinity) : nowMs) + RECONNECT_MS,
      graceMs: this.ports.removalGraceMs,
      leftAtMs: (policy, cluster) => this.memories.leftAtMs(policy, cluster, nowMs),
      replicas,
      renewedAtMs: (cluster) => this.#provenAtMs(entry, cluster),
      agentOn: (cluster) => this.#agents.agentOn(cluster),
      hasDependents: (cluster) => this.#agents.hasDependents(cluster),
      refusal: (cluster) => {
        const failure = failures.size > 0 ? failures.get(cluster) : undefined;
        return failure?.refusal ? { sinceMs: failure.sinceMs, message: failure.refusal } : undefined;
      },
    });
    return { ...entry, basis, plan: plan(snapshot, nowMs) };
  }

  /** A klusterlet renews the same Lease, so any renewal counts only where the reporting agent can give no proof. */
  #provenAtMs({ content: { rollout } }: Entry, cluster: string): number | undefined {
    const { transport } = this.ports;
    const presence = transport.presence(cluster);
    if (presence?.provenAtMs === presence?.renewedAtMs) return presence?.provenAtMs;
    const proves = rollout.members.some(({ root }) =>
      can(transport.of(keyOf(root)).get(cluster)?.agent, 'proof'),
    );
    return proves ? presence?.provenAtMs : presence?.renewedAtMs;
  }
}
