import { LABELS, type KubeObject, type PolicyRollout, type RolloutOrders } from '#api';
import type { Lookups } from '#replica';
import { keyOf } from '../keys.js';
import type {
  DesiredKind,
  DesiredKinds,
  Ports,
  RecordStore,
  RevisionStore,
  RootStore,
  StoredMember,
} from '../ports.js';
import {
  RECORD_LABEL,
  revisionEntry,
  storedMember,
  storedRevision,
  type StoredRevision,
} from '../stored-revisions.js';
import { MemoryCache } from './cache.js';
import type { MemoryConnection } from './connection.js';
import { merged, type MemoryStore } from './store.js';

type Caches = { [Kind in DesiredKind]: MemoryCache<DesiredKinds[Kind]> };

/** The ports that stand for the hub's own objects. */
export function memoryStores(
  connection: MemoryConnection,
  builtinPlacement: boolean,
): Pick<Ports, 'desired' | 'records' | 'revisions' | 'roots'> {
  const cached: Caches = {
    Policy: new MemoryCache(connection, 'Policy', {
      selects: ({ metadata }) => metadata.labels?.[LABELS.rootPolicy] === undefined,
    }),
    PolicySet: new MemoryCache(connection, 'PolicySet'),
    PolicyOverride: new MemoryCache(connection, 'PolicyOverride'),
    PlacementBinding: new MemoryCache(connection, 'PlacementBinding'),
    Placement: new MemoryCache(connection, 'Placement'),
    PlacementDecision: new MemoryCache(connection, 'PlacementDecision'),
    PlacementRule: new MemoryCache(connection, 'PlacementRule'),
    ManagedCluster: new MemoryCache(connection, 'ManagedCluster'),
    ManagedClusterSet: new MemoryCache(connection, 'ManagedClusterSet'),
    ManagedClusterSetBinding: new MemoryCache(connection, 'ManagedClusterSetBinding'),
    FleetStrategy: new MemoryCache(connection, 'FleetStrategy'),
    ChangeFreeze: new MemoryCache(connection, 'ChangeFreeze'),
    PolicyException: new MemoryCache(connection, 'PolicyException'),
    Namespace: new MemoryCache(connection, 'Namespace'),
    CustomResourceDefinition: new MemoryCache(connection, 'CustomResourceDefinition'),
  };
  return {
    desired: {
      builtinPlacement,
      cached,
      decisions: (namespace, placement) =>
        cached.PlacementDecision.inNamespace(namespace).filter(
          ({ metadata }) => metadata.labels?.[LABELS.placement] === placement,
        ),
      readLive: (kind, key, signal) =>
        connection.send({ verb: 'get', kind, key }, (store) => store.get(kind, key)?.metadata, signal),
      listLive: (kind, key, signal) =>
        connection.send(
          { verb: 'list', kind, key },
          (store) => store.list(kind, key || undefined).map(({ metadata }) => metadata),
          signal,
        ),
    },
    records: new MemoryRecords(connection),
    revisions: memoryRevisions(connection),
    roots: memoryRoots(connection, cached),
  };
}

function put<T extends KubeObject>(
  connection: MemoryConnection,
  verb: 'create' | 'update' | 'updateStatus',
  object: T,
  signal: AbortSignal,
): Promise<T> {
  return connection.send(
    { verb, kind: object.kind, key: keyOf(object) },
    (store) => store[verb](object),
    signal,
  );
}

class MemoryRecords extends MemoryCache<PolicyRollout> implements RecordStore {
  constructor(private readonly connection: MemoryConnection) {
    super(connection, 'PolicyRollout');
  }

  async create(rollout: PolicyRollout, signal: AbortSignal): Promise<void> {
    this.absorb(await put(this.connection, 'create', rollout, signal));
  }

  async saveStatus(rollout: PolicyRollout, signal: AbortSignal): Promise<PolicyRollout> {
    return this.absorb(await put(this.connection, 'updateStatus', rollout, signal));
  }

