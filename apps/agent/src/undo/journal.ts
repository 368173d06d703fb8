import { digest, KINDS, LABELS, sameJson, type KubeObject, type Resource, type Secret } from '#api';
import { objectKey, Refusal, withStep, type Step } from '#compliance';
import { isNotFound, KubeError } from '#kube';
import type { ClusterView } from '../cluster/port.js';
import { addStep, type Chapter, type Contents, type Intent } from './chapters.js';
import { pack, unpack } from './packing.js';

const SECRET_TYPE = 'tranche.dev/journal';
/** Another layout would take another key. */
const DATA_KEY = 'journal.v1';

/** As much of the agent's context as a journal needs. */
export interface JournalTools {
  clusterName: string;
  cluster: Pick<ClusterView, 'get'>;
  log: { warn(fields: object, message: string): void };
  writer: {
    create<T extends KubeObject>(resource: Resource, record: T): Promise<T>;
    update<T extends KubeObject>(resource: Resource, record: T): Promise<T>;
    delete(resource: Resource, record: KubeObject): Promise<void>;
  };
}

export function journalName(policy: string): string {
  return `tranche-journal-${digest(policy).slice(0, 16)}`;
}

/** One policy's journal: a Secret on the agent's own cluster, since old values may be secret. */
export class Journal {
  /** By object: what it was when a pass last ended. A write that only brings that back repairs drift. */
  readonly seen = new Map<string, KubeObject>();
  /** What the evaluations of this pass have seen. */
  readonly sightings: ReadonlyMap<string, KubeObject>[] = [];
  /** The cluster will not take the Secret, so the journal lasts only as long as this process. */
  isVolatile = false;
  /** Someone else has written the Secret. Load it again. */
  isStale = false;
  #contents: Contents = { chapters: [], intents: new Map() };
  #secret?: Secret;
  #isDirty = false;
  /** The intents that are known to be stored. */
  #announced = new Set<string>();

  private constructor(
    private readonly context: JournalTools,
    private readonly policy: string,
  ) {}

  static async load(context: JournalTools, policy: string): Promise<Journal> {
    const journal = new Journal(context, policy);
    const secret = await context.cluster.get<Secret>(KINDS.Secret, journal.#ref).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      return undefined;
    });
    journal.#secret = secret;
    journal.#contents =
      (secret && unpack(Buffer.from(secret.data?.[DATA_KEY] ?? '', 'base64'))) ?? journal.#contents;
    return journal;
  }

  get contents(): Readonly<Contents> {
    return this.#contents;
  }

  get chapters(): readonly Chapter[] {
    return this.#contents.chapters;
  }

  /** Nothing is stored before `save`. */
  revise(change: Partial<Contents>): void {
    this.#contents = { ...this.#contents, ...change };
    this.#isDirty = true;
  }

  /** Whether the write may be made with nothing more stored. */
  covers(id: string, step: Step): boolean {
    return this.#announced.has(id) || (!this.#isDirty && !this.#learnsFrom(step));
  }

  /** Resolves once the intents are stored. */
  async announce(intents: ReadonlyMap<string, Intent>): Promise<void> {
    this.revise({ intents: new Map([...this.#contents.intents, ...intents]) });
    try {
      await this.save();
    } catch (error) {
      for (const id of intents.keys()) this.withdraw(id);
      throw error;
    }
    for (const id of intents.keys()) this.#announced.add(id);
  }

  /** The write was made, with this result. */
  confirm(id: string, step: Step): void {
    const chapter = this.chapters.at(-1);
    this.withdraw(id);
    if (!chapter || !this.#learnsFrom(step)) return;
    addStep(chapter, step);
    this.#isDirty = true;
  }

  /** The write was not made. */
  withdraw(id: string): void {
    this.#announced.delete(id);
    if (this.#contents.intents.delete(id)) this.#isDirty = true;
  }

  /** The write was sent and not answered. Its intent stays until the object has been looked at. */
  doubt(id: string): void {
    this.#announced.delete(id);
  }

  /** Ends a pass: the writes that were foreseen and never tried are withdrawn. */
  async close(): Promise<void> {
    for (const id of this.#announced) this.withdraw(id);
    for (const [key, object] of this.sightings.splice(0).flatMap((each) => [...each]))
      this.seen.set(key, object);
    await this.save();
  }

  async save(): Promise<void> {
    if (!this.#isDirty) return;
    const { contents, bytes } = pack(this.#contents);
    this.#contents = contents;
    try {
      this.#secret = await this.#store({ [DATA_KEY]: bytes.toString('base64') });
      this.isVolatile = false;
    } catch (error) {
      if (!isForbidden(error) || this.#secret) throw this.#failure(error);
      const remedy = `let the agent create, get, update and delete Secrets in namespace ${this.#ref.namespace}`;
      if (!this.isVolatile)
        this.context.log.warn({ policy: this.policy, remedy }, 'keeping the undo journal in memory only');
      this.isVolatile = true;
    }
    this.#isDirty = false;
  }

  async erase(): Promise<void> {
    if (this.#secret) await this.context.writer.delete(KINDS.Secret, this.#secret);
    this.#secret = undefined;
    this.#contents = { chapters: [], intents: new Map() };
    this.#isDirty = false;
  }

  #learnsFrom(step: Step): boolean {
    const steps = this.chapters.at(-1)?.steps.get(objectKey(step.object)) ?? [];
    return !sameJson(withStep(steps, step), steps);
  }

  async #store(data: Record<string, string>): Promise<Secret> {
    const { writer, cluster } = this.context;
    try {
      if (this.#secret) return await writer.update<Secret>(KINDS.Secret, { ...this.#secret, data });
    } catch (error) {
      if (!isNotFound(error)) throw error;
      this.#secret = undefined;
    }
    // One that the agent may create and not read could never be brought up to date.
    await cluster.get(KINDS.Secret, this.#ref, { metadataOnly: true });
    const metadata = { ...this.#ref, annotations: { [LABELS.rootPolicy]: this.policy } };
    const { apiVersion, kind } = KINDS.Secret;
    return writer.create<Secret>(KINDS.Secret, { apiVersion, kind, metadata, type: SECRET_TYPE, data });
  }

  /** Without the server's words, which may quote the Secret. A refusal fails the write that waited for it. */
  #failure(error: unknown): Error {
    const status = error instanceof KubeError ? error.status : 0;
    const { namespace, name } = this.#ref;
    const text = `the undo journal cannot be stored in Secret ${namespace}/${name} (${status || 'no answer'})`;
    this.isStale ||= status === 409;
    return [400, 403, 422].includes(status) ? new Refusal('Forbidden', text) : new Error(text);
  }

  get #ref(): { namespace: string; name: string } {
    return { namespace: this.context.clusterName, name: journalName(this.policy) };
  }
}

function isForbidden(error: unknown): boolean {
  return error instanceof KubeError && error.status === 403;
}
