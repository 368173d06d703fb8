import { isReplica, KINDS, sameJson, type OwnerReference, type Policy, type PolicyStatus } from '#api';
import type { Informer } from '#kube';
import { inNamespace } from '../cluster/namespace.js';
import { follow, HUB_CALL, type Context } from '../context.js';
import { ORIGIN_ANNOTATION } from './replica.js';

/** Tells a copy from the replica itself, which a cluster that is its own hub holds under the same name. */
const COPY_ANNOTATION = 'tranche.dev/local-copy';

export function isCopy({ metadata }: Policy): boolean {
  return metadata.annotations?.[COPY_ANNOTATION] === 'true';
}

/**
 * Each replica as a Policy on the agent's own cluster, which is what it enforces after a restart with the
 * hub out of reach. Where that cluster is the hub, the replica is its own copy and nothing is written.
 */
export class LocalCopies {
  readonly cache: Informer<Policy>;
  #separate?: boolean;

  constructor(private readonly context: Context) {
    this.cache = follow<Policy>(context, 'local', KINDS.Policy, { namespace: context.clusterName });
  }

  /** Resolves to the reference by which templates name the copy as their owner. */
  async save(replica: Policy, origin: string | undefined): Promise<OwnerReference | undefined> {
    const { local, clusterName: namespace } = this.context;
    const { name, labels } = replica.metadata;
    if (!(await this.#isSeparate(replica))) return undefined;
    const { [ORIGIN_ANNOTATION]: _, ...given } = replica.metadata.annotations ?? {};
    const annotations = {
      ...given,
      [COPY_ANNOTATION]: 'true',
      ...(origin && { [ORIGIN_ANNOTATION]: origin }),
    };
    const { apiVersion, kind } = KINDS.Policy;
    const wanted = {
      apiVersion,
      kind,
      metadata: { name, namespace, labels, annotations },
      spec: replica.spec,
    };

    let copy = this.#get(name);
    if (!copy) {
      copy = await inNamespace(this.context, () => local.create<Policy>(KINDS.Policy, wanted));
    } else if (!sameJson(contentOf(copy), contentOf(wanted))) {
      const metadata = { ...wanted.metadata, resourceVersion: copy.metadata.resourceVersion };
      copy = await local.update<Policy>(KINDS.Policy, { ...wanted, metadata });
    }
    this.cache.absorb(copy);
    return { apiVersion, kind, name, uid: copy.metadata.uid ?? '', controller: true };
  }

  async saveStatus(name: string, report: PolicyStatus): Promise<void> {
    const copy = this.#get(name);
    if (!copy || !isCopy(copy) || sameJson(copy.status, report)) return;
    const patch = [{ op: 'add', path: '/status', value: report }];
    this.cache.absorb(await this.context.local.patchStatus<Policy>(KINDS.Policy, copy.metadata, patch));
  }

  async remove(name: string): Promise<void> {
    const copy = this.#get(name);
    if (!copy || !isCopy(copy)) return;
    await this.context.local.delete(KINDS.Policy, copy.metadata, {
      preconditions: { uid: copy.metadata.uid },
    });
    this.cache.forget(copy.metadata);
  }

  /** What earlier runs left, and on a hub the replicas themselves. */
  list(): Policy[] {
    return this.cache.list().filter(isReplica);
  }

  #get(name: string): Policy | undefined {
    return this.cache.get({ namespace: this.context.clusterName, name });
  }

  /**
   * Two servers are told apart by a replica that the hub had before and after our cluster lacked it.
   * Guessing wrong would bring a deleted replica back to life, so in doubt no copy is written.
   */
  async #isSeparate({ metadata }: Policy): Promise<boolean> {
    const { local, hub } = this.context;
    const cached = this.#get(metadata.name);
    if (this.#separate !== undefined) return this.#separate;
    if (cached && isCopy(cached)) return (this.#separate = true);
    if (cached?.metadata.uid === metadata.uid) return false;
    const here = await local.get(KINDS.Policy, metadata, { metadataOnly: true });
    const there = await hub.get(KINDS.Policy, metadata, { metadataOnly: true, ...HUB_CALL });
    if (there?.metadata.uid !== metadata.uid) return false;
    return (this.#separate = here?.metadata.uid !== metadata.uid);
  }
}

function contentOf({ metadata, spec }: Policy): unknown {
  return [metadata.labels, metadata.annotations, spec];
}
