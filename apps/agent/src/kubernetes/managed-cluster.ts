import type { Resource } from '#api';
import { Discovery, isNotServed } from '#kube';
import { directCluster } from '../cluster/direct.js';
import type { ManagedClusterPort } from '../cluster/port.js';
import { Watches } from '../cluster/watches.js';
import { follow, type Server } from './follow.js';

/** The agent's own cluster, behind a real API server. */
export function managedCluster(server: Server): ManagedClusterPort {
  const { client } = server;
  const discovery = new Discovery(client);
  const forgetting = <T>({ apiVersion }: Resource, write: Promise<T>): Promise<T> =>
    write.catch((error: unknown) => {
      if (isNotServed(error)) discovery.forget(apiVersion);
      throw error;
    });
  return {
    objects: directCluster(client, discovery),
    changes: new Watches(client),
    follow: (resource, options) => follow(server, resource, options).start(),
    kindOf: (crdName) => discovery.find(crdName),
    // A CRD that is being deleted takes its objects with it while it still answers reads.
    // Discovery shows that by dropping the verb `create`.
    isServed: async ({ apiVersion, kind }) =>
      (await new Discovery(client).resolve(apiVersion, kind))?.verbs.includes('create') ?? false,
    get: (...call) => client.get(...call),
    list: (...call) => client.list(...call),
    create: (resource, ...call) => forgetting(resource, client.create(resource, ...call)),
    update: (resource, ...call) => forgetting(resource, client.update(resource, ...call)),
    patch: (...call) => client.patch(...call),
    patchStatus: (...call) => client.patchStatus(...call),
    delete: (...call) => client.delete(...call),
  };
}
