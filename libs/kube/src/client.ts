import type { KubeObject, Resource } from '#api';
import { impersonationHeaders } from './credentials.js';
import { isNotFound, KubeError } from './errors.js';
import { loadKubeConfig, type KubeConfig, type KubeConfigSource } from './kubeconfig.js';
import { collectionPath, objectPath, type ObjectRef } from './paths.js';
import type {
  ClientOptions,
  DeleteOptions,
  ListOptions,
  ListPage,
  PatchOptions,
  RawRequest,
  ReadOptions,
  WatchOptions,
  WriteOptions,
} from './requests.js';
import { Transport, type Manner } from './transport.js';
import { parseReply, watchDecoder } from './watch-stream.js';

const PAGE_SIZE = 500;
const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

type WriteMethod = 'create' | 'update' | 'updateStatus' | 'patch' | 'patchStatus';

/** A client's writes, with replies that are neither kept nor parsed. */
export type KubeWriter = {
  [Method in WriteMethod]: (...parameters: Parameters<KubeClient[Method]>) => Promise<unknown>;
};

/** Plain JSON objects to and from one API server. Every failure but an abort is a `KubeError`. */
export class KubeClient {
  private constructor(
    private readonly transport: Transport,
    private readonly manner: Manner = {},
  ) {}

  /** Reads the kubeconfig at once, and connects at the first request. */
  static fromKubeconfig(options: KubeConfigSource & ClientOptions = {}): KubeClient {
    return KubeClient.fromConfig(loadKubeConfig(options), options);
  }

  static fromConfig(config: KubeConfig, options: ClientOptions = {}): KubeClient {
    return new KubeClient(new Transport(config, options));
  }

  get server(): string {
    return this.transport.config.cluster.server;
  }

  get defaultNamespace(): string {
    return this.transport.config.namespace;
  }

  /** A view that authenticates with this bearer token alone. */
  withToken(token: string): KubeClient {
    return new KubeClient(this.transport, { token });
  }

  impersonating(user: string, groups?: string[]): KubeClient {
    const impersonation = impersonationHeaders(user, groups);
    return new KubeClient(this.transport, { ...this.manner, impersonation });
  }

  withoutReplies(): KubeWriter {
    return new KubeClient(this.transport, { ...this.manner, discardBody: true });
  }

