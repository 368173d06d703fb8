import { Inject, Injectable } from '@nestjs/common';
import { KINDS, parseJson, stringifyJson, type KubeObject, type PolicyRollout, type Secret } from '#api';
import { isAlreadyExists, KubeClient, KubeError, objectKey, parseObjectKey } from '#kube';
import type { Lookups } from '#replica';
import type { Logger } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import { LOGGER, throttledWarning } from '../logging.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { WorkQueue } from '../queue/work-queue.js';
import { KEPT_LOOKUPS_LABEL } from '../rendering/hub-snapshot.js';

const ROLLOUT_ANNOTATION = 'tranche.dev/kept-for';

/**
 * Keeps what a revision's templates read, in a Secret in the hub's own namespace. An empty ControllerRevision owns
 * each, so that the hub needs no right to list or delete the Secrets there. Without the right to keep or read
 * one, a rollback reads what the hub holds now.
 */
@Injectable()
export class LookupSecrets {
  readonly #namespace: string;
  readonly #warn: (error: Error) => void;

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    queue: WorkQueue,
    @Inject(HUB_OPTIONS) options: HubOptions,
    @Inject(LOGGER) log: Logger,
  ) {
    this.#namespace = options.namespace ?? client.defaultNamespace;
    this.#warn = throttledWarning(log, "cannot use the kept inputs of a revision's templates");
    queue.register('kept-lookups', {
      reconcile: (_, signal) => this.#unlessRefused(this.#dropOrphans(signal)),
      keys: () => ['all'],
    });
  }

  save(rollout: PolicyRollout, revision: string, lookups: Lookups, signal: AbortSignal): Promise<void> {
    return this.#unlessRefused(this.#create(rollout, revision, lookups, signal));
  }

  async read(revision: string): Promise<Lookups | undefined> {
    const secret = await this.#unlessRefused(this.client.get<Secret>(KINDS.Secret, this.#refOf(revision)));
    const encoded = secret?.data?.lookups;
    try {
      return encoded ? (parseJson(Buffer.from(encoded, 'base64').toString()) as Lookups) : undefined;
    } catch {
      // The parser's own error would quote the text.
      this.#warn(new Error(`Secret ${objectKey(this.#refOf(revision))} holds no JSON`));
      return undefined;
    }
  }

  async delete(revision: string, signal: AbortSignal): Promise<void> {
    await this.#unlessRefused(
      this.client.delete(KINDS.ControllerRevision, this.#refOf(revision), { signal }),
    );
  }

  async #create(
    { metadata }: PolicyRollout,
    revision: string,
    lookups: Lookups,
    signal: AbortSignal,
  ): Promise<void> {
    const { apiVersion, kind } = KINDS.ControllerRevision;
    const shared = {
      ...this.#refOf(revision),
      labels: { [KEPT_LOOKUPS_LABEL]: metadata.uid ?? '' },
      annotations: { [ROLLOUT_ANNOTATION]: objectKey(metadata) },
    };
    const empty: KubeObject & { revision: number; data: object } = {
      apiVersion,
      kind,
      metadata: shared,
      revision: 0,
      data: {},
    };
    const owner = await this.client
      .create(KINDS.ControllerRevision, empty, { signal })
      .catch(async (error: unknown) => {
        const [known] = isAlreadyExists(error)
          ? await this.#owners(signal, `metadata.name=${shared.name}`)
          : [];
        if (!known) throw error;
        return known;
      });
    const ownerReferences = [{ apiVersion, kind, name: shared.name, uid: owner.metadata.uid ?? '' }];
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...shared, ownerReferences },
      type: 'Opaque',
      immutable: true,
      data: { lookups: Buffer.from(stringifyJson(lookups)).toString('base64') },
    };
    await this.client
      .withoutReplies()
      .create(KINDS.Secret, secret, { signal })
      .catch((error: unknown) => {
        if (!isAlreadyExists(error)) throw error;
      });
  }

  /** No owner reference can reach the PolicyRollout, which is in another namespace. */
  async #dropOrphans(signal: AbortSignal): Promise<void> {
    for (const { metadata } of await this.#owners(signal)) {
      const [uid, key] = [metadata.labels?.[KEPT_LOOKUPS_LABEL], metadata.annotations?.[ROLLOUT_ANNOTATION]];
      if (!key || this.cache.rollouts.get(key)?.metadata.uid === uid) continue;
      const live = await this.client.get(KINDS.PolicyRollout, parseObjectKey(key), {
        metadataOnly: true,
        signal,
      });
      if (live?.metadata.uid !== uid)
        await this.client.delete(KINDS.ControllerRevision, metadata, { signal });
    }
  }

  #owners(signal: AbortSignal, fieldSelector?: string): Promise<KubeObject[]> {
    const selection = { namespace: this.#namespace, labelSelector: KEPT_LOOKUPS_LABEL, fieldSelector };
    return this.client.list(KINDS.ControllerRevision, { ...selection, metadataOnly: true, signal });
  }

  #refOf(revision: string): { namespace: string; name: string } {
    return { namespace: this.#namespace, name: revision.replace('tranche-', 'tranche-inputs-') };
  }

  async #unlessRefused<T>(request: Promise<T>): Promise<T | undefined> {
    try {
      return await request;
    } catch (error) {
      if (!(error instanceof KubeError) || error.transient) throw error;
      // A webhook's own text may quote the Secret.
      this.#warn(new Error(`a request in namespace ${this.#namespace} was refused (${error.reason})`));
      return undefined;
    }
  }
}
