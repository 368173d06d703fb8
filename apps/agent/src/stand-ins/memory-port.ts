import { isKind, matchesSelector, parseSelector, type KubeObject, type Resource } from '#api';
import { refusalFor, type ClusterPort } from '#compliance';
import { KubeError, type WatchEvent } from '#kube';
import { Store } from '#kube/store';
import type { Cache, CacheOptions, Changes, ManagedClusterPort } from '../cluster/port.js';
import type { ClusterRequest, MemoryCluster, Verb } from './memory-cluster.js';

/** One agent's connection to a `MemoryCluster`. Once `closed` aborts, nothing more gets through. */
export function memoryPort(cluster: MemoryCluster, closed: AbortSignal): ManagedClusterPort {
  async function ask<T>(request: ClusterRequest, answer: () => unknown): Promise<T> {
    await cluster.intercept?.(request);
    if (cluster.down || closed.aborted) throw new KubeError('cannot reach the API server', 0, 'Unreachable');
    return answer() as T;
  }
  const about = (
    verb: Verb,
    { kind }: Resource,
    { name, namespace }: Partial<KubeObject['metadata']>,
  ): ClusterRequest => ({
    verb,
    kind,
    name,
    namespace,
  });
  const write = <T>(verb: Verb, object: KubeObject, answer: () => unknown): Promise<T> =>
    ask(
      { verb, kind: object.kind, name: object.metadata.name, namespace: object.metadata.namespace, object },
      answer,
    );
  const discover = <T>(answer: () => T): Promise<T> => ask({ verb: 'get', kind: 'APIResourceList' }, answer);
  const watch = watcher(cluster, closed);

  const port: Omit<ManagedClusterPort, 'objects'> = {
    changes: memoryChanges(watch),
    follow: (resource, options) => new MemoryCache(cluster, watch, resource, options),
    kindOf: (crdName) => discover(() => cluster.kindOf(crdName)),
    isServed: (resource) => discover(() => cluster.resolve(resource) !== undefined),
    get: (resource, ref) => ask(about('get', resource, ref), () => cluster.get(resource, ref)),
    list: (resource, { namespace, labelSelector } = {}) =>
      ask(about('list', resource, { namespace }), () => {
        const selector = parseSelector(labelSelector ?? '') ?? {};
        return cluster
          .list(resource, namespace)
          .filter(({ metadata }) => matchesSelector(selector, metadata.labels));
      }),
    create: (_, object, options) =>
      write(options?.dryRun ? 'dry-run' : 'create', object, () => cluster.create(object, options)),
    update: (_, object, options) =>
      write(options?.dryRun ? 'dry-run' : 'update', object, () => cluster.update(object, options)),
    patch: (resource, ref, patch) =>
      ask(about('patch', resource, ref), () => cluster.mergePatch(resource, ref, patch)),
    patchStatus: (resource, ref, patch) =>
      ask(about('status', resource, ref), () =>
        cluster.setStatus(resource, ref, (patch as { value: unknown }[])[0]?.value),
      ),
    delete: (resource, ref, options) =>
      ask(about('delete', resource, ref), () => cluster.delete(resource, ref, options?.preconditions?.uid)),
  };
  const objects: ClusterPort = {
    resolve: (apiVersion, kind) => discover(() => cluster.resolve({ apiVersion, kind })),
    get: (resource, name, namespace) => port.get(resource, { name, namespace }).catch(asRefusal),
    list: (resource, namespace) => port.list(resource, { namespace }).catch(asRefusal),
    schemaOf: () => Promise.resolve(undefined),
    managedFields: () => Promise.resolve([]),
    dryRunUpdate: (resource, object) => port.update(resource, object, { dryRun: true }).catch(asRefusal),
    create: (...call) => port.create(...call).catch(asRefusal),
    update: (...call) => port.update(...call).catch(asRefusal),
    async delete(resource, { metadata }) {
      await port.delete(resource, metadata, { preconditions: { uid: metadata.uid } }).catch(asRefusal);
    },
  };
  return { ...port, objects };
}

function asRefusal(error: unknown): never {
  throw (error instanceof KubeError && refusalFor(error)) || error;
}

/** With no event, the listener may have missed some. Returns what ends the watch. */
type Watch = (
  resource: Resource,
  scope: { namespace?: string; name?: string },
  listener: (event?: WatchEvent) => void,
) => () => void;

/** Events arrive in order, and a little after the reply to the write that caused them. */
function watcher(cluster: MemoryCluster, closed: AbortSignal): Watch {
  const watches = new Set<Parameters<Watch>>();
  const tell = (event?: WatchEvent): void => {
    for (const [resource, { namespace, name }, listener] of closed.aborted ? [] : [...watches]) {
      const metadata = event?.object.metadata;
      const isInScope =
        (name ?? metadata?.name) === metadata?.name &&
        (!namespace || (metadata?.namespace ?? namespace) === namespace);
      if (!event || (isInScope && isKind(event.object, resource))) listener(event);
    }
  };
  let delivered = Promise.resolve();
  const end = cluster.listen((event) => {
    if (cluster.down || cluster.silent) return;
    delivered = delivered.then(afterReplies).then(() => tell(event));
  });
  closed.addEventListener('abort', end);
  return (...watch) => {
    watches.add(watch);
    return () => watches.delete(watch);
  };
}

async function afterReplies(): Promise<void> {
  for (let turn = 0; turn < 8; turn++) await Promise.resolve();
}

function memoryChanges(watch: Watch): Changes {
  const open = new Set<() => void>();
  return {
    get size() {
      return open.size;
    },
    subscribe(...call) {
      const end = watch(...call);
      open.add(end);
      return { started: Promise.resolve(), end: () => open.delete(end) && end() };
    },
    close: () => open.forEach((end) => end()),
  };
}

class MemoryCache<T extends KubeObject> extends Store<T> implements Cache<T> {
  readonly synced: Promise<void>;
  readonly health = { connected: true };
  readonly stop: () => void;

  constructor(
    cluster: MemoryCluster,
    watch: Watch,
    readonly resource: Resource,
    { namespace, indexes }: CacheOptions<T>,
  ) {
    super({ indexes });
    let markSynced = (): void => undefined;
    this.synced = new Promise((resolve) => (markSynced = resolve));
    const list = (): void => {
      if (cluster.down) return;
      const listing = this.beginList();
      listing.add(cluster.list(resource, namespace) as KubeObject[] as T[]);
      listing.commit(cluster.resourceVersion);
      markSynced();
    };
    this.stop = watch(resource, { namespace }, (event) => {
      if (!event) return list();
      const isNews = Number(event.object.metadata.resourceVersion) > Number(this.resourceVersion);
      if (isNews) this.applyEvent(event as WatchEvent<T>);
    });
    void Promise.resolve().then(list);
  }
}
