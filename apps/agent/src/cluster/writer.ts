import { KINDS, type KubeObject, type Resource } from '#api';
import type { ClusterPort, ClusterReader } from '#compliance';
import { isAlreadyExists, isNotFound } from '#kube';
import { recorded, type Recording } from '../undo/recording.js';
import { keyOf, readsOf } from './objects.js';
import type { ClusterWrites } from './port.js';
import { rehearsal } from './rehearsal.js';
import { Superseded } from './superseded.js';

const STRICT = { fieldValidation: 'Strict' } as const;

/** Whether the order behind a write still stands. It is asked just before each one. */
export type MayWrite = () => boolean;

/** A reader that keeps what it has read, and so has to hear of the writes. */
export interface KeepingReader extends ClusterReader {
  wrote?(resource: Resource, object: KubeObject, stored: KubeObject | undefined): void;
}

/** Every write and deletion on the agent's own cluster goes through here. */
export class ClusterWriter {
  constructor(
    private readonly cluster: ClusterWrites,
    private readonly namespace: string,
  ) {}

  /** A port for the objects that a policy manages. With `recording`, each write is in the journal before it is made. */
  objects(reader: KeepingReader, mayWrite: MayWrite, recording?: Recording): ClusterPort {
    const port = this.#guarded(reader, mayWrite);
    return recording ? recorded(port, recording) : port;
  }

  /** A policy that is downgraded midway writes nothing more. */
  #guarded(reader: KeepingReader, mayWrite: MayWrite): ClusterPort {
    const { objects } = this.cluster;
    // A recreation is always finished. Stopping halfway would lose the object.
    const deleted = new Set<string>();
    return {
      ...readsOf(reader),
      async create(resource, object, options) {
        if (!mayWrite() && !deleted.has(keyOf(object))) throw new Superseded();
        const created = await objects.create(resource, object, options);
        if (!options?.dryRun) reader.wrote?.(resource, object, created);
        return created;
      },
      async update(resource, object) {
        if (!mayWrite()) throw new Superseded();
        const updated = await objects.update(resource, object);
        reader.wrote?.(resource, object, updated);
        return updated;
      },
      async delete(resource, object) {
        if (!mayWrite()) throw new Superseded();
        deleted.add(keyOf(object));
        await objects.delete(resource, object);
        reader.wrote?.(resource, object, undefined);
      },
    };
  }

  /** The same port for a preview. Only dry runs reach the server. */
  rehearsal(reader: ClusterReader): ClusterPort {
    return rehearsal(reader, (resource, object) =>
      this.cluster.objects.create(resource, object, { dryRun: true }),
    );
  }

  /** Replaces the status of an object that a policy manages, if the object is still as given. No journal keeps a status. */
  async repairStatus(
    resource: Resource,
    { metadata, status }: KubeObject & { status?: object },
    mayWrite: MayWrite,
  ): Promise<void> {
    if (!mayWrite()) throw new Superseded();
    await this.cluster.patchStatus(resource, metadata, [
      { op: 'add', path: '/status', value: status },
      { op: 'replace', path: '/metadata/resourceVersion', value: metadata.resourceVersion },
    ]);
  }

  // The rest is for the agent's own records: templates, local copies, keys and tokens.

  async ensureNamespace(): Promise<void> {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.namespace } };
    await this.cluster.create(KINDS.Namespace, namespace).catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }

  /** Makes the agent's namespace again if someone has deleted it. */
  async create<T extends KubeObject>(resource: Resource, record: T, { strict = false } = {}): Promise<T> {
    const create = (): Promise<T> => this.cluster.create(resource, record, strict ? STRICT : {});
    try {
      return await create();
    } catch (error) {
      if (!isNotFound(error)) throw error;
      await this.ensureNamespace();
      return create();
    }
  }

  update<T extends KubeObject>(resource: Resource, record: T, { strict = false } = {}): Promise<T> {
    return this.cluster.update(resource, record, strict ? STRICT : {});
  }

  /** A merge patch, made only if the record is still as given. */
  patch<T extends KubeObject>(resource: Resource, record: T, change: { metadata?: object }): Promise<T> {
    const metadata = { ...change.metadata, resourceVersion: record.metadata.resourceVersion };
    return this.cluster.patch<T>(resource, record.metadata, { ...change, metadata });
  }

  /** Makes or overwrites a record, whatever it held. */
  async apply(resource: Resource, record: KubeObject): Promise<void> {
    await this.cluster.patch(resource, record.metadata, record, { type: 'apply', force: true });
  }

  setStatus<T extends KubeObject>(resource: Resource, { metadata }: T, status: object): Promise<T> {
    return this.cluster.patchStatus<T>(resource, metadata, [{ op: 'add', path: '/status', value: status }]);
  }

  /** Deletes only the record that has this one's UID. */
  async delete(resource: Resource, { metadata }: KubeObject): Promise<void> {
    await this.cluster.delete(resource, metadata, { preconditions: { uid: metadata.uid } });
  }
}
