import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LABELS, sameJson } from '#api';
import type { Condition, KubeObject, ManagedCluster, Taint } from '#api';
import type { ReplicaTransport } from '#engine';
import { KubeClient, type Informer } from '#kube';
import { DEFAULT_SET, retimeTaints, withDesiredTaints } from '#placement';
import { usesGateway } from '#protocol/gateway';
import { CachedWrites } from '../cache/cached-writes.js';
import { HubCache } from '../cache/hub-cache.js';
import { WorkQueue } from '../queue/work-queue.js';
import { TRANSPORT } from '../transport/transport.module.js';
import { changedConditions } from './conditions.js';
import { createClusterNamespace } from './cluster-namespace.js';
import { LeaseMonitor } from './lease-monitor.js';
import { leasePeriodMs } from './lease-timing.js';

const KIND = 'cluster';
const TICK_MS = 500;

/** Keeps each ManagedCluster's namespace, conditions, taints and set label. */
@Injectable()
export class ClusterReconciler implements OnModuleDestroy {
  readonly #namespaces: Informer<KubeObject>;
  readonly #writes: CachedWrites<ManagedCluster>;
  /** Each tainted cluster's taints, with the times that they should have. */
  readonly #taints = new Map<string, Taint[]>();
  /** When to look at each lease again. These stay out of the queue, so a healthy fleet makes no jobs. */
  readonly #lookAtMs = new Map<string, number>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly queue: WorkQueue,
    private readonly leases: LeaseMonitor,
    @Inject(TRANSPORT) transport: ReplicaTransport,
  ) {
    this.#writes = new CachedWrites(client, cache.clusters);
    this.#namespaces = cache.namespaces;
    queue.register(KIND, {
      reconcile: (name, signal) => this.#reconcile(name, signal),
      keys: () => [...cache.clusters.keys()].filter((name) => this.#look(name)),
    });
    cache.clusters.onChange((next, previous, source) => {
      const name = (next ?? previous)?.metadata.name ?? '';
      const taints = next?.spec?.taints;
      if (taints) this.#taints.set(name, retimeTaints(this.#taints.get(name) ?? [], taints));
      else this.#taints.delete(name);
      if (source !== 'write') this.#consider(name);
    });
    this.#namespaces.onChange((next, previous) => {
      if (!next && previous) this.#consider(previous.metadata.name);
    });
    transport.onPresence((name) => this.#consider(name));
  }

  onModuleDestroy(): void {
    clearInterval(this.#ticker);
  }

  #tick(): void {
    const nowMs = Date.now();
    this.#lookAtMs.forEach((atMs, name) => {
      if (atMs <= nowMs) this.#consider(name);
    });
  }

  #consider(name: string): void {
    if (this.cache.hasSynced && this.#look(name)) this.queue.enqueue(KIND, name);
  }

  /** Whether a pass would read or write anything. Notes when to look again. */
  #look(name: string): boolean {
    const cluster = this.#live(name);
    if (!cluster) {
      this.#lookAtMs.delete(name);
      return false;
    }
    const nowMs = Date.now();
    const { readAtMs } = this.leases.judge(cluster, nowMs);
    const readIsDue = readAtMs <= nowMs;
    this.#lookAtMs.set(name, readIsDue ? nowMs + leasePeriodMs(cluster) : readAtMs);
    return (
      readIsDue || this.#lacksNamespace(cluster) || !!this.#conditions(cluster) || !!this.#patch(cluster)
    );
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<void> {
    let cluster = this.#live(name);
    if (cluster && this.#lacksNamespace(cluster))
      await createClusterNamespace(this.client, this.#namespaces, name, signal);
    if (cluster) await this.leases.readIfDue(cluster, signal);

    cluster = this.#live(name);
    if (!cluster) return;
    const conditions = this.#conditions(cluster);
    if (conditions)
      cluster = await this.#writes.setStatus(cluster, { ...cluster.status, conditions }, signal);
    const patch = this.#patch(cluster);
    if (patch) await this.#writes.patch(cluster, patch, signal);
    this.#look(name);
  }

  #live(name: string): ManagedCluster | undefined {
    const cluster = this.cache.clusters.get(name);
    return cluster?.metadata.deletionTimestamp ? undefined : cluster;
  }

  /** A cluster that uses a gateway gets one only when it needs an encryption key. */
  #lacksNamespace(cluster: ManagedCluster): boolean {
    const isWanted = cluster.spec?.hubAcceptsClient === true && !usesGateway(cluster);
    return isWanted && this.#namespaces.get(cluster.metadata.name) === undefined;
  }

  #conditions(cluster: ManagedCluster): Condition[] | undefined {
    const nowMs = Date.now();
    return changedConditions(cluster, this.leases.judge(cluster, nowMs).verdict, nowMs);
  }

  #patch(cluster: ManagedCluster): { metadata?: object; spec?: object } | undefined {
    const { metadata, spec } = cluster;
    const retimed = { ...cluster, spec: { taints: this.#taints.get(metadata.name) } };
    const taints = withDesiredTaints(retimed, Date.now()).spec?.taints ?? [];
    const patch = {
      ...(!metadata.labels?.[LABELS.clusterSet] && {
        metadata: { labels: { [LABELS.clusterSet]: DEFAULT_SET } },
      }),
      ...(!sameJson(taints, spec?.taints ?? []) && { spec: { taints: taints.length > 0 ? taints : null } }),
    };
    return (patch.metadata ?? patch.spec) ? patch : undefined;
  }
}
