import type { KubeObject, Policy, RolloutInput } from '#api';
import { copySource, createRenderer, LookupLog, staticObjects, throwawayKeys } from '#replica';
import type { Copy, CopyRequest, CopySource, Lookups } from '#replica';
import type { Rendered } from '#targeting';
import { keyOf } from '../keys.js';
import type { CopyRendering, DesiredStore } from '../ports.js';
import { MemoryCache } from './cache.js';
import type { MemoryConnection } from './connection.js';

/** The real renderer over a `MemoryStore`. Hub templates can look up ConfigMaps, and nothing else. */
export class MemoryRendering implements CopyRendering {
  readonly #configMaps: MemoryCache<KubeObject>;
  readonly #keys = throwawayKeys({ key: new Uint8Array(32), seed: new Uint8Array(32) });

  constructor(
    private readonly connection: MemoryConnection,
    private readonly desired: DesiredStore,
  ) {
    this.#configMaps = new MemoryCache(connection, 'ConfigMap');
  }

  sourceOf(root: Policy): CopySource {
    return copySource(root, this.desired.cached.PolicyOverride.list());
  }

  async render(source: CopySource, requests: readonly CopyRequest[], kept?: Lookups): Promise<Rendered> {
    const { namespace = '' } = source.root.metadata;
    const configMaps = this.#configMaps.inNamespace(namespace);
    const objects = staticObjects(configMaps);
    let looksUp = false;
    const resolve: typeof objects.resolve = (apiVersion, kind) => {
      looksUp = true;
      return objects.resolve(apiVersion, kind);
    };
    const log = new LookupLog({ ...objects, resolve }, kept);
    const renderer = createRenderer(source, {
      objects: log,
      setMembers: (setNamespace, name) =>
        this.desired.cached.PolicySet.get(`${setNamespace}/${name}`)?.spec.policies,
      keys: this.#keys,
      now: () => this.connection.clock.now(),
    });
    const copies: Copy[] = [];
    for (const request of requests) copies.push(await renderer.render(request));
    const input = { apiVersion: 'v1', kind: 'ConfigMap', namespace, version: versionOf(configMaps) };
    return { copies, inputs: looksUp ? [input] : [], lookups: () => log.lookups() };
  }

  async isCurrent(_: CopySource, [input]: readonly RolloutInput[]): Promise<boolean> {
    if (!input) return true;
    const { kind, namespace = '', version } = input;
    const live = await this.connection.send({ verb: 'list', kind, key: namespace }, (store) =>
      store.list(kind, namespace),
    );
    return versionOf(live) === version;
  }

  onChange(listener: (namespace: string, policy: string) => void): void {
    const changed = (next: KubeObject | undefined, previous: KubeObject | undefined): void => {
      const { namespace = '' } = ((next ?? previous) as KubeObject).metadata;
      for (const { metadata } of this.desired.cached.Policy.inNamespace(namespace))
        listener(namespace, metadata.name);
    };
    this.#configMaps.onChange(changed);
  }

  /** It keeps nothing of a policy. */
  forget(): void {}
}

function versionOf(objects: readonly KubeObject[]): string {
  return objects
    .map((object) => `${keyOf(object)}@${object.metadata.resourceVersion}`)
    .sort()
    .join();
}
