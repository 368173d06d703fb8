import type { KubeObject, Resource } from '#api';
import type { ClusterPort, ClusterReader } from '#compliance';
import type { Indexer, Informer, KubeClient, WatchEvent } from '#kube';

/** A collection that is kept current. */
export type Cache<T extends KubeObject> = Pick<
  Informer<T>,
  | 'resource'
  | 'health'
  | 'synced'
  | 'hasSynced'
  | 'get'
  | 'list'
  | 'byIndex'
  | 'indexValues'
  | 'onChange'
  | 'absorb'
  | 'forget'
  | 'stop'
>;

export interface CacheOptions<T> {
  namespace: string;
  indexes?: Record<string, Indexer<T>>;
}

export interface Subscription {
  /** Read after this, and no later change is missed. */
  started: Promise<void>;
  end: () => void;
}

/** News of the objects that policies read. With no event, anything in the scope may have changed. */
export interface Changes {
  readonly size: number;
  subscribe(
    resource: Resource,
    scope: { namespace?: string; name?: string },
    listener: (event?: WatchEvent) => void,
  ): Subscription;
  close(): void;
}

/** All that the agent may do on its own cluster without the `ClusterWriter`. Nothing here changes it. */
export interface ClusterView extends Pick<KubeClient, 'get' | 'list'> {
  /** As policies see it. */
  readonly objects: ClusterReader;
  readonly changes: Changes;
  /** Begins to fill a cache, which tells nobody anything before this call has returned. */
  follow<T extends KubeObject>(resource: Resource, options: CacheOptions<T>): Cache<T>;
  /** The kind that the CRD of this name defines. */
  kindOf(crdName: string): Promise<Resource | undefined>;
  /** Whether a kind is served now, and is here to stay. */
  isServed(resource: Resource): Promise<boolean>;
}

export interface ClusterWrites extends Pick<
  KubeClient,
  'create' | 'update' | 'patch' | 'patchStatus' | 'delete'
> {
  readonly objects: Pick<ClusterPort, 'create' | 'update' | 'delete'>;
}

/** The agent's own cluster. Calls on `objects` fail as `ClusterPort` says, and the others with a `KubeError`. */
export type ManagedClusterPort = ClusterView & ClusterWrites;