  async order(rollout: PolicyRollout, orders: RolloutOrders, signal: AbortSignal): Promise<void> {
    this.absorb(
      await put(this.connection, 'update', { ...rollout, spec: { ...rollout.spec, ...orders } }, signal),
    );
  }

  async disown(rollout: PolicyRollout, signal: AbortSignal): Promise<void> {
    const metadata = { ...rollout.metadata, ownerReferences: undefined };
    this.absorb(await put(this.connection, 'update', { ...rollout, metadata }, signal));
  }

  async delete(rollout: PolicyRollout, signal: AbortSignal): Promise<void> {
    const request = { verb: 'delete', kind: rollout.kind, key: keyOf(rollout) } as const;
    const drop = (store: MemoryStore): number => {
      store.delete(request.kind, request.key, { uid: rollout.metadata.uid });
      return store.version;
    };
    this.forget(request.key, await this.connection.send(request, drop, signal));
  }

  liveVersion(key: string, signal: AbortSignal): Promise<string | undefined> {
    const kind = 'PolicyRollout';
    return this.connection.send(
      { verb: 'get', kind, key },
      (store) => store.get(kind, key)?.metadata.resourceVersion,
      signal,
    );
  }
}

function memoryRevisions(connection: MemoryConnection): RevisionStore {
  const kind = 'ControllerRevision';
  const find = async (owner: PolicyRollout): Promise<StoredRevision[]> => {
    const { namespace: key = '' } = owner.metadata;
    const all = await connection.send({ verb: 'list', kind, key }, (store) =>
      store.list<StoredRevision>(kind, key),
    );
    return all.filter(({ metadata }) => metadata.labels?.[RECORD_LABEL] === owner.metadata.uid);
  };
  const apart = (name: string): string => `tranche/${name}`;
  return {
    async save(owner, member, signal) {
      const revision = storedRevision(owner, member);
      const key = keyOf(revision);
      await connection.send(
        { verb: 'create', kind, key },
        (store) => {
          if (store.get(kind, key)) return;
          const { name, looksUp } = revisionEntry(store.create(revision));
          const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'tranche', name } };
          if (looksUp && !store.get('Secret', apart(name)))
            store.create({ ...secret, lookups: member.lookups });
        },
        signal,
      );
    },
    async read(owner) {
      const withLookups = async (stored: StoredRevision): Promise<StoredMember> => {
        if (!revisionEntry(stored).looksUp) return storedMember(stored);
        const key = apart(stored.metadata.name);
        const secret = await connection.send({ verb: 'get', kind: 'Secret', key }, (store) =>
          store.get<KubeObject & { lookups: Lookups }>('Secret', key),
        );
        return storedMember(stored, secret?.lookups);
      };
      return Promise.all((await find(owner)).map(withLookups));
    },
    list: async (owner) => (await find(owner)).map(revisionEntry),
    delete({ metadata }, { name }, signal) {
      const key = `${metadata.namespace}/${name}`;
      const drop = (store: MemoryStore): void => {
        if (store.get('Secret', apart(name))) store.delete('Secret', apart(name));
        store.delete(kind, key);
      };
      return connection.send({ verb: 'delete', kind, key }, drop, signal);
    },
  };
}

function memoryRoots(connection: MemoryConnection, { Policy, PolicySet }: Caches): RootStore {
  const cacheOf = ({ kind }: KubeObject): MemoryCache<KubeObject> =>
    (kind === 'Policy' ? Policy : PolicySet) as unknown as MemoryCache<KubeObject>;
  return {
    async saveStatus(root, signal) {
      cacheOf(root).absorb(await put(connection, 'updateStatus', root, signal));
    },
    async amend(root, { annotations, finalizers = root.metadata.finalizers }, signal) {
      const metadata = {
        ...root.metadata,
        finalizers,
        annotations: merged(root.metadata.annotations, annotations),
      };
      const amended = await put(connection, 'update', { ...root, metadata }, signal);
      // One that has lost its last finalizer is gone, which only the watch says.
      if (!metadata.deletionTimestamp || finalizers?.length) cacheOf(root).absorb(amended);
    },
  };
}
