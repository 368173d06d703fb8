import {
  DEFAULT_LEASE_DURATION_SECONDS,
  KINDS,
  LABELS,
  parseDurationMs,
  sameJson,
  stampOf,
  STRATEGY_BLOCKS,
  type Policy,
} from '#api';
import { Informer, isConflict, isNotFound, objectKey, type KubeClient } from '#kube';
import { KeyedQueue, systemClock, type QueueOptions } from '#scheduling';
import { renewLease } from './leases.js';
import { healthyCluster, minimalStatusFor, SIMULATED_AGENT, statusFor, type Script } from './report.js';

/** After a soak the hub waits for a sign of life, which an agent gives this long after its end. */
export const RENEWALS_AFTER_SOAK_MS = [1000, 2000, 4000, 8000];
const BY_CLUSTER = 'cluster';

interface Seen {
  replica: Policy;
  stampSeenAtMs: number;
}

interface Connection {
  leaseDurationSeconds: number;
  nextBeatAtMs: number;
  extraBeatsAtMs: number[];
}

export interface SimulationOptions {
  script?: Script;
  /** They write only what a hub needs: three fields of a report, and the Lease's time. */
  minimal?: boolean;
  /** A request failed, and will be tried again. */
  onError?: (error: unknown) => void;
}

/**
 * Any number of agents that speak the real protocol to the hub, over one shared watch, but evaluate
 * nothing: a script says what each reports.
 */
export class SimulatedAgents {
  readonly #connected = new Map<string, Connection>();
  readonly #replicas: Informer<Policy, Seen>;
  readonly #reports: KeyedQueue;
  readonly #renewals: KeyedQueue;
  readonly #minimal: boolean;
  #script: Script;

  constructor(
    private readonly hub: KubeClient,
    { script = healthyCluster, minimal = false, onError = () => undefined }: SimulationOptions = {},
  ) {
    this.#script = script;
    this.#minimal = minimal;
    const common: Omit<QueueOptions, 'work'> = {
      clock: systemClock,
      concurrency: 16,
      retryInMs: () => 1000,
      onFailure: ({ error }) => onError(error),
    };
    this.#reports = new KeyedQueue({ ...common, work: (key) => this.#report(key) });
    this.#renewals = new KeyedQueue({ ...common, work: (cluster) => this.#renew(cluster) });
    this.#replicas = new Informer<Policy, Seen>(hub, KINDS.Policy, {
      labelSelector: LABELS.rootPolicy,
      transform: remember,
      indexes: { [BY_CLUSTER]: ({ replica }) => [clusterOf(replica)] },
      onError,
    });
    this.#replicas.onChange((seen) => {
      if (seen) this.#reports.add(objectKey(seen.replica.metadata));
    });
    this.#replicas.start();
    this.#reports.start();
    this.#renewals.start();
  }

  /** Starts reporting for a cluster, and renewing its lease. */
  connect(cluster: string, leaseDurationSeconds = DEFAULT_LEASE_DURATION_SECONDS): void {
    // Clusters that connect together must not go on renewing together.
    const nextBeatAtMs = Date.now() + Math.random() * leaseDurationSeconds * 1000;
    this.#connected.set(cluster, { leaseDurationSeconds, nextBeatAtMs, extraBeatsAtMs: [] });
    this.#renewals.add(cluster);
    this.#reconsider(this.#replicas.byIndex(BY_CLUSTER, cluster));
  }

  /** The cluster falls silent: no reports, no renewals. */
  disconnect(cluster: string): void {
    this.#connected.delete(cluster);
  }

  /** Replaces the script, and asks it about every replica. */
  setScript(script: Script): void {
    this.#script = script;
    this.#reconsider(this.#replicas.list());
  }

  stop(): void {
    this.#replicas.stop();
    void this.#reports.stop();
    void this.#renewals.stop();
  }

  #reconsider(all: Seen[]): void {
    for (const { replica } of all) this.#reports.add(objectKey(replica.metadata));
  }

  async #report(key: string): Promise<void> {
    const seen = this.#replicas.get(key);
    if (!seen) return;
    const { replica, stampSeenAtMs } = seen;
    const cluster = clusterOf(replica);
    const report = this.#connected.has(cluster) && this.#script(replica, cluster);
    if (!report) return;
    const status = (this.#minimal ? minimalStatusFor : statusFor)(replica, report);
    if (sameJson(status, replica.status)) return;
    const dueInMs = stampSeenAtMs + (report.afterMs ?? 0) - Date.now();
    if (dueInMs > 0) return this.#reports.addAfter(key, dueInMs);

    const reported: Policy = { ...replica, status };
    try {
      await this.hub.withoutReplies().updateStatus(KINDS.Policy, reported);
    } catch (error) {
      // The watch is about to bring the newer replica, or its deletion.
      if (isConflict(error) || isNotFound(error)) return;
      throw error;
    }
    const soakMs = (status.rolloutStatus ?? 'Succeeded') === 'Succeeded' ? soakMsOf(replica) : 0;
    if (soakMs === 0) return;
    for (const afterMs of RENEWALS_AFTER_SOAK_MS) {
      const atMs = Date.now() + soakMs + afterMs;
      this.#connected.get(cluster)?.extraBeatsAtMs.push(atMs);
      this.#renewals.addAt(cluster, atMs);
    }
  }

  async #renew(cluster: string): Promise<void> {
    const connection = this.#connected.get(cluster);
    if (!connection) return;
    const nowMs = Date.now();
    const sign = this.#minimal ? {} : { agent: SIMULATED_AGENT, proof: String(nowMs) };
    await renewLease(this.hub, cluster, connection.leaseDurationSeconds, sign);
    if (connection.nextBeatAtMs <= nowMs)
      connection.nextBeatAtMs = nowMs + connection.leaseDurationSeconds * 1000;
    connection.extraBeatsAtMs = connection.extraBeatsAtMs.filter((atMs) => atMs > nowMs);
    this.#renewals.addAt(cluster, Math.min(connection.nextBeatAtMs, ...connection.extraBeatsAtMs));
  }
}

function remember(raw: Policy, previous: Seen | undefined): Seen {
  const { managedFields, ...metadata } = raw.metadata;
  const isSameStamp = previous !== undefined && stampOf(previous.replica) === stampOf(raw);
  return { replica: { ...raw, metadata }, stampSeenAtMs: isSameStamp ? previous.stampSeenAtMs : Date.now() };
}

function clusterOf(replica: Policy): string {
  return replica.metadata.namespace ?? '';
}

export function soakMsOf({ spec: { rolloutStrategy } }: Policy): number {
  const pacing = rolloutStrategy?.[STRATEGY_BLOCKS[rolloutStrategy.type ?? 'All']];
  return parseDurationMs(pacing?.minSuccessTime ?? '0') ?? 0;
}
