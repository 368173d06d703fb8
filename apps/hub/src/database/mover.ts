import { KINDS, type ManagedCluster, type Policy } from '#api';
import { isSameVersion, StoreError } from '#engine';
import type { KubeClient } from '#kube';
import { can } from '#protocol';
import { usesGateway } from '#protocol/gateway';
import { amendedAnnotations, type ReplicaState } from '#targeting';
import type { HubCache } from '../cache/hub-cache.js';
import type { WorkQueue } from '../queue/work-queue.js';
import type { DatabaseCache } from './database-cache.js';
import type { FleetTransport } from './fleet-transport.js';
import { keyOf } from './row-replicas.js';

const KIND = 'move';

/**
 * Moves the replicas of a cluster that has changed its transport, with their stamps, receipts and reports. Each is
 * copied, and the original is deleted only if it has not changed since, so a crash or a race loses nothing.
 */
export class Mover {
  readonly #unsettled = new Set<string>();

  constructor(
    private readonly client: KubeClient,
    cache: HubCache,
    queue: WorkQueue,
    private readonly transport: FleetTransport,
    private readonly database: DatabaseCache,
  ) {
    queue.register(KIND, {
      reconcile: (cluster, signal) => this.#settle(cluster, signal),
      keys: () => [...this.#unsettled],
    });
    const notice = (cluster: string): void => {
      this.#unsettled.add(cluster);
      queue.enqueue(KIND, cluster);
    };
    for (const store of [transport.kube, database.replicas]) {
      store.onChange((next) => {
        if (next && store === this.#formerStore(cache.clusters.get(next.cluster))) notice(next.cluster);
      });
    }
    cache.clusters.onChange((next, previous) => {
      if (!next || (previous && usesGateway(next) === usesGateway(previous))) return;
      if (this.#formerStore(next)?.policies(next.metadata.name).length) notice(next.metadata.name);
    });
  }

  #formerStore(
    cluster: ManagedCluster | undefined,
  ): DatabaseCache['replicas'] | FleetTransport['kube'] | undefined {
    return cluster && (usesGateway(cluster) ? this.transport.kube : this.database.replicas);
  }

  async #settle(cluster: string, signal: AbortSignal): Promise<void> {
    const live = await this.client.get<ManagedCluster>(KINDS.ManagedCluster, { name: cluster }, { signal });
    if (live && usesGateway(live) !== this.transport.usesGateway(cluster))
      throw new StoreError('Conflict', `ManagedCluster ${cluster} has changed its transport again`);
    await this.database.catchUp();
    const former = this.#formerStore(live);
    for (const policy of former?.policies(cluster) ?? []) {
      const original = former?.held(policy, cluster);
      if (original && this.#mayMove(original)) await this.#move(original, usesGateway(live), signal);
    }
    if (!former?.policies(cluster).length) this.#unsettled.delete(cluster);
  }

  /** A copy would hide an edit by hand. And an agent that knows no stated removal prunes when its replica goes. */
  #mayMove({ cluster, release, edited, agent }: ReplicaState): boolean {
    const seen = this.transport.kube.presence(cluster);
    const isHarmless = can(agent, 'removal') || can(seen?.agent, 'removal') || (!agent && !seen);
    return release !== undefined && !edited && (isHarmless || !this.transport.usesGateway(cluster));
  }

  async #move(original: ReplicaState, toGateway: boolean, signal: AbortSignal): Promise<void> {
    const { transport } = this;
    const { policy, cluster } = original;
    if (!isSameVersion(transport.held(policy, cluster), original)) return transport.delete(original, signal);
    const whole = await transport.read(policy, cluster, signal);
    if (whole?.metadata.resourceVersion !== String(original.version))
      throw new StoreError(
        'Conflict',
        `the replica of ${policy} for ${cluster} has changed while it was being moved`,
      );
    const leftOver = (toGateway ? this.database.replicas : transport.kube).held(policy, cluster);
    if (leftOver) await transport.delete(leftOver, signal);
    await (toGateway ? this.#copyToRow(whole, original, signal) : this.#copyToObject(whole, signal));
    await transport.delete(original, signal);

    // An API server gives the copy a UID and a generation of its own, which the receipt must name.
    const copy = transport.held(policy, cluster);
    if (toGateway || !copy || copy.seal !== original.seal || copy.edited || original.restored) return;
    const reserved = copy.release?.reserved ?? [];
    await transport.amend(copy, amendedAnnotations(copy, { reserved }, Date.now()), signal);
  }

  async #copyToRow(whole: Policy, original: ReplicaState, signal: AbortSignal): Promise<void> {
    const { replicas } = this.database.tables;
    const copy = await replicas.put(
      { ...whole, metadata: { ...whole.metadata, resourceVersion: undefined } },
      signal,
    );
    if (!copy) throw new StoreError('Conflict', `another hub is moving the replicas of ${original.cluster}`);
    // This gives way to a report that the agent has made meanwhile.
    const over = Number(copy.metadata.resourceVersion);
    if (whole.status) await replicas.report({ ...keyOf(original), over }, whole.status);
    await this.database.catchUp();
  }

  async #copyToObject({ status, ...whole }: Policy, signal: AbortSignal): Promise<void> {
    const { name, namespace = '', labels, annotations } = whole.metadata;
    const metadata = { name, namespace, labels, annotations };
    const copy = await this.client.create<Policy>(KINDS.Policy, { ...whole, metadata }, { signal });
    if (status) await this.client.updateStatus(KINDS.Policy, { ...copy, status }, { signal });
    await this.transport.kube.refresh(name.replace('.', '/'), namespace, signal);
  }
}
