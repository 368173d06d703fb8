import { isReplica, KINDS, LABELS, MAX_LABEL_VALUE, type Policy } from '#api';
import { plainReplica } from '#protocol';
import type { KubeClient } from './client.js';

/** Reads whole replicas from the hub's API server, past any cache. Roots are named `namespace/name`. */
export class ReplicaReader {
  constructor(private readonly client: KubeClient) {}

  async read(policy: string, cluster: string, signal?: AbortSignal): Promise<Policy | undefined> {
    const live = await this.client.get<Policy>(KINDS.Policy, replicaRef(policy, cluster), { signal });
    return live && isReplica(live) ? plainReplica(live) : undefined;
  }

  /** A page at a time. What the selection leaves out is not restricted. */
  async *readAll(
    { cluster, policies }: { cluster?: string; policies?: readonly string[] },
    signal?: AbortSignal,
  ): AsyncIterable<{ items: Policy[] }> {
    // A name too long for a label has no replicas, and the API server would refuse a selector that held it.
    const names = policies
      ?.map((policy) => replicaRef(policy, '').name)
      .filter(({ length }) => length <= MAX_LABEL_VALUE);
    if (names?.length === 0) return;
    const labelSelector = names ? `${LABELS.rootPolicy} in (${names.join()})` : LABELS.rootPolicy;
    const pages = this.client.listPages<Policy>(KINDS.Policy, { namespace: cluster, labelSelector, signal });
    for await (const { items } of pages) yield { items: items.filter(isReplica).map(plainReplica) };
  }
}

export function replicaRef(policy: string, cluster: string): { namespace: string; name: string } {
  return { namespace: cluster, name: policy.replace('/', '.') };
}

export async function allItems<T>(pages: AsyncIterable<{ items: T[] }>): Promise<T[]> {
  const all: T[][] = [];
  for await (const { items } of pages) all.push(items);
  return all.flat();
}
