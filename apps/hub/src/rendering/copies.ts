import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { digest, KINDS, ROLLOUT_LIMITS, type Policy, type RolloutInput } from '#api';
import type { CopyRendering } from '#engine';
import { Discovery, KubeClient, objectKey } from '#kube';
import {
  copySource,
  inputsAreCurrent,
  liveInputReader,
  lookupUser,
  type Copy,
  type CopyRequest,
  type CopySource,
  type InputReader,
} from '#replica';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { TimeSlices } from '../queue/time-slices.js';
import { EncryptionKeys } from './encryption-keys.js';
import { inputOf } from './hub-snapshot.js';
import { ObjectWatches } from './object-watches.js';
import { RenderSession } from './render-session.js';

/** The root as it is now, and the one that a rollback has restored. */
const SESSIONS_PER_POLICY = 2;

type Listener = (namespace: string, policyName: string) => void;

/** Gives each cluster's copy of a policy, and says when one may have changed. */
@Injectable()
export class Copies implements CopyRendering, OnModuleDestroy {
  /** By policy, then by the digest of the source, least recently used first. */
  readonly #sessions = new Map<string, Map<string, RenderSession>>();
  /** The namespace's overrides as they stood when `sourceOf` chose among them. */
  readonly #overridesSeen = new WeakMap<CopySource, RolloutInput>();
  readonly #listeners: Listener[] = [];

  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly discovery: Discovery,
    private readonly watches: ObjectWatches,
    private readonly keys: EncryptionKeys,
    private readonly slices: TimeSlices,
  ) {
    cache.policySets.onChange((next, previous) => {
      const set = next ?? previous;
      if (!set || (next && next.metadata.generation === previous?.metadata.generation)) return;
      for (const session of this.#all()) session.setChanged(objectKey(set.metadata), next?.spec.policies);
    });
    cache.policies.onChange((next, previous) => {
      if (!next && previous) this.forget(previous.metadata.namespace ?? '', previous.metadata.name);
    });
    cache.clusters.onChange((next, previous) => {
      if (!previous) return;
      for (const session of this.#all()) {
        if (next) session.clusterChanged(next);
        else session.clusterDeleted(previous.metadata.name);
      }
    });
    keys.onChange((cluster) => {
      for (const session of this.#all()) session.keyChanged(cluster);
    });
  }

  sourceOf(root: Policy): CopySource {
    const source = copySource(
      root,
      this.cache.overrides.byIndex(BY_NAMESPACE, root.metadata.namespace ?? ''),
    );
    this.#overridesSeen.set(source, this.#overridesInput(root));
    return source;
  }

  /** A copy for each request, in order. Cheap when nothing has changed. Rejects on a transient failure. */
  async render(
    source: CopySource,
    requests: readonly CopyRequest[],
  ): Promise<{ copies: Copy[]; inputs: RolloutInput[] }> {
    const overrides = this.#overridesSeen.get(source) ?? this.#overridesInput(source.root);
    const { session, retired } = this.#sessionFor(source);
    try {
      const copies = await session.render(requests);
      return { copies, inputs: [overrides, ...session.inputs].slice(0, ROLLOUT_LIMITS.inputs) };
    } finally {
      // Only now, so that a watch which both need is never interrupted.
      for (const each of retired) each.close();
    }
  }

  /** The first input is the namespace's overrides, which the engine confirms for all its policies at once. */
  isCurrent({ root }: CopySource, [, ...inputs]: readonly RolloutInput[]): Promise<boolean> {
    const readerFor = (user: string | undefined): InputReader =>
      liveInputReader({
        client: this.watches.clientFor(user),
        resolve: (apiVersion, kind) => this.discovery.resolve(apiVersion, kind),
      });
    const user = lookupUser(root);
    return inputsAreCurrent(
      inputs,
      async (target) => (await readerFor(undefined)(target)) ?? (user ? readerFor(user)(target) : undefined),
    );
  }

  /** Runs when a looked-up object, a set that a policy depends on, or a key has changed. */
  onChange(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** Stops the policy's watches. */
  forget(namespace: string, policyName: string): void {
    const key = objectKey({ namespace, name: policyName });
    for (const session of this.#sessions.get(key)?.values() ?? []) session.close();
    this.#sessions.delete(key);
  }

  onModuleDestroy(): void {
    for (const session of this.#all()) session.close();
  }

  #sessionFor(source: CopySource): { session: RenderSession; retired: RenderSession[] } {
    const { root } = source;
    const sessions = this.#sessions.get(objectKey(root.metadata)) ?? new Map<string, RenderSession>();
    this.#sessions.set(objectKey(root.metadata), sessions);
    const key = sourceKey(source);
    const known = sessions.get(key);
    const { client, discovery, watches, keys, slices, cache } = this;
    const surroundings = { client, discovery, watches, keys, slices, policySets: cache.policySets };
    const session =
      known && !known.stale ? known : new RenderSession(source, surroundings, () => this.#notify(root));
    const retired = known?.stale ? [known] : [];
    sessions.delete(key);
    sessions.set(key, session);
    for (const [oldKey, old] of [...sessions].slice(0, -SESSIONS_PER_POLICY)) {
      sessions.delete(oldKey);
      retired.push(old);
    }
    return { session, retired };
  }

  #overridesInput({ metadata: { namespace = '' } }: Policy): RolloutInput {
    const overrides = this.cache.overrides.byIndex(BY_NAMESPACE, namespace);
    return inputOf({ resource: KINDS.PolicyOverride, namespace }, overrides);
  }

  *#all(): Iterable<RenderSession> {
    for (const sessions of this.#sessions.values()) yield* sessions.values();
  }

  #notify({ metadata }: Policy): void {
    for (const listener of this.#listeners) listener(metadata.namespace ?? '', metadata.name);
  }
}

const digests = new WeakMap<object, string>();

function sourceKey({ root, overrides }: CopySource): string {
  const once = (object: object, essence: unknown): string => {
    if (!digests.has(object)) digests.set(object, digest(essence));
    return digests.get(object) ?? '';
  };
  const { uid, labels, annotations } = root.metadata;
  return [
    once(root, [uid, labels, annotations, { ...root.spec, rolloutStrategy: undefined }]),
    ...overrides.map((override) => once(override, [override.metadata.name, override.spec])),
  ].join();
}
