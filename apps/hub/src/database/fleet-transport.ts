import type { Policy } from '#api';
import {
  ReplicaIndex,
  type ChangeSource,
  type Presence,
  type ReplicaSelection,
  type ReplicaTransport,
} from '#engine';
import { isRowVersion } from '#protocol';
import { usesGateway } from '#protocol/gateway';
import type { ReplicaState } from '#targeting';
import type { HubCache } from '../cache/hub-cache.js';
import type { KubeTransport } from '../transport/kube-transport.js';
import type { DatabaseCache } from './database-cache.js';
import { RowTransport } from './row-transport.js';

/**
 * One transport over both stores. A new replica is made in its cluster's home, and any other is changed where it
 * is. While the `Mover` has one in both stores, only one of them counts.
 */
export class FleetTransport extends ReplicaIndex implements ReplicaTransport {
  readonly rows: RowTransport;

  constructor(
    private readonly cache: Pick<HubCache, 'clusters'>,
    readonly kube: KubeTransport,
    private readonly database: DatabaseCache,
  ) {
    super();
    this.rows = new RowTransport(database);
    for (const store of [kube, database.replicas]) {
      store.onChange((next, previous, source) => this.#choose((next ?? previous) as ReplicaState, source));
    }
    cache.clusters.onChange((next, previous) => {
      if (usesGateway(next) === usesGateway(previous)) return;
      const cluster = (next ?? previous)?.metadata.name ?? '';
      for (const policy of kube.policies(cluster)) this.#choose({ policy, cluster }, 'list');
    });
  }

  /** Of the API server. A pass catches up with the database instead. */
  get watchedVersion(): number {
    return this.kube.watchedVersion;
  }

  catchUp(): Promise<void> {
    return this.database.catchUp();
  }

  usesGateway(cluster: string): boolean {
    return usesGateway(this.cache.clusters.get(cluster));
  }

  write(replica: Policy, signal: AbortSignal): Promise<void> {
    const { namespace = '', resourceVersion } = replica.metadata;
    const isRow = resourceVersion ? isRowVersion(Number(resourceVersion)) : this.usesGateway(namespace);
    return (isRow ? this.rows : this.kube).write(replica, signal);
  }

  amend(
    replica: ReplicaState,
    annotations: Record<string, string | null>,
    signal: AbortSignal,
  ): Promise<void> {
    return this.#storeOf(replica).amend(replica, annotations, signal);
  }

  delete(replica: ReplicaState, signal: AbortSignal): Promise<void> {
    return this.#storeOf(replica).delete(replica, signal);
  }

  isCurrent(replica: ReplicaState, signal: AbortSignal): Promise<boolean> {
    return this.#storeOf(replica).isCurrent(replica, signal);
  }

  read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined> {
    return (this.#isRow(policy, cluster) ? this.rows : this.kube).read(policy, cluster, signal);
  }

  async *readAll(selection: ReplicaSelection, signal?: AbortSignal): AsyncIterable<{ items: Policy[] }> {
    for (const store of [this.kube, this.rows]) {
      const counts = ({ metadata: { name, namespace = '' } }: Policy): boolean =>
        this.#isRow(name.replace('.', '/'), namespace) === (store === this.rows);
      for await (const { items } of store.readAll(selection, signal)) yield { items: items.filter(counts) };
    }
  }

  refresh(policy: string, cluster: string, signal: AbortSignal): Promise<void> {
    return this.#isRow(policy, cluster) ? this.catchUp() : this.kube.refresh(policy, cluster, signal);
  }

  presence(cluster: string): Presence | undefined {
    return this.usesGateway(cluster) ? this.database.presences.of(cluster) : this.kube.presence(cluster);
  }

  onPresence(listener: (cluster: string) => void): void {
    this.kube.onPresence((cluster) => this.usesGateway(cluster) || listener(cluster));
    this.database.presences.onChange((cluster) => this.usesGateway(cluster) && listener(cluster));
  }

  #storeOf({ version }: ReplicaState): KubeTransport | RowTransport {
    return isRowVersion(version) ? this.rows : this.kube;
  }

  #isRow(policy: string, cluster: string): boolean {
    const held = this.held(policy, cluster);
    return held ? isRowVersion(held.version) : this.usesGateway(cluster);
  }

  /** The later stamp counts. Under one stamp it is the original, which is not at home, until that is deleted. */
  #choose({ policy, cluster }: Pick<ReplicaState, 'policy' | 'cluster'>, source: ChangeSource): void {
    const [object, row] = [this.kube.held(policy, cluster), this.database.replicas.held(policy, cluster)];
    const lead = object && row && (row.stampMs - object.stampMs || (this.usesGateway(cluster) ? -1 : 1));
    const next = lead === undefined ? (row ?? object) : lead > 0 ? row : object;
    const previous = this.held(policy, cluster);
    if (next !== previous) this.changed(next, previous, source);
  }
}
