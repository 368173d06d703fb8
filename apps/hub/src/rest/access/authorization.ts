import { ForbiddenException, Injectable } from '@nestjs/common';
import { digest, groupOf, KINDS, type KubeObject, type Resource } from '#api';
import { KubeClient, type Informer, type ObjectRef } from '#kube';
import { REST_LIMITS } from '#steering';
import { BY_NAMESPACE } from '../../cache/hub-cache.js';
import { ExpiringCache, remembered } from './expiring-cache.js';
import { inWords, type Caller, type Right } from './permission.js';
import { review } from './review.js';

const MAX_VERDICTS = 50_000;
const REVIEWS_AT_ONCE = 16;

/** Finds what a caller may do, by SubjectAccessReview. */
@Injectable()
export class Authorization {
  readonly #verdicts = new ExpiringCache<Promise<boolean>>(
    REST_LIMITS.reviewCacheSeconds * 1000,
    MAX_VERDICTS,
  );

  constructor(private readonly client: KubeClient) {}

  may(caller: Caller, { verb, resource }: Right, target: Partial<ObjectRef> = {}): Promise<boolean> {
    const { username: user, uid, groups, extra } = caller;
    const resourceAttributes = {
      verb,
      group: groupOf(resource.apiVersion),
      resource: resource.plural,
      namespace: target.namespace,
      name: target.name,
    };
    const spec = { user, uid, groups, extra, resourceAttributes };
    return remembered(this.#verdicts, digest(spec), async () => {
      return (await review<{ allowed: boolean }>(this.client, KINDS.SubjectAccessReview, spec)).allowed;
    });
  }

  async require(caller: Caller, right: Right, target: Partial<ObjectRef>): Promise<void> {
    if (await this.may(caller, right, target)) return;
    const name = target.name ? ` "${target.name}"` : '';
    const namespace = target.namespace ? ` in namespace ${target.namespace}` : '';
    throw new ForbiddenException(`${caller.username} may not ${inWords(right)}${name}${namespace}.`);
  }

  /** By name, or as one of a list. */
  async mayRead(caller: Caller, resource: Resource, { namespace, name }: ObjectRef): Promise<boolean> {
    return (
      (await this.may(caller, { verb: 'list', resource }, { namespace })) ||
      this.may(caller, { verb: 'get', resource }, { namespace, name })
    );
  }

  /** The objects of a shared cache, from the namespaces in which the caller may list them. */
  async listable<T extends KubeObject>(caller: Caller, cache: Informer<T>): Promise<T[]> {
    const right = { verb: 'list', resource: cache.resource } as const;
    if (await this.may(caller, right)) return cache.list();
    const namespaces = [...cache.indexValues(BY_NAMESPACE)];
    const allowed = await filtered(namespaces, (namespace) => this.may(caller, right, { namespace }));
    return allowed.flatMap((namespace) => cache.byIndex(BY_NAMESPACE, namespace));
  }
}

/** Asks a few at a time, so that one request cannot flood the API server with reviews. */
export async function filtered<T>(items: readonly T[], allows: (item: T) => Promise<boolean>): Promise<T[]> {
  const kept: T[] = [];
  for (let start = 0; start < items.length; start += REVIEWS_AT_ONCE) {
    const batch = items.slice(start, start + REVIEWS_AT_ONCE);
    const verdicts = await Promise.all(batch.map(allows));
    kept.push(...batch.filter((_, index) => verdicts[index]));
  }
  return kept;
}
