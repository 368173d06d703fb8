import type { KubeObject, Resource } from '#api';
import { isRefusal, type ClusterPort } from '#compliance';
import { keyOf } from '../cluster/objects.js';

/** All that the rehearsed writes to one object come to. */
export interface NetWrite {
  before?: KubeObject;
  after?: KubeObject;
  /** `before` was deleted on the way. */
  deleted?: boolean;
  /** The template that first wrote it. None did if it is part of an undo. */
  template?: string;
}

/** The cluster as a release would leave it: a rehearsal that keeps account, and asks the server what it would refuse. */
export class ScratchCluster {
  readonly port: ClusterPort;
  /** By object. */
  readonly writes = new Map<string, NetWrite>();
  /** How many single writes there have been. */
  count = 0;
  /** The template that is writing. */
  template?: string;

  constructor(private readonly rehearsal: ClusterPort) {
    // What the server would store has its defaults, and a diff must show those.
    const replies = new WeakMap<KubeObject, KubeObject>();
    this.port = {
      ...rehearsal,
      dryRunUpdate: async (resource, object) => {
        const known = this.writes.get(keyOf(object));
        if (known && (!known.before || known.deleted)) return object;
        const reply = await rehearsal.dryRunUpdate(resource, object);
        replies.set(object, reply);
        return reply;
      },
      create: async (resource, object, options) => {
        if (options?.dryRun) return rehearsal.create(resource, object, options);
        await this.#vetCreation(resource, object);
        const write = await this.#open(resource, object);
        return (write.after = await rehearsal.create(resource, object));
      },
      update: async (resource, object) => {
        const write = await this.#open(resource, object);
        return (write.after = await rehearsal.update(resource, replies.get(object) ?? object));
      },
      delete: async (resource, object) => {
        Object.assign(await this.#open(resource, object), { after: undefined, deleted: true });
        await rehearsal.delete(resource, object);
      },
    };
  }

  async #open(resource: Resource, object: KubeObject): Promise<NetWrite> {
    const { name, namespace } = object.metadata;
    const write = this.writes.get(keyOf(object)) ?? {
      before: await this.rehearsal.get(resource, name, namespace),
    };
    write.template ??= this.template;
    this.writes.set(keyOf(object), write);
    this.count++;
    return write;
  }

  async #vetCreation(resource: Resource, object: KubeObject): Promise<void> {
    if (this.writes.get(keyOf(object))?.before) return;
    try {
      await this.rehearsal.create(resource, object, { dryRun: true });
    } catch (error) {
      // The server knows nothing of the writes before this one, which may make its namespace or free its quota.
      const mayPass = isRefusal(error, 'Forbidden')
        ? this.count > 0
        : isRefusal(error, 'NotFound') && [...this.writes.values()].some(({ before }) => !before);
      if (!mayPass) throw error;
    }
  }
}
