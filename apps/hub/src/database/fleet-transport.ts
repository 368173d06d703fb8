import type { Policy } from '#api';
import {
  type ChangeListener,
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
import { MergedReplicas } from './merged-replicas.js';
import { RowTransport } from './row-transport.js';

/**
 * One transport over both stores. A new replica is made in its cluster's home, and any other is changed where it
 * is. While the `Mover` has one in both stores, only one of them counts.
 */
export class FleetTransport implements ReplicaTransport {
  readonly rows: RowTransport;
  readonly #listeners: ChangeListener<ReplicaState>[] = [];

  constructor(
    private readonly cache: Pick<HubCache, 'clusters'>,
    readonly kube: KubeTransport,
    private readonly database: DatabaseCache,
  ) {
    this.rows = new RowTransport(database);
    const rows = database.replicas;
    kube.onChange((next, previous, source) => {
      const { policy, cluster } = (next ?? previous) as ReplicaState;
      const row = rows.held(policy, cluster);
      this.#tell(this.#choose(next, row), this.#choose(previous, row), source);
    });
    rows.onChange((next, previous, source) => {
      const { policy, cluster } = (next ?? previous) as ReplicaState;
      const object = kube.held(policy, cluster);
      this.#tell(this.#choose(object, next), this.#choose(object, previous), source);
    });
    cache.clusters.onChange((next, previous) => {
      const [uses, used] = [usesGateway(next), usesGateway(previous)];
      const cluster = (next ?? previous)?.metadata.name ?? '';
      for (const policy of uses === used ? [] : kube.policies(cluster)) {
        const both = [kube.held(policy, cluster), rows.held(policy, cluster)] as const;
        this.#tell(this.#choose(...both, uses), this.#choose(...both, used), 'list');
      }
    });
  }

  of(policy: string): ReadonlyMap<string, ReplicaState> {
    return this.#merged(policy, 'of');
  }

  removing(policy: string): ReadonlyMap<string, ReplicaState> {
    return this.#merged(policy, 'removing');
  }

  held(policy: string, cluster: string): ReplicaState | undefined {
    return this.#choose(this.kube.held(policy, cluster), this.database.replicas.held(policy, cluster));
  }

  policies(cluster?: string): string[] {
    return [...new Set([...this.kube.policies(cluster), ...this.database.replicas.policies(cluster)])];
  }

  onChange(listener: ChangeListener<ReplicaState>): void {
    this.#listeners.push(listener);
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

  batches(cluster: string): boolean {
    return this.usesGateway(cluster);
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

  #merged(policy: string, part: 'of' | 'removing'): ReadonlyMap<string, ReplicaState> {
    const [kube, rows] = [this.kube, this.database.replicas];
    const lacks = (store: typeof kube | typeof rows): boolean =>
      store.of(policy).size + store.removing(policy).size === 0;
    if (lacks(kube)) return rows[part](policy);
    if (lacks(rows)) return kube[part](policy);
    return new MergedReplicas({ kube, rows, choose: (...both) => this.#choose(...both) }, policy, part);
  }

  /** The later stamp counts. Under one stamp it is the original, which is not at home, until that is deleted. */
  #choose(
    object: ReplicaState | undefined,
    row: ReplicaState | undefined,
    isRowAtHome?: boolean,
  ): ReplicaState | undefined {
    if (!object || !row) return row ?? object;
    const lead = row.stampMs - object.stampMs || ((isRowAtHome ?? this.usesGateway(row.cluster)) ? -1 : 1);
    return lead > 0 ? row : object;
  }

  #tell(next: ReplicaState | undefined, previous: ReplicaState | undefined, source: ChangeSource): void {
    if (next !== previous) for (const listener of this.#listeners) listener(next, previous, source);
  }
}
