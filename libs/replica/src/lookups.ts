import { ROLLOUT_LIMITS, stringifyJson, type KubeObject, type Resource } from '#api';
import type { HubObjects, Lookups } from './types.js';

/** Notes what templates are told, and tells them `kept` in place of what the hub holds now. */
export class LookupLog implements HubObjects {
  readonly #answers = new Map<string, readonly KubeObject[]>();

  constructor(
    private readonly live: HubObjects,
    private readonly kept: Lookups = {},
  ) {}

  /** Undefined if they are too big to keep. */
  lookups(): Lookups | undefined {
    const lookups: Record<string, KubeObject[]> = {};
    let bytes = 0;
    for (const [question, objects] of this.#answers) {
      const lean = objects.map((object) => ({
        ...object,
        metadata: { ...object.metadata, managedFields: undefined },
      }));
      bytes += Buffer.byteLength(stringifyJson([question, lean]));
      if (bytes > ROLLOUT_LIMITS.lookupBytes) return undefined;
      lookups[question] = lean;
    }
    return lookups;
  }

  resolve(apiVersion: string, kind: string): Promise<Resource | undefined> {
    return this.live.resolve(apiVersion, kind);
  }

  async get(
    resource: Resource,
    name: string,
    namespace: string | undefined,
  ): Promise<KubeObject | undefined> {
    const [object] = await this.#answer(resource, `${namespace ?? ''}/${name}`, async () => {
      const found = await this.live.get(resource, name, namespace);
      return found ? [found] : [];
    });
    return object;
  }

  list(resource: Resource, namespace: string | undefined): Promise<readonly KubeObject[]> {
    return this.#answer(resource, namespace ?? '', () => this.live.list(resource, namespace));
  }

  async #answer(
    { apiVersion, kind }: Resource,
    where: string,
    ask: () => Promise<readonly KubeObject[]>,
  ): Promise<readonly KubeObject[]> {
    const question = `${apiVersion} ${kind} ${where}`;
    const objects = this.kept[question] ?? (await ask());
    this.#answers.set(question, objects);
    return objects;
  }
}
