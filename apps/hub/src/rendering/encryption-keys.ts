import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ENCRYPTION_KEY_SECRET, KINDS, type Secret } from '#api';
import type { ReplicaTransport } from '#engine';
import { allItems, Informer, KubeClient } from '#kube';
import {
  COPY_ANNOTATIONS,
  keyFingerprint,
  nameSelector,
  newClusterKey,
  type ClusterKey,
  type ClusterKeys,
} from '#replica';
import type { Logger } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import { LOGGER, throttledWarning } from '../logging.js';
import { WorkQueue } from '../queue/work-queue.js';
import { rotationDueAtMs, storedBytes, withKey } from './key-secret.js';
import { createClusterNamespace } from '../clusters/cluster-namespace.js';
import type { DatabaseSide } from '../database/database-side.js';
import { DATABASE_SIDE, TRANSPORT } from '../transport/transport.module.js';

const ROTATION = 'key-rotation';
const HELD_RETRY_MS = 60_000;

/** Each cluster's key, in a Secret in its namespace. Nothing is read or made until a copy holds a secret. */
@Injectable()
export class EncryptionKeys implements ClusterKeys, OnModuleDestroy {
  readonly #secrets: Informer<Secret>;
  /** What `peek` last answered. For a cluster with no Secret yet, it is what `obtain` will store. */
  readonly #answered = new Map<string, ClusterKey>();
  readonly #storing = new Map<string, Promise<ClusterKey>>();
  readonly #listeners: ((cluster: string) => void)[] = [];
  readonly #waiting: ((error: Error) => void)[] = [];

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    queue: WorkQueue,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
    @Inject(DATABASE_SIDE) private readonly database: DatabaseSide | null,
    @Inject(LOGGER) private readonly log: Logger,
  ) {
    const warn = throttledWarning(log, "cannot follow the clusters' encryption keys; retrying");
    this.#secrets = new Informer<Secret>(client, KINDS.Secret, {
      fieldSelector: nameSelector(ENCRYPTION_KEY_SECRET),
      onError: (error) => {
        warn(error);
        for (const reject of this.#waiting.splice(0)) reject(error);
      },
    });
    this.#secrets.onChange((next, previous) => {
      const cluster = (next ?? previous)?.metadata.namespace ?? '';
      this.#reconsider(cluster, next);
      if (next && isDue(next)) queue.enqueue(ROTATION, cluster);
    });
    cache.clusters.onChange((next, previous) => next ?? this.#answered.delete(previous?.metadata.name ?? ''));
    queue.register(ROTATION, {
      reconcile: (cluster, signal) => this.#rotate(cluster, signal),
      keys: () =>
        this.#secrets.list().flatMap((secret) => (isDue(secret) ? [secret.metadata.namespace ?? ''] : [])),
    });
  }

  /** Runs when the key that a cluster's copies were made for is no longer its key. */
  onChange(listener: (cluster: string) => void): void {
    this.#listeners.push(listener);
  }

  async peek(cluster: string): Promise<ClusterKey> {
    const secret = await this.#secretOf(cluster);
    const proposed = this.#answered.get(cluster) ?? newClusterKey();
    const answer = {
      key: storedBytes(secret, 'key') ?? proposed.key,
      seed: storedBytes(secret, 'seed') ?? proposed.seed,
    };
    this.#answered.set(cluster, answer);
    return answer;
  }

  obtain(cluster: string): Promise<ClusterKey> {
    let storing = this.#storing.get(cluster);
    if (!storing) {
      storing = this.#share(cluster).finally(() => this.#storing.delete(cluster));
      this.#storing.set(cluster, storing);
    }
    return storing;
  }

  onModuleDestroy(): void {
    this.#secrets.stop();
  }

  async #secretOf(cluster: string): Promise<Secret | undefined> {
    if (!this.#secrets.hasSynced) {
      await new Promise((resolve, reject) => {
        this.#waiting.push(reject);
        void this.#secrets.start().synced.then(resolve);
      });
    }
    return this.#secrets.get({ namespace: cluster, name: ENCRYPTION_KEY_SECRET });
  }

  async #share(cluster: string): Promise<ClusterKey> {
    const { namespaces } = this.cache;
    if (this.database?.transport.usesGateway(cluster) && !namespaces.get(cluster))
      await createClusterNamespace(this.client, namespaces, cluster);
    const key = await this.#store(cluster);
    await this.database?.roster.shareKeys(cluster, await this.#secretOf(cluster));
    return key;
  }

  /** Another hub may store its own proposal first. Then this write is refused, and the pass is repeated. */
  async #store(cluster: string): Promise<ClusterKey> {
    const key = await this.peek(cluster);
    const secret = await this.#secretOf(cluster);
    if (storedBytes(secret, 'key') && storedBytes(secret, 'seed')) return this.peek(cluster);
    const wanted = withKey(cluster, secret, key, Date.now());
    this.#secrets.absorb(await this.client[secret ? 'update' : 'create'](KINDS.Secret, wanted));
    return key;
  }

  #reconsider(cluster: string, secret: Secret | undefined): void {
    const answered = this.#answered.get(cluster);
    if (!answered || storedBytes(secret, 'key')?.equals(answered.key)) return;
    // A deleted key is never brought back: somebody may have deleted it because it had leaked.
    this.#answered.set(cluster, { ...answered, key: newClusterKey().key });
    for (const listener of this.#listeners) listener(cluster);
  }

  async #rotate(cluster: string, signal: AbortSignal): Promise<{ wakeAtMs?: number } | void> {
    const secret = await this.#secretOf(cluster);
    if (!secret || !isDue(secret) || !this.cache.clusters.get(cluster)) return;
    if (await this.#stillNeedsPreviousKey(cluster, secret, signal)) {
      return { wakeAtMs: Date.now() + HELD_RETRY_MS };
    }
    const fresh = newClusterKey();
    const key = { ...fresh, seed: storedBytes(secret, 'seed') ?? fresh.seed };
    this.#secrets.absorb(
      await this.client.update(KINDS.Secret, withKey(cluster, secret, key, Date.now()), { signal }),
    );
    this.log.info({ cluster }, 'rotated the encryption key');
  }

  /** A replica that keeps an earlier revision is not encrypted anew, and a rotation drops the oldest key. */
  async #stillNeedsPreviousKey(cluster: string, secret: Secret, signal: AbortSignal): Promise<boolean> {
    const previous = storedBytes(secret, 'previousKey');
    if (!previous) return false;
    const replicas = await allItems(this.transport.readAll({ cluster }, signal));
    const fingerprint = keyFingerprint(previous);
    return replicas.some(
      ({ metadata }) => metadata.annotations?.[COPY_ANNOTATIONS.encryptionKey] === fingerprint,
    );
  }
}

function isDue(secret: Secret): boolean {
  return (rotationDueAtMs(secret) ?? Infinity) <= Date.now();
}
