import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { digest, KINDS, ROLLOUT_LIMITS, ROLLOUT_MARK_ANNOTATION, type Policy, type RolloutInput } from '#api';
import type { CopyRendering, ReplicaTransport } from '#engine';
import { Discovery, objectKey } from '#kube';
import {
  copySource,
  InputChecker,
  inputOf,
  liveInputReader,
  lookupUser,
  type CopyRequest,
  type CopySource,
  type InputReader,
  type Lookups,
} from '#replica';
import type { Rendered } from '#targeting';
import { BY_NAMESPACE, HubCache } from '../cache/hub-cache.js';
import { TimeSlices } from '../queue/time-slices.js';
import { EncryptionKeys } from './encryption-keys.js';
import { ObjectWatches } from './object-watches.js';
import { RenderSession } from './render-session.js';
import { TRANSPORT } from '../transport/transport.module.js';

/** For the root as the hub holds it, and as many again for stored revisions. */
const SESSIONS_PER_POLICY = 2;
const STORED = 'stored ';

type Listener = (namespace: string, policyName: string) => void;

/** Gives each cluster's copy of a policy, and says when one may have changed. */
@Injectable()
export class Copies implements CopyRendering, OnModuleDestroy {
  /** By policy, then by the digest of the source, least recently used first. */
  readonly #sessions = new Map<string, Map<string, RenderSession>>();
  /** The namespace's overrides as they stood when `sourceOf` chose among them. */
  readonly #overridesSeen = new WeakMap<CopySource, RolloutInput>();
  /** By policy, for the source with this digest. */
  readonly #checkers = new Map<string, { key: string; checker: InputChecker }>();
  readonly #listeners: Listener[] = [];

  constructor(
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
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
  async render(source: CopySource, requests: readonly CopyRequest[], kept?: Lookups): Promise<Rendered> {
    const overrides = this.#overridesSeen.get(source) ?? this.#overridesInput(source.root);
    const { session, retired } = this.#sessionFor(source, kept);
    try {
      const copies = await session.render(requests);
      return {
        copies,
        inputs: [overrides, ...session.inputs].slice(0, ROLLOUT_LIMITS.inputs),
        lookups: () => session.log.lookups(),
      };
    } finally {
      // Only now, so that a watch which both need is never interrupted.
      for (const each of retired) each.close();
    }
  }

  /** The same for someone who only looks. It leaves no watch behind, and displaces none. */
  async glance(source: CopySource, requests: readonly CopyRequest[], kept?: Lookups): Promise<Rendered> {
    const session = this.#open(source, () => undefined, kept);
    try {
      return { copies: await session.render(requests), inputs: session.inputs };
    } finally {
      session.close();
    }
  }

  /** The first input is the namespace's overrides, which the engine confirms for all its policies at once. */
  isCurrent(source: CopySource, [, ...inputs]: readonly RolloutInput[]): Promise<boolean> {
    if (inputs.length === 0) return Promise.resolve(true);
    const policy = objectKey(source.root.metadata);
    const key = sourceKey(source);
    const known = this.#checkers.get(policy);
    const checker = known?.key === key ? known.checker : new InputChecker(this.#readerFor(source.root));
    this.#checkers.set(policy, { key, checker });
    return checker.areCurrent(inputs, performance.now());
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
    this.#checkers.delete(key);
  }

  onModuleDestroy(): void {
    for (const session of this.#all()) session.close();
  }

  /** With the hub's own rights, or failing that with those of the policy's service account. */
  #readerFor(root: Policy): InputReader {
    const readAs = (user: string | undefined): InputReader =>
      liveInputReader({
        client: this.watches.clientFor(user),
        resolve: (apiVersion, kind) => this.discovery.resolve(apiVersion, kind),
      });
    const user = lookupUser(root);
    return async (target) => (await readAs(undefined)(target)) ?? (user ? readAs(user)(target) : undefined);
  }

  #sessionFor(source: CopySource, kept?: Lookups): { session: RenderSession; retired: RenderSession[] } {
    const { root } = source;
    const sessions = this.#sessions.get(objectKey(root.metadata)) ?? new Map<string, RenderSession>();
    this.#sessions.set(objectKey(root.metadata), sessions);
    const isLive = this.#overridesSeen.has(source);
    const key = isLive ? sourceKey(source) : `${STORED}${sourceKey(source)} ${digest(kept ?? {})}`;
    const known = sessions.get(key);
    const session = known && !known.stale ? known : this.#open(source, () => this.#notify(root), kept);
    const retired = known?.stale ? [known] : [];
    sessions.delete(key);
    sessions.set(key, session);
    // However many stored revisions a rollback reads, the root as it is now must keep its watches.
    const alike = [...sessions].filter(([other]) => other.startsWith(STORED) !== isLive);
    for (const [oldKey, old] of alike.slice(0, -SESSIONS_PER_POLICY)) {
      sessions.delete(oldKey);
      retired.push(old);
    }
    return { session, retired };
  }

  #open(source: CopySource, onChange: () => void, kept?: Lookups): RenderSession {
    const { transport, discovery, watches, keys, slices, cache } = this;
    const surroundings = { transport, discovery, watches, keys, slices, policySets: cache.policySets };
    return new RenderSession(source, surroundings, onChange, kept);
  }

  #overridesInput({ metadata: { namespace = '' } }: Policy): RolloutInput {
    const overrides = this.cache.overrides.byIndex(BY_NAMESPACE, namespace);
    const { apiVersion, kind } = KINDS.PolicyOverride;
    return inputOf(
      { apiVersion, kind, namespace },
      overrides.map(({ metadata }) => metadata),
    );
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
  const { uid, labels } = root.metadata;
  const annotations = { ...root.metadata.annotations, [ROLLOUT_MARK_ANNOTATION]: '' };
  return [
    once(root, [uid, labels, annotations, { ...root.spec, rolloutStrategy: undefined }]),
    ...overrides.map((override) => once(override, [override.metadata.name, override.spec])),
  ].join();
}
