import { digest, ENCRYPTION_KEY_SECRET, KINDS, sameJson } from '#api';
import type { ManagedCluster, ManagedClusterStatus, Secret } from '#api';
import type { Member } from '#database';
import { StoreError } from '#engine';
import { KubeError, type KubeClient } from '#kube';
import { isUsableKey, seal } from '#protocol/gateway';
import { CachedWrites } from '../cache/cached-writes.js';
import type { HubCache } from '../cache/hub-cache.js';
import type { WorkQueue } from '../queue/work-queue.js';
import type { KubeTransport } from '../transport/kube-transport.js';
import type { DatabaseCache } from './database-cache.js';
import {
  admittanceOf,
  besideKlusterlet,
  hasKlusterlet,
  isMirrored,
  recordingOf,
  withAgentsWord,
} from './member-terms.js';

const KIND = 'member';

/**
 * Stands between the API server and the gateways, which never see it. It copies who may connect into the
 * database, and copies agents' new keys and what they say of their clusters onto the ManagedClusters.
 */
export class Roster {
  readonly #writes: CachedWrites<ManagedCluster>;
  /** By cluster: a status that the API server refused, which is not tried again. */
  readonly #refused = new Map<string, string | null>();

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    queue: WorkQueue,
    private readonly database: DatabaseCache,
    private readonly kube: Pick<KubeTransport, 'presence'>,
  ) {
    this.#writes = new CachedWrites(client, cache.clusters);
    queue.register(KIND, {
      concurrency: 32,
      reconcile: (name, signal) => this.#reconcile(name, signal),
      keys: () =>
        [...new Set([...cache.clusters.keys(), ...database.members.keys()])].filter((name) =>
          this.#isDue(name),
        ),
    });
    const consider = (name: string): void => {
      if (cache.hasSynced && this.#isDue(name)) queue.enqueue(KIND, name);
    };
    cache.clusters.onChange((next, previous) => consider((next ?? previous)?.metadata.name ?? ''));
    database.onMember(consider);
  }

  /** Resolves once the cluster's agent can get these keys. Nothing that is encrypted with them may be sent before. */
  async shareKeys(name: string, secret: Secret | undefined): Promise<void> {
    const admittance = admittanceOf(this.cache.clusters.get(name));
    if (
      !admittance ||
      this.database.members.get(name)?.sealedDigest === digest([admittance.key, keysOf(secret)])
    )
      return;
    await this.#mirror(name);
  }

  #isDue(name: string): boolean {
    const [cluster, member] = [this.cache.clusters.get(name), this.database.members.get(name)];
    return (
      !isMirrored(admittanceOf(cluster), member) || !!recordingOf(cluster, member) || !!this.#statusFor(name)
    );
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<void> {
    await this.database.catchUp();
    const [cluster, member] = [this.cache.clusters.get(name), this.database.members.get(name)];
    const annotations = recordingOf(cluster, member);
    if (cluster && annotations) await this.#writes.patch(cluster, { metadata: { annotations } }, signal);
    if (!isMirrored(admittanceOf(this.cache.clusters.get(name)), member)) await this.#mirror(name, signal);

    const [latest, status] = [this.cache.clusters.get(name), this.#statusFor(name)];
    if (!latest || !status) return;
    await this.#writes.setStatus(latest, status, signal).catch((error: unknown) => {
      if (error instanceof KubeError && error.status === 422) this.#refused.set(name, member?.status ?? null);
      throw error;
    });
  }

  /** From live reads, and only over the row that was read before them, so that no stale hub lets a revoked key in. */
  async #mirror(name: string, signal?: AbortSignal): Promise<void> {
    const { members } = this.database.tables;
    const member = await members.read(name);
    const [cluster, secret] = await Promise.all([
      this.client.get<ManagedCluster>(KINDS.ManagedCluster, { name }, { signal }),
      this.client.get<Secret>(KINDS.Secret, { namespace: name, name: ENCRYPTION_KEY_SECRET }, { signal }),
    ]);
    if (!(await this.#store(cluster, keysOf(secret), member)))
      throw new StoreError(
        'Conflict',
        `the database's copy of ManagedCluster ${name} changed while it was being written`,
      );
  }

  async #store(
    cluster: ManagedCluster | undefined,
    keys: object | undefined,
    member: Member | undefined,
  ): Promise<boolean> {
    const { members } = this.database.tables;
    const admittance = admittanceOf(cluster);
    if (!admittance) {
      if (member) this.#refused.delete(member.cluster);
      return !member || members.delete({ cluster: member.cluster, over: member.version });
    }
    const { key } = admittance;
    const sealedDigest = digest([key, keys]);
    if (isMirrored(admittance, member) && member?.sealedDigest === sealedDigest) return true;
    const sealedKeys = keys && key && isUsableKey(key) ? seal(JSON.stringify(keys), key) : null;
    return members.put({ ...admittance, sealedKeys, sealedDigest, over: member?.version });
  }

  /** Undefined if the ManagedCluster already has all that its agent says. */
  #statusFor(name: string): ManagedClusterStatus | undefined {
    const [cluster, said] = [this.cache.clusters.get(name), this.database.members.get(name)?.status];
    const admittance = admittanceOf(cluster);
    if (!said || said === this.#refused.get(name) || !admittance) return undefined;
    const word = JSON.parse(said) as ManagedClusterStatus;
    const isShared = hasKlusterlet(this.kube.presence(name), admittance.leaseSeconds, Date.now());
    const status = withAgentsWord(
      cluster?.status,
      isShared ? besideKlusterlet(cluster?.status, word) : word,
      Date.now(),
    );
    return sameJson(status, cluster?.status ?? {}) ? undefined : status;
  }
}

/** The Secret's seed is for the hub alone. */
function keysOf(secret: Secret | undefined): object | undefined {
  const { key, previousKey } = secret?.data ?? {};
  return key ? { key, previousKey } : undefined;
}