  /** Undefined only when the server says that this object does not exist. A kind not served throws. */
  async get<T extends KubeObject = KubeObject>(
    resource: Resource,
    ref: ObjectRef,
    { signal, timeoutMs, metadataOnly }: ReadOptions = {},
  ): Promise<T | undefined> {
    const accept = metadataOnly ? METADATA : undefined;
    try {
      return await this.request<T>({ path: objectPath(resource, ref), resource, accept, signal, timeoutMs });
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** Every match, from one consistent snapshot. */
  async list<T extends KubeObject = KubeObject>(resource: Resource, options: ListOptions = {}): Promise<T[]> {
    const pages: T[][] = [];
    for await (const page of this.listPages<T>(resource, options)) pages.push(page.items);
    return pages.flat();
  }

  async *listPages<T extends KubeObject = KubeObject>(
    resource: Resource,
    options: ListOptions = {},
  ): AsyncGenerator<ListPage<T>> {
    const { labelSelector, fieldSelector, pageSize = PAGE_SIZE, signal, timeoutMs } = options;
    const path = collectionPath(resource, options.namespace);
    const accept = options.metadataOnly ? METADATA_LIST : undefined;
    let next = options.continue;
    do {
      const query = { labelSelector, fieldSelector, limit: pageSize, continue: next };
      const { items, metadata } = await this.request<{
        items?: T[] | null;
        metadata?: { resourceVersion?: string; continue?: string };
      }>({ verb: 'list', path, query, resource, accept, signal, timeoutMs });
      // Taking any other reply for an empty list would report that everything is gone.
      if (items === undefined || !metadata) {
        throw new KubeError(`${this.server} sent no list of ${resource.plural}`, 0, 'BadReply');
      }
      for (const item of items ?? []) nameKind(item, resource);
      next = metadata.continue || undefined;
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion ?? '', continue: next };
    } while (next);
  }

  /** One watch, until the server ends it. `WatchLoop` is the loop around this. */
  async watch<T extends KubeObject = KubeObject>(
    resource: Resource,
    options: WatchOptions<T>,
  ): Promise<void> {
    const { labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal, timeoutMs } = options;
    const selection = { labelSelector, fieldSelector, resourceVersion };
    const request = {
      verb: 'watch',
      path: collectionPath(resource, options.namespace),
      query: { watch: true, allowWatchBookmarks: true, timeoutSeconds, ...selection },
      accept: options.metadataOnly ? METADATA : undefined,
      resource,
      signal,
      timeoutMs,
    };
    await this.transport.send(request, this.manner, {
      lifetimeMs: timeoutSeconds * 1000,
      onOpen: () => {
        this.transport.report(request, 200);
        options.onOpen?.();
      },
      onChunk: watchDecoder<T>((event) => {
        nameKind(event.object, resource);
        options.onEvent(event);
      }, resource),
    });
  }

  async create<T extends KubeObject>(resource: Resource, object: T, options: WriteOptions = {}): Promise<T> {
    const path = collectionPath(resource, object.metadata.namespace);
    return this.#write({ verb: 'create', method: 'POST', path, resource, body: object }, options);
  }

  /** Conditional on `metadata.resourceVersion`. */
  async update<T extends KubeObject>(resource: Resource, object: T, options: WriteOptions = {}): Promise<T> {
    const path = objectPath(resource, object.metadata);
    return this.#write({ verb: 'update', method: 'PUT', path, resource, body: object }, options);
  }

  async updateStatus<T extends KubeObject>(
    resource: Resource,
    object: T,
    options: WriteOptions = {},
  ): Promise<T> {
    const path = `${objectPath(resource, object.metadata)}/status`;
    return this.#write({ verb: 'update', method: 'PUT', path, resource, body: object }, options);
  }

  /** Conditional when the patch holds `metadata.resourceVersion`. */
  async patch<T extends KubeObject = KubeObject>(
    resource: Resource,
    ref: ObjectRef,
    patch: object,
    options: PatchOptions = {},
  ): Promise<T> {
    return this.#patch(resource, objectPath(resource, ref), patch, options);
  }

  async patchStatus<T extends KubeObject = KubeObject>(
    resource: Resource,
    ref: ObjectRef,
    patch: object,
    options: PatchOptions = {},
  ): Promise<T> {
    return this.#patch(resource, `${objectPath(resource, ref)}/status`, patch, options);
  }

  /** False when the object was already gone. */
  async delete(resource: Resource, ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    const { dryRun, preconditions, propagationPolicy = 'Background', signal, timeoutMs } = options;
    const body = { preconditions, propagationPolicy, dryRun: dryRun ? ['All'] : undefined };
    const verb = dryRun ? 'dry-run' : 'delete';
    try {
      await this.transport.send(
        { verb, method: 'DELETE', path: objectPath(resource, ref), body, resource, signal, timeoutMs },
        { ...this.manner, discardBody: true },
      );
      return true;
    } catch (error) {
      if (isNotFound(error)) return false;
      throw error;
    }
  }

  /** Any request with a JSON reply. */
  async request<T = unknown>(request: RawRequest): Promise<T> {
    const body = await this.transport.send(request, this.manner);
    return (this.manner.discardBody ? undefined : parseReply(body, request.resource)) as T;
  }

  /** Cuts every request and watch, those of this client's views too. */
  close(): Promise<void> {
    return this.transport.close();
  }

  #patch<T>(resource: Resource, path: string, body: object, options: PatchOptions): Promise<T> {
    const contentType = PATCH_TYPES[options.type ?? (Array.isArray(body) ? 'json' : 'merge')];
    return this.#write({ verb: 'patch', method: 'PATCH', path, resource, body, contentType }, options);
  }

  #write<T>(request: RawRequest, options: PatchOptions): Promise<T> {
    const { dryRun, fieldValidation, fieldManager = 'tranche', force, signal, timeoutMs } = options;
    return this.request({
      ...request,
      verb: dryRun ? 'dry-run' : request.verb,
      query: { dryRun: dryRun ? 'All' : undefined, fieldValidation, fieldManager, force },
      accept: options.metadataOnly ? METADATA : undefined,
      signal,
      timeoutMs,
    });
  }
}

/** Items of built-in lists come with no kind, and metadata-only ones with another. */
function nameKind(object: KubeObject, { apiVersion, kind }: Resource): void {
  object.apiVersion = apiVersion;
  object.kind = kind;
}
