import { KINDS, type KubeObject, type PolicyRollout } from '#api';
import { RECORD_LABEL, revisionEntry, storedMember, storedRevision, type StoredRevision } from '#engine';
import type { Cached, DesiredStore, RecordStore, RevisionStore, RootStore } from '#engine';
import { isAlreadyExists, parseObjectKey, type Informer, type KubeClient, type ListOptions } from '#kube';
import { CachedWrites } from '../cache/cached-writes.js';
import { BY_NAMESPACE, BY_PLACEMENT, type HubCache } from '../cache/hub-cache.js';
import { stored } from '../transport/store-failures.js';
import type { LookupSecrets } from './lookup-secrets.js';

function cached<T extends KubeObject>(informer: Informer<T>): Cached<T> {
  return {
    get: (key) => informer.get(key),
    keys: () => informer.keys(),
    list: () => informer.list(),
    inNamespace: (namespace) => informer.byIndex(BY_NAMESPACE, namespace),
    onChange: (listener) => informer.onChange(listener),
  };
}

export function kubeDesiredStore(
  client: KubeClient,
  cache: HubCache,
  builtinPlacement: boolean,
): DesiredStore {
  const crds = cache.add<KubeObject>(KINDS.CustomResourceDefinition, {
    metadataOnly: true,
    // Its annotations can hold the whole CRD once more.
    transform: (crd) => ({ ...crd, metadata: { name: crd.metadata.name, uid: crd.metadata.uid } }),
  });
  return {
    builtinPlacement,
    cached: {
      Policy: cached(cache.policies),
      PolicySet: cached(cache.policySets),
      PolicyOverride: cached(cache.overrides),
      PlacementBinding: cached(cache.placementBindings),
      Placement: cached(cache.placements),
      PlacementDecision: cached(cache.placementDecisions),
      PlacementRule: cached(cache.placementRules),
      ManagedCluster: cached(cache.clusters),
      ManagedClusterSet: cached(cache.clusterSets),
      ManagedClusterSetBinding: cached(cache.clusterSetBindings),
      FleetStrategy: cached(cache.fleetStrategies),
      ChangeFreeze: cached(cache.freezes),
      PolicyException: cached(cache.exceptions),
      Namespace: cached(cache.namespaces),
      CustomResourceDefinition: cached(crds),
    },
    decisions: (namespace, name) => cache.placementDecisions.byIndex(BY_PLACEMENT, `${namespace}/${name}`),
    readLive: async (kind, key, signal) =>
      (await client.get(KINDS[kind], parseObjectKey(key), { metadataOnly: true, signal }))?.metadata,
    async listLive(kind, namespace, signal) {
      const live = await client.list(KINDS[kind], {
        namespace: namespace || undefined,
        metadataOnly: true,
        signal,
      });
      return live.map(({ metadata }) => metadata);
    },
  };
}

export function kubeRecords(client: KubeClient, { rollouts }: HubCache): RecordStore {
  const kind = KINDS.PolicyRollout;
  const writes = new CachedWrites(client, rollouts);
  return {
    ...cached(rollouts),
    async create(rollout, signal) {
      await stored(writes.create(rollout, signal));
    },
    async saveStatus(rollout, signal) {
      // An older CRD must refuse the record, and not store a part of it.
      const saved = await stored(client.updateStatus(kind, rollout, { signal, fieldValidation: 'Strict' }));
      rollouts.absorb(saved);
      return saved;
    },
    async order(rollout, spec, signal) {
      await stored(writes.patch(rollout, { spec }, signal));
    },
    async disown(rollout, signal) {
      await stored(writes.patch(rollout, { metadata: { ownerReferences: null } }, signal));
    },
    async delete({ metadata }, signal) {
      await stored(client.delete(kind, metadata, { preconditions: { uid: metadata.uid }, signal }));
      rollouts.forget(metadata);
    },
    async liveVersion(key, signal) {
      const live = await client.get(kind, parseObjectKey(key), { metadataOnly: true, signal });
      return live?.metadata.resourceVersion;
    },
  };
}

export function kubeRevisions(client: KubeClient, secrets: LookupSecrets): RevisionStore {
  const kind = KINDS.ControllerRevision;
  const find = (owner: PolicyRollout, options: ListOptions): Promise<StoredRevision[]> => {
    const labelSelector = `${RECORD_LABEL}=${owner.metadata.uid}`;
    return stored(
      client.list<StoredRevision>(kind, { ...options, namespace: owner.metadata.namespace, labelSelector }),
    );
  };
  return {
    async save(owner, member, signal) {
      const revision = storedRevision(owner, member);
      const { name, looksUp } = revisionEntry(revision);
      if (looksUp && member.lookups) await stored(secrets.save(owner, name, member.lookups, signal));
      const created = client.withoutReplies().create(kind, revision, { signal });
      await stored(
        created.catch((error: unknown) => {
          if (!isAlreadyExists(error)) throw error;
        }),
      );
    },
    read: async (owner) =>
      Promise.all(
        (await find(owner, {})).map(async (revision) => {
          const { name, looksUp } = revisionEntry(revision);
          return storedMember(revision, looksUp ? await stored(secrets.read(name)) : undefined);
        }),
      ),
    list: async (owner, signal) => (await find(owner, { metadataOnly: true, signal })).map(revisionEntry),
    async delete({ metadata: { namespace } }, { name, looksUp }, signal) {
      if (looksUp) await stored(secrets.delete(name, signal));
      await stored(client.delete(kind, { namespace, name }, { signal }));
    },
  };
}

export function kubeRoots(client: KubeClient, cache: HubCache): RootStore {
  const cacheOf = ({ kind }: KubeObject): Informer => (kind === 'Policy' ? cache.policies : cache.policySets);
  return {
    async saveStatus(root, signal) {
      const roots = cacheOf(root);
      roots.absorb(await stored(client.updateStatus(roots.resource, root, { signal })));
    },
    async amend(root, metadata, signal) {
      await stored(new CachedWrites(client, cacheOf(root)).patch(root, { metadata }, signal));
    },
  };
}
