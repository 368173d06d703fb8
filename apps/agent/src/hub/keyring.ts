import { digest, ENCRYPTION_KEY_SECRET, KINDS, sameJson, type Secret } from '#api';
import type { Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import type { HubLink, Keys } from './link.js';

/** The cluster's encryption keys. They are copied from the hub, so that a restart while cut off still has them. */
export class Keyring {
  readonly queue: WorkQueue;
  readonly #ref: { namespace: string; name: string };
  #keys?: Keys;
  #reading?: Promise<void>;

  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
    private readonly onChange: () => void,
  ) {
    this.#ref = { namespace: context.clusterName, name: ENCRYPTION_KEY_SECRET };
    this.queue = new WorkQueue(context, 'cannot copy the encryption key', () => this.#copy());
  }

  get version(): string | undefined {
    return this.#keys && digest(this.#keys);
  }

  /** Newest first. `fresh` asks the hub, since an assignment may arrive before the key that it needs. */
  async keys({ fresh }: { fresh: boolean }): Promise<Buffer[]> {
    if (fresh && this.link.connected) await (this.#reading ??= this.#readHub());
    const keys = this.#keys ?? (await this.context.cluster.get<Secret>(KINDS.Secret, this.#ref))?.data;
    return [keys?.key, keys?.previousKey].flatMap((key) => (key ? Buffer.from(key, 'base64') : []));
  }

  /** A key that the hub has lost is kept: the policies that it decrypts are still in force. */
  take(keys: Keys | undefined): void {
    if (!keys || sameJson(keys, this.#keys)) return;
    this.#keys = keys;
    this.queue.add(ENCRYPTION_KEY_SECRET);
    this.onChange();
  }

  async #readHub(): Promise<void> {
    try {
      this.take(await this.link.keys());
    } catch (err) {
      this.context.log.warn({ err }, 'cannot read the encryption key on the hub; using the one at hand');
    } finally {
      this.#reading = undefined;
    }
  }

  async #copy(): Promise<undefined> {
    const { cluster, writer } = this.context;
    const copy = await cluster.get<Secret>(KINDS.Secret, this.#ref);
    // Where the cluster is its own hub, this finds the same again, or a later one that makes the update fail.
    const data = await this.link.keys();
    if (!data || sameJson(data, copy?.data)) return;
    const { apiVersion, kind } = KINDS.Secret;
    if (copy) await writer.update<Secret>(KINDS.Secret, { ...copy, data });
    else await writer.create<Secret>(KINDS.Secret, { apiVersion, kind, metadata: this.#ref, data });
  }
}
