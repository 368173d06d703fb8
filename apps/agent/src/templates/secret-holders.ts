import { digest, KINDS, type ConfigMap, type ConfigurationPolicy, type KubeObject } from '#api';
import { objectKey, type ObjectRef, type SecretHolders } from '#compliance';
import { KubeError } from '#kube';
import type { Context } from '../context.js';

export const SECRET_HOLDERS_NAME = 'tranche-secret-holders';
/** Stands for every object: the record is full, or may not be read. */
const ALL = '*';
/** They take a third of what a ConfigMap holds. */
const MAX_HOLDERS = 25_000;

/** A name may itself be made from a secret. Two objects with one digest only hide a diff. */
function entryOf(object: ObjectRef): string {
  return digest(objectKey(object)).slice(0, 12);
}

/** Kubernetes names a ReplicaSet after its Deployment, and a Job after its CronJob, with one suffix. */
const NAMED_AFTER: Partial<Record<string, string>> = { ReplicaSet: 'Deployment', Job: 'CronJob' };

/** The objects from which a controller may have copied values into this one, as from a Deployment into its pods. */
function makersOf({ metadata: { namespace, ownerReferences = [] } }: KubeObject): ObjectRef[] {
  return ownerReferences.flatMap(({ apiVersion, kind, name }) => {
    const above = NAMED_AFTER[kind];
    return [
      { apiVersion, kind, metadata: { namespace, name } },
      above
        ? { apiVersion, kind: above, metadata: { namespace, name: name.replace(/-[^-]*$/, '') } }
        : { apiVersion, kind, metadata: { name } },
    ];
  });
}

/**
 * The objects into which a template has written a secret, kept in a ConfigMap. The secret may outlast its
 * template, its policy and this process, so an object stays on record for good.
 */
export class StoredSecretHolders implements SecretHolders {
  readonly #entries = new Set<string>();
  readonly #stored = new Set<string>();
  #loading?: Promise<void>;
  #saving: Promise<unknown> = Promise.resolve();

  /** `templates` gives those on the cluster. An agent that kept no record marked the ones that had a secret. */
  constructor(
    private readonly context: Context,
    private readonly templates: () => ConfigurationPolicy[],
  ) {}

  /** Await it before `has` is asked. */
  load(): Promise<void> {
    return (this.#loading ??= this.#load().catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    }));
  }

  has(object: KubeObject): boolean {
    if (this.#entries.size === 0) return false;
    return (
      this.#entries.has(ALL) || [object, ...makersOf(object)].some((each) => this.#entries.has(entryOf(each)))
    );
  }

  async add(object: ObjectRef): Promise<void> {
    const entry = entryOf(object);
    if (this.#stored.has(ALL) || this.#stored.has(entry)) return;
    this.#entries.add(entry);
    await this.#saveInTurn();
  }

  async #load(): Promise<void> {
    const { log, clusterName: namespace } = this.context;
    try {
      if (await this.#read()) return;
      const rows = this.templates().flatMap(({ status = {} }) =>
        status.handledSecrets ? [...(status.relatedObjects ?? []), ...(status.inventory?.objects ?? [])] : [],
      );
      for (const { object } of rows) this.#entries.add(entryOf(object));
      await this.#saveInTurn();
    } catch (error) {
      if (!(error instanceof KubeError && error.status === 403)) throw error;
      for (const set of [this.#entries, this.#stored]) set.add(ALL);
      const remedy = `let the agent create, get and update ConfigMap ${namespace}/${SECRET_HOLDERS_NAME}, and restart it`;
      log.warn({ remedy }, 'masking every diff, since it is unknown which objects hold secrets');
    }
  }

  async #read(): Promise<ConfigMap | undefined> {
    const record = await this.context.cluster.get<ConfigMap>(KINDS.ConfigMap, this.#ref);
    this.#stored.clear();
    for (const entry of record?.data?.objects?.match(/\S+/g) ?? []) {
      for (const set of [this.#entries, this.#stored]) set.add(entry);
    }
    return record;
  }

  #saveInTurn(): Promise<void> {
    const saved = this.#saving.then(() => this.#save());
    this.#saving = saved.catch(() => undefined);
    return saved;
  }

  async #save(): Promise<void> {
    if (this.#entries.size === this.#stored.size) return;
    const { writer } = this.context;
    const record = await this.#read();
    if (this.#entries.size > MAX_HOLDERS) this.#entries.add(ALL);
    const entries = [...this.#entries];
    const data = { objects: entries.join('\n') };
    const { apiVersion, kind } = KINDS.ConfigMap;
    if (record) await writer.update<ConfigMap>(KINDS.ConfigMap, { ...record, data });
    else await writer.create<ConfigMap>(KINDS.ConfigMap, { apiVersion, kind, metadata: this.#ref, data });
    for (const entry of entries) this.#stored.add(entry);
  }

  get #ref(): { namespace: string; name: string } {
    return { namespace: this.context.clusterName, name: SECRET_HOLDERS_NAME };
  }
}
