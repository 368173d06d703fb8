import { Injectable } from '@nestjs/common';
import { isReplica, KINDS, LABELS, type Policy } from '#api';
import { ReplicaIndex, StoreError } from '#engine';
import type { Presence, ReplicaSelection, ReplicaTransport } from '#engine';
import { isAlreadyExists, KubeClient, ReplicaReader, replicaRef, type Informer } from '#kube';
import { SEAL_ANNOTATION } from '#protocol';
import { readReplica, type ReplicaState } from '#targeting';
import { Heartbeats } from '../cache/heartbeats.js';
import { HubCache } from '../cache/hub-cache.js';
import { stored } from './store-failures.js';

/** An assignment is a Policy in the cluster's namespace, a report its status, and a sign of life a Lease. */
@Injectable()
export class KubeTransport extends ReplicaIndex implements ReplicaTransport {
  readonly #informer: Informer<Policy, ReplicaState | null>;
  readonly #reader: ReplicaReader;

  constructor(
    private readonly client: KubeClient,
    cache: HubCache,
    private readonly heartbeats: Heartbeats,
  ) {
    super();
    this.#reader = new ReplicaReader(client);
    this.#informer = cache.add<Policy, ReplicaState | null>(KINDS.Policy, {
      labelSelector: LABELS.rootPolicy,
      transform: (raw, previous, { listed }) =>
        isReplica(raw) ? readReplica(raw, previous ?? undefined, Date.now(), listed) : null,
    });
    this.#informer.onChange((next, previous, source) =>
      this.changed(next ?? undefined, previous ?? undefined, source),
    );
  }

  get watchedVersion(): number {
    return Number(this.#informer.resourceVersion ?? 0);
  }

  async write(replica: Policy, signal: AbortSignal): Promise<void> {
    const verb = replica.metadata.resourceVersion ? 'update' : 'create';
    const written = this.client[verb](KINDS.Policy, replica, { signal }).catch(async (error: unknown) => {
      if (isAlreadyExists(error)) await this.#reclaim(replica, signal);
      throw error;
    });
    this.#informer.absorb(await stored(written));
  }

  async amend(
    { policy, cluster, version }: ReplicaState,
    annotations: Record<string, string | null>,
    signal: AbortSignal,
  ): Promise<void> {
    const patch = { metadata: { annotations, resourceVersion: String(version) } };
    this.#informer.absorb(
      await stored(this.client.patch<Policy>(KINDS.Policy, replicaRef(policy, cluster), patch, { signal })),
    );
  }

  async delete({ policy, cluster, uid, version }: ReplicaState, signal: AbortSignal): Promise<void> {
    const ref = replicaRef(policy, cluster);
    const preconditions = { uid, resourceVersion: String(version) };
    await stored(this.client.delete(KINDS.Policy, ref, { preconditions, signal }));
    this.#informer.forget({ ...ref, uid });
  }

  read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined> {
    return this.#reader.read(policy, cluster, signal);
  }

  readAll(selection: ReplicaSelection, signal?: AbortSignal): AsyncIterable<{ items: Policy[] }> {
    return this.#reader.readAll(selection, signal);
  }

  async refresh(policy: string, cluster: string, signal: AbortSignal): Promise<void> {
    const live = await this.read(policy, cluster, signal);
    if (live) this.#informer.absorb(live);
  }

  async isCurrent({ policy, cluster, version }: ReplicaState, signal: AbortSignal): Promise<boolean> {
    const live = await this.client.get(KINDS.Policy, replicaRef(policy, cluster), {
      metadataOnly: true,
      signal,
    });
    return Number(live?.metadata.resourceVersion) === version;
  }

  presence(cluster: string): Presence | undefined {
    return this.heartbeats.of(cluster);
  }

  onPresence(listener: (cluster: string) => void): void {
    this.heartbeats.onChange(listener);
  }

  /** The name is taken: by a replica that the cache lacks, by one that lost its label, or by someone's own Policy. */
  async #reclaim({ metadata }: Policy, signal: AbortSignal): Promise<void> {
    const live = await this.client.get<Policy>(KINDS.Policy, metadata, { signal });
    if (!live) return;
    if (isReplica(live)) return this.#informer.absorb(live);
    if (!live.metadata.annotations?.[SEAL_ANNOTATION]) {
      const message = `Policy ${metadata.namespace}/${metadata.name} exists and is not a replica; rename or delete it`;
      throw new StoreError('Refused', message);
    }
    const labels = { [LABELS.rootPolicy]: metadata.name };
    await this.client.patch(KINDS.Policy, metadata, { metadata: { labels } }, { signal });
  }
}
