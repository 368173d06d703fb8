import { isKind, KINDS } from '#api';
import type { KubeObject, Policy, PolicyOverride, PolicySet } from '#api';
import { Discovery, KubeError, objectKey, type KubeClient } from '#kube';
import {
  copySource,
  createRenderer,
  lookupUser,
  newClusterKey,
  staticObjects,
  throwawayKeys,
} from '#replica';
import type { Copy, CopyRequest, CopySource, HubObjects, Renderer } from '#replica';
import { LookupRefusedError } from '#templates';
import { CliError } from './errors.js';

/** Makes clusters' copies as the hub does, to be looked at. It writes nothing and reads no cluster's key. */
export class LocalCopies {
  /** Secrets in the copies are encrypted with this, which ends with the command. */
  readonly key = newClusterKey();
  readonly #overrides: PolicyOverride[];
  readonly #sets: Map<string, PolicySet>;

  private constructor(
    objects: readonly KubeObject[],
    private readonly objectsFor: (root: Policy) => HubObjects,
  ) {
    const sets = objects.filter((object): object is PolicySet => isKind(object, KINDS.PolicySet));
    const overrides = objects.filter((object): object is PolicyOverride =>
      isKind(object, KINDS.PolicyOverride),
    );
    // As with `kubectl apply`, the last of two documents with one name stands.
    this.#overrides = [...new Map(overrides.map((each) => [objectKey(each.metadata), each])).values()];
    this.#sets = new Map(sets.map((set) => [objectKey(set.metadata), set]));
  }

  /** Overrides, sets and whatever templates look up all come from `objects`, which must have their namespaces. */
  static fromFiles(objects: readonly KubeObject[]): LocalCopies {
    const hub = staticObjects(objects);
    return new LocalCopies(objects, () => hub);
  }

  /** For the policies of one namespace. Templates look objects up with the user's own rights. */
  static async fromHub(client: KubeClient, namespace: string): Promise<LocalCopies> {
    const [overrides, sets] = await Promise.all([
      client.list(KINDS.PolicyOverride, { namespace }),
      client.list(KINDS.PolicySet).catch((error: unknown) => {
        if (!isForbidden(error)) throw error;
        return client.list(KINDS.PolicySet, { namespace });
      }),
    ]);
    const discovery = new Discovery(client);
    return new LocalCopies([...overrides, ...sets], (root) =>
      liveObjects(client, discovery, lookupUser(root)),
    );
  }

  /**
   * Overrides and sets come from `objects`. Templates look in `files` first, and then on the hub.
   *
   * @param isDecided Whether the files say what becomes of an object of the hub, if only by having dropped it.
   */
  static fromBoth(
    objects: readonly KubeObject[],
    files: readonly KubeObject[],
    client: KubeClient,
    isDecided: (object: KubeObject) => boolean,
  ): LocalCopies {
    const discovery = new Discovery(client);
    const local = staticObjects(files);
    const views = new Map<string | undefined, HubObjects>();
    return new LocalCopies(objects, (root) => {
      const user = lookupUser(root);
      const view = views.get(user) ?? layered(local, liveObjects(client, discovery, user), isDecided);
      views.set(user, view);
      return view;
    });
  }

  sourceOf(root: Policy): CopySource {
    return copySource(root, this.#overrides);
  }

  rendererFor(source: CopySource): Renderer {
    return createRenderer(source, {
      objects: this.objectsFor(source.root),
      setMembers: (namespace, name) => this.#sets.get(objectKey({ namespace, name }))?.spec.policies,
      keys: throwawayKeys(this.key),
      now: Date.now,
    });
  }

  async render(
    source: CopySource,
    requests: readonly CopyRequest[],
  ): Promise<{ copies: Copy[]; inputs: [] }> {
    const renderer = this.rendererFor(source);
    const copies: Copy[] = [];
    for (const request of requests) copies.push(await renderer.render(request));
    return { copies, inputs: [] };
  }
}

function layered(
  files: HubObjects,
  live: HubObjects,
  isDecided: (object: KubeObject) => boolean,
): HubObjects {
  return {
    resolve: (apiVersion, kind) => live.resolve(apiVersion, kind),
    async get(resource, name, namespace) {
      const written = await files.get(resource, name, namespace);
      if (written) return written;
      const stored = await live.get(resource, name, namespace);
      return stored && isDecided(stored) ? undefined : stored;
    },
    list: async (resource, namespace) => [
      ...(await live.list(resource, namespace)).filter((object) => !isDecided(object)),
      ...(await files.list(resource, namespace)),
    ],
  };
}

/** `user` is the policy's service account. What that may not read is the policy's fault; the rest is not. */
function liveObjects(client: KubeClient, discovery: Discovery, user: string | undefined): HubObjects {
  const reader = user ? client.impersonating(user) : client;
  const answers = new Map<string, Promise<unknown>>();
  function once<T>(question: unknown[], ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    if (!answers.has(key)) answers.set(key, ask().catch(explain));
    return answers.get(key) as Promise<T>;
  }
  function explain(error: unknown): never {
    if (!isForbidden(error)) throw error;
    if (user && !error.message.includes('cannot impersonate')) throw new LookupRefusedError(error.message);
    throw new CliError(`you lack the rights to read what this policy's hub templates read: ${error.message}`);
  }
  return {
    resolve: (apiVersion, kind) => once([apiVersion, kind], () => discovery.resolve(apiVersion, kind)),
    get: (resource, name, namespace) =>
      once([resource, namespace, name], () => reader.get(resource, { namespace, name })),
    list: (resource, namespace) => once([resource, namespace], () => reader.list(resource, { namespace })),
  };
}

function isForbidden(error: unknown): error is KubeError {
  return error instanceof KubeError && error.status === 403;
}
