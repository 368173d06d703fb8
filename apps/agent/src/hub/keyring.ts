import { digest, ENCRYPTION_KEY_SECRET, KINDS, sameJson, type Secret } from '#api';
import type { Informer } from '#kube';
import { inNamespace } from '../cluster/namespace.js';
import { follow, type Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';

const FRESH_READ_MS = 2000;

/** The cluster's encryption keys. They are copied from the hub, so that a restart while cut off still has them. */
export class Keyring {
  readonly queue: WorkQueue;
  readonly #onHub: Informer<Secret>;
  readonly #ref: { namespace: string; name: string };
  #secret?: Secret;
  #reading?: Promise<void>;

  constructor(
    private readonly context: Context,
    private readonly onChange: () => void,
  ) {
    this.#ref = { namespace: context.clusterName, name: ENCRYPTION_KEY_SECRET };
    this.queue = new WorkQueue(context.log, 'cannot copy the encryption key', () => this.#copy());
    // The agent may read no other Secret on the hub, and RBAC allows a watch by name only through this selector.
    const selection = {
      namespace: context.clusterName,
      fieldSelector: `metadata.name=${ENCRYPTION_KEY_SECRET}`,
    };
    this.#onHub = follow<Secret>(context, 'hub', KINDS.Secret, selection);
    this.#onHub.onChange((next) => this.#take(next));
  }

  start(): void {
    this.#onHub.start();
    this.queue.start();
  }

  get version(): string | undefined {
    return this.#secret && digest(this.#secret.data);
  }

  /** Newest first. `fresh` asks the hub, since a replica may arrive before the key that it needs. */
  async keys({ fresh }: { fresh: boolean }): Promise<Buffer[]> {
    if (fresh && this.#onHub.health.connected) await (this.#reading ??= this.#readHub());
    const data = (this.#secret ?? (await this.context.local.get<Secret>(KINDS.Secret, this.#ref)))?.data;
    return [data?.key, data?.previousKey].flatMap((key) => (key ? Buffer.from(key, 'base64') : []));
  }

  async #readHub(): Promise<void> {
    try {
      const secret = await this.context.hub.get<Secret>(KINDS.Secret, this.#ref, {
        timeoutMs: FRESH_READ_MS,
      });
      if (secret) this.#onHub.absorb(secret);
    } catch (err) {
      this.context.log.warn({ err }, 'cannot read the encryption key on the hub; using the one at hand');
    } finally {
      this.#reading = undefined;
    }
  }

  /** A key that the hub has lost is kept: the policies that it decrypts are still in force. */
  #take(secret: Secret | undefined): void {
    if (!secret || sameJson(secret.data, this.#secret?.data)) return;
    this.#secret = secret;
    this.queue.add(ENCRYPTION_KEY_SECRET);
    this.onChange();
  }

  async #copy(): Promise<undefined> {
    const { local, hub } = this.context;
    const copy = await local.get<Secret>(KINDS.Secret, this.#ref);
    // Where the cluster is its own hub, this finds the original again, and there is nothing to copy.
    const original = await hub.get<Secret>(KINDS.Secret, this.#ref);
    if (!original || original.metadata.uid === copy?.metadata.uid || sameJson(original.data, copy?.data))
      return;
    const { apiVersion, kind, data } = original;
    if (copy) await local.update<Secret>(KINDS.Secret, { ...copy, data });
    else
      await inNamespace(this.context, () =>
        local.create<Secret>(KINDS.Secret, { apiVersion, kind, metadata: this.#ref, data }),
      );
  }
}
