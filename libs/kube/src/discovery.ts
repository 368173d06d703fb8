import type { Resource } from '#api';
import type { KubeClient } from './client.js';
import { isNotServed, KubeError } from './errors.js';
import { apiPath } from './paths.js';

export interface ServedResource extends Resource {
  verbs: string[];
  shortNames: string[];
  hasStatus: boolean;
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean; verbs?: string[]; shortNames?: string[] }[];
}

interface Group {
  name: string;
  versions: { groupVersion: string }[];
  preferredVersion: { groupVersion: string };
}

/** Finds how a server serves a kind. "Not served" is `undefined`; "could not ask" is a `KubeError`. */
export class Discovery {
  readonly #known = new Map<string, ServedResource[]>();
  readonly #asking = new Map<string, Promise<ServedResource[]>>();

  constructor(private readonly client: KubeClient) {}

  /** A hit is remembered. A miss asks again, so a CRD is found as soon as it is served. */
  async resolve(apiVersion: string, kind: string): Promise<ServedResource | undefined> {
    const isWanted = (resource: Resource): boolean => resource.kind === kind;
    return this.#known.get(apiVersion)?.find(isWanted) ?? (await this.#refresh(apiVersion)).find(isWanted);
  }

  /** Call this when a request for a resolved kind fails as not served. */
  forget(apiVersion: string): void {
    this.#known.delete(apiVersion);
  }

  /** Resolves what `kubectl` takes for a type: `Deployment`, `deploy` or `deployments.apps`. */
  async find(type: string): Promise<ServedResource | undefined> {
    const [name = '', ...groupParts] = type.toLowerCase().split('.');
    const group = groupParts.join('.');
    // A group's preferred version comes first, but need not have all of its kinds.
    const versions = (await this.#groups())
      .filter((candidate) => !group || candidate.name === group)
      .flatMap((candidate) => [candidate.preferredVersion, ...candidate.versions])
      .map(({ groupVersion }) => groupVersion);
    const answers = await Promise.allSettled(
      [...new Set(group ? versions : ['v1', ...versions])].map((apiVersion) => this.#refresh(apiVersion)),
    );
    const found = answers
      .flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
      .find(({ kind, plural, shortNames }) => [kind.toLowerCase(), plural, ...shortNames].includes(name));
    const failure = answers.find((answer) => answer.status === 'rejected');
    if (!found && failure) throw failure.reason;
    return found;
  }

  #refresh(apiVersion: string): Promise<ServedResource[]> {
    let answer = this.#asking.get(apiVersion);
    if (!answer) {
      answer = this.#ask(apiVersion).finally(() => this.#asking.delete(apiVersion));
      this.#asking.set(apiVersion, answer);
    }
    return answer;
  }

  async #ask(apiVersion: string): Promise<ServedResource[]> {
    if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/.test(apiVersion)) return [];
    try {
      const list = await this.client.request<ResourceList>({ path: apiPath(apiVersion) });
      const served = servedResources(apiVersion, list);
      this.#known.set(apiVersion, served);
      return served;
    } catch (error) {
      if (!isNotServed(error)) throw error;
    }
    // A proxy answers 404 too. Only the server's own list of groups shows that a version is absent.
    const versions = (await this.#groups()).flatMap((group) => group.versions);
    if (apiVersion === 'v1' || versions.some(({ groupVersion }) => groupVersion === apiVersion)) {
      throw new KubeError(
        `${this.client.server} lists ${apiVersion} but does not describe it`,
        503,
        'Unknown',
      );
    }
    this.forget(apiVersion);
    return [];
  }

  async #groups(): Promise<Group[]> {
    return (await this.client.request<{ groups: Group[] }>({ path: '/apis' })).groups;
  }
}

function servedResources(apiVersion: string, { resources }: ResourceList): ServedResource[] {
  return resources
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced, verbs = [], shortNames = [] }) => ({
      apiVersion,
      kind,
      plural: name,
      namespaced,
      verbs,
      shortNames,
      hasStatus: resources.some((other) => other.name === `${name}/status`),
    }));
}
