import { KINDS, type KubeObject } from '#api';
import { isAlreadyExists, type Informer, type KubeClient } from '#kube';

/** The namespace has no owner and is never deleted: it may hold more than the hub put there. */
export async function createClusterNamespace(
  client: KubeClient,
  namespaces: Informer<KubeObject>,
  name: string,
  signal?: AbortSignal,
): Promise<void> {
  const { apiVersion, kind } = KINDS.Namespace;
  const metadata = { name, labels: { 'open-cluster-management.io/cluster-name': name } };
  try {
    namespaces.absorb(await client.create(KINDS.Namespace, { apiVersion, kind, metadata }, { signal }));
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
  }
}
