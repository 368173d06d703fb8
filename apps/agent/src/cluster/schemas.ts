import type { Resource } from '#api';
import { schemasIn, type OpenApiDocument, type Schema } from '#compliance';
import { KubeError, type KubeClient } from '#kube';
import type { Clock } from '#scheduling';

/** How long an edit of a CRD's schema may go unnoticed. */
const INDEX_LIFE_MS = 10_000;

/** Each document's address ends in a hash of its content. */
interface Index {
  paths?: Partial<Record<string, { serverRelativeURL?: string }>>;
}

/** The OpenAPI v3 schemas that a cluster publishes. A document is read again only when it has changed. */
export class Schemas {
  #index?: { atMs: number; reply: Promise<Index | undefined> };
  readonly #documents = new Map<string, { address: string; kinds: Promise<Map<string, Schema>> }>();

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
  ) {}

  /** A miss asks again, since a new CRD is served a moment before its schema is. */
  async of(resource: Resource): Promise<Schema | undefined> {
    try {
      return (await this.#lookUp(resource, INDEX_LIFE_MS)) ?? (await this.#lookUp(resource, 0));
    } catch (error) {
      this.#index = undefined;
      this.#documents.delete(resource.apiVersion);
      throw error;
    }
  }

  async #lookUp({ apiVersion, kind }: Resource, maxAgeMs: number): Promise<Schema | undefined> {
    if (!this.#index || this.clock.monotonic() - this.#index.atMs >= maxAgeMs) {
      this.#index = { atMs: this.clock.monotonic(), reply: this.#read<Index>('') };
    }
    const name = `${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
    const address = (await this.#index.reply)?.paths?.[name]?.serverRelativeURL;
    if (!address) return undefined;
    let known = this.#documents.get(apiVersion);
    if (known?.address !== address) {
      const kinds = this.#read<OpenApiDocument>(`/${name}`).then((read = {}) => schemasIn(read, apiVersion));
      this.#documents.set(apiVersion, (known = { address, kinds }));
    }
    return (await known.kinds).get(kind);
  }

  /** Only a definite no means that there is none: lists are paired differently without a schema. */
  async #read<T>(path: string): Promise<T | undefined> {
    try {
      return await this.client.request<T>({ path: `/openapi/v3${path}` });
    } catch (error) {
      if (error instanceof KubeError && (error.status === 403 || error.status === 404)) return undefined;
      throw error;
    }
  }
}
