import type { Resource } from '#api';
import { Discovery, type KubeClient } from '#kube';

/**
 * Whether a kind is served now, and is here to stay. A CRD that is being deleted takes its objects with it
 * while it still answers reads; discovery shows that by dropping the verb `create`.
 */
export async function isServed(client: KubeClient, { apiVersion, kind }: Resource): Promise<boolean> {
  const resource = await new Discovery(client).resolve(apiVersion, kind);
  return resource?.verbs.includes('create') ?? false;
}
