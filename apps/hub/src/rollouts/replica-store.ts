import { Injectable } from '@nestjs/common';
import { isReplica, KINDS, LABELS, replicaName, type Policy } from '#api';
import { isAlreadyExists, KubeClient, KubeError, type ChangeListener, type Informer } from '#kube';
import { readReplica, SEAL_ANNOTATION, type ReplicaState } from '#targeting';
import { HubCache } from '../cache/hub-cache.js';
import { splitKey } from './keys.js';

const NONE: ReadonlyMap<string, ReplicaState> = new Map();

/** The one way in which replicas are read and written, so that another transport could stand in for etcd. */
@Injectable()
export class ReplicaStore {
  readonly #informer: Informer<Policy, ReplicaState | null>;
  readonly #byPolicy = new Map<string, Map<string, ReplicaState>>();
  readonly #listeners: ChangeListener<ReplicaState>[] = [];

  constructor(
    private readonly client: KubeClient,
    cache: HubCache,
  ) {
    this.#informer = cache.add<Policy, ReplicaState | null>(KINDS.Policy, {
      labelSelector: LABELS.rootPolicy,
      transform: (raw, previous, { listed }) =>
        isReplica(raw) ? readReplica(raw, previous ?? undefined, Date.now(), listed) : null,
    });
    this.#informer.onChange((next, previous, source) => {
      if (!next && !previous) return;
      this.#index(next ?? undefined, previous ?? undefined);
      for (const listener of this.#listeners) listener(next ?? undefined, previous ?? undefined, source);
    });
  }

  /** Every change up to this resourceVersion has been seen. */
  get watchedVersion(): number {
    return Number(this.#informer.resourceVersion ?? 0);
  }

  /** By cluster, for a root named `namespace/name`. */
  of(policy: string): ReadonlyMap<string, ReplicaState> {
    return this.#byPolicy.get(policy) ?? NONE;
  }

  /** The roots that have a replica anywhere, or on one cluster. */
  policies(cluster?: string): string[] {
    return [...this.#byPolicy].flatMap(([policy, held]) => (!cluster || held.has(cluster) ? policy : []));
  }

  onChange(listener: ChangeListener<ReplicaState>): void {
    this.#listeners.push(listener);
  }

  /** Creates the replica, or replaces it if it still has the resourceVersion given. */
  async write(replica: Policy, signal: AbortSignal): Promise<void> {
    const verb = replica.metadata.resourceVersion ? 'update' : 'create';
    try {
      this.#informer.absorb(await this.client[verb](KINDS.Policy, replica, { signal }));
    } catch (error) {
      if (isAlreadyExists(error)) await this.#reclaim(replica, signal);
      throw error;
    }
  }

  async remove({ policy, cluster, uid }: ReplicaState, signal: AbortSignal): Promise<void> {
    const ref = refOf(policy, cluster);
    await this.client.delete(KINDS.Policy, ref, { preconditions: { uid }, signal });
    this.#informer.forget({ ...ref, uid });
  }

  /** The whole replica, with the details of its report, which the cache does not keep. */
  read(policy: string, cluster: string, signal: AbortSignal): Promise<Policy | undefined> {
    return this.client.get<Policy>(KINDS.Policy, refOf(policy, cluster), { signal });
  }

  /** Reads one replica past the cache, which may not yet show what another hub wrote. */
  async refresh(policy: string, cluster: string, signal: AbortSignal): Promise<void> {
    const live = await this.read(policy, cluster, signal);
    if (live && isReplica(live)) this.#informer.absorb(live);
  }

  /** Whether the API server still has it as it is here. The cache is left for the watch, which skips no report. */
  async isCurrent({ policy, cluster, version }: ReplicaState, signal: AbortSignal): Promise<boolean> {
    const live = await this.client.get(KINDS.Policy, refOf(policy, cluster), { metadataOnly: true, signal });
    return Number(live?.metadata.resourceVersion) === version;
  }

  /** The name is taken: by a replica that the cache lacks, by one that lost its label, or by someone's own Policy. */
  async #reclaim({ metadata }: Policy, signal: AbortSignal): Promise<void> {
    const live = await this.client.get<Policy>(KINDS.Policy, metadata, { signal });
    if (!live) return;
    if (isReplica(live)) return this.#informer.absorb(live);
    if (!live.metadata.annotations?.[SEAL_ANNOTATION]) {
      const message = `Policy ${metadata.namespace}/${metadata.name} exists and is not a replica; rename or delete it`;
      throw new KubeError(message, 422, 'Invalid');
    }
    const labels = { [LABELS.rootPolicy]: metadata.name };
    await this.client.patch(KINDS.Policy, metadata, { metadata: { labels } }, { signal });
  }

  #index(next: ReplicaState | undefined, previous: ReplicaState | undefined): void {
    if (next) {
      const held = this.#byPolicy.get(next.policy) ?? new Map<string, ReplicaState>();
      this.#byPolicy.set(next.policy, held.set(next.cluster, next));
    } else if (previous) {
      const held = this.#byPolicy.get(previous.policy);
      held?.delete(previous.cluster);
      if (held?.size === 0) this.#byPolicy.delete(previous.policy);
    }
  }
}

function refOf(policy: string, cluster: string): { namespace: string; name: string } {
  const root = splitKey(policy);
  return { namespace: cluster, name: replicaName(root.namespace, root.name) };
}
