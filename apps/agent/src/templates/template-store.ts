import {
  digest,
  GATEKEEPER_CONSTRAINTS_GROUP,
  groupOf,
  KINDS,
  LABELS,
  PRUNE_FINALIZER,
  readableByOcm,
  sameJson,
} from '#api';
import type { ObjectMeta, Resource, Unstructured } from '#api';
import { refusalFor } from '#compliance';
import { KubeError } from '#kube';
import { sleep } from '#scheduling';
import type { Cache } from '../cluster/port.js';
import type { Context } from '../context.js';
import { recordOf, textOf } from '../fields.js';
import { TemplateFault } from './template-result.js';
import { foreignKindsInUse, isNative, isTemplateKind, NATIVE_KINDS } from './template-kinds.js';

const SYNC_PATIENCE_MS = 5000;
const STRICT = { strict: true };
const APPLIED_ANNOTATION = 'tranche.dev/applied';
/** What 0.1.0 marked its templates with. */
const ORIGIN_ANNOTATION = 'tranche.dev/cluster-uid';

type Typed = Pick<Resource, 'apiVersion' | 'kind'>;

function kindKey({ apiVersion, kind }: Typed): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

/** Whether a Tranche agent wrote this template, and did not merely find it. */
export function wasApplied({ metadata: { annotations = {} } }: Unstructured): boolean {
  return APPLIED_ANNOTATION in annotations || ORIGIN_ANNOTATION in annotations;
}

/** The templates as objects on the agent's own cluster, with a cache for each kind in use. */
export class TemplateStore {
  readonly #caches = new Map<string, Cache<Unstructured>>();
  /** By UID: what we last wrote, and the generation that it became. Another generation is someone's edit. */
  readonly #applied = new Map<string | undefined, { digest: string; generation?: number }>();

  /** `onChange` hears of others' changes, for the object before and the object after. */
  constructor(
    private readonly context: Context,
    private readonly onChange: (object: Unstructured, exists: boolean) => void,
  ) {}

  async start(): Promise<void> {
    for (const resource of NATIVE_KINDS) this.#open(resource);
    await this.#open(KINDS.ConfigurationPolicy).synced;
    // 0.1.0 wrote times that OCM's controller cannot read, also in templates that no pass will write again.
    for (const template of this.all(KINDS.ConfigurationPolicy)) {
      await this.saveStatus(template, recordOf(template.status)).catch((err: unknown) =>
        this.context.log.warn({ template: template.metadata.name, err }, 'cannot mend a status'),
      );
    }
  }

  /** Finds the foreign templates of earlier runs, which no replica may name any more. */
  async findForeign(): Promise<void> {
    for (const resource of await foreignKindsInUse(this.context)) this.#open(resource);
  }

  /** The replica that an object belongs to. */
  ownerOf({ metadata }: Unstructured): string | undefined {
    const isOurs = metadata.namespace ?? metadata.labels?.[LABELS.clusterNamespace];
    if (isOurs !== this.context.clusterName) return undefined;
    const reference = metadata.ownerReferences?.find(({ kind }) => kind === KINDS.Policy.kind);
    return metadata.labels?.[LABELS.policy] ?? reference?.name;
  }

  ownedBy(replicaName: string): Unstructured[] {
    return [...this.#caches.values()].flatMap((cache) => cache.byIndex('owner', replicaName));
  }

  all(type: Typed): Unstructured[] {
    return this.#caches.get(kindKey(type))?.list() ?? [];
  }

  get(type: Typed, name: string): Unstructured | undefined {
    const cache = this.#caches.get(kindKey(type));
    return cache?.get({ name, namespace: cache.resource.namespaced ? this.context.clusterName : undefined });
  }

  /** Checks that a kind may be a template, and fills its cache. */
  async prepare({ apiVersion, kind }: Typed): Promise<Resource> {
    const resource = await this.context.cluster.objects.resolve(apiVersion, kind);
    if (!resource) {
      throw new TemplateFault(
        `Mapping not found, please check if you have CRD deployed for ${kind} (${apiVersion})`,
      );
    }
    if (!this.#caches.has(kindKey(resource)) && !(await isTemplateKind(this.context, resource))) {
      throw new TemplateFault(`policy-template kind is not supported: ${kind} (${apiVersion})`);
    }
    const cache = this.#open(resource);
    const { clock, stopping } = this.context;
    if (!cache.hasSynced) await Promise.race([cache.synced, sleep(clock, SYNC_PATIENCE_MS, stopping)]);
    if (!cache.hasSynced)
      throw cache.health.error ?? new Error(`${resource.plural} could not be listed in time`);
    return resource;
  }

  /** Closes the caches of foreign kinds that no policy names or has objects of. */
  closeUnused(named: Typed[]): void {
    const wanted = new Set([...NATIVE_KINDS, ...named].map(kindKey));
    for (const [key, cache] of this.#caches) {
      if (wanted.has(key) || !cache.hasSynced || !cache.indexValues('owner').next().done) continue;
      cache.stop();
      this.#caches.delete(key);
    }
  }

  /** Makes the object what the policy says, unless it is that already. */
  async apply(resource: Resource, definition: Unstructured): Promise<Unstructured> {
    const { writer, clusterName } = this.context;
    const live = this.get(resource, definition.metadata.name);
    const metadata = {
      ...definition.metadata,
      namespace: resource.namespaced ? clusterName : undefined,
      annotations: { ...definition.metadata.annotations, [APPLIED_ANNOTATION]: 'true' },
    };
    const wanted = digest(definition);
    const applied = this.#applied.get(live?.metadata.uid);
    const isApplied = applied?.digest === wanted && applied.generation === live?.metadata.generation;
    if (live && isApplied && hasLabels(live.metadata, metadata)) return live;
    try {
      const stored = live
        ? await writer.update(resource, replacing(live, { ...definition, metadata }), STRICT)
        : await writer.create(resource, { ...definition, metadata }, STRICT);
      this.#applied.set(stored.metadata.uid, { digest: wanted, generation: stored.metadata.generation });
      return this.#absorb(stored);
    } catch (error) {
      const isFault = error instanceof KubeError && error.status !== 409 && error.status !== 404;
      if (!isFault || !refusalFor(error)) throw error;
      throw new TemplateFault(`Failed to ${live ? 'update' : 'create'} policy template: ${error.message}`);
    }
  }

  /** A status that differs only in its time is not worth a write, unless an interval is counted from it. */
  async saveStatus(object: Unstructured, given: object): Promise<void> {
    const status = readableByOcm(given);
    const live = this.get(object, object.metadata.name);
    if (!live || live.metadata.uid !== object.metadata.uid) return;
    const timeless = recordOf(live.spec).evaluationInterval ? {} : { lastEvaluated: undefined };
    if (sameJson({ ...recordOf(live.status), ...timeless }, { ...status, ...timeless })) return;
    this.#absorb(await this.context.writer.setStatus(this.#resourceOf(live), live, status));
  }

  /** A merge patch, made only if the object is still as given. */
  async patch(object: Unstructured, change: { metadata?: object; spec?: object }): Promise<Unstructured> {
    return this.#absorb(await this.context.writer.patch(this.#resourceOf(object), object, change));
  }

  /** Makes another controller's template only inform. */
  async disarm(object: Unstructured): Promise<void> {
    const { remediationAction, enforcementAction } = recordOf(object.spec);
    if (groupOf(object.apiVersion) === GATEKEEPER_CONSTRAINTS_GROUP) {
      const isMild = /^(warn|dryrun)$/.test(textOf(enforcementAction));
      if (!isMild) await this.patch(object, { spec: { enforcementAction: 'warn' } });
    } else if (textOf(remediationAction).toLowerCase() === 'enforce') {
      await this.patch(object, { spec: { remediationAction: 'inform' } });
    }
  }

  async setFinalizer(object: Unstructured, wanted: boolean): Promise<Unstructured> {
    const present = object.metadata.finalizers?.includes(PRUNE_FINALIZER) ?? false;
    if (present === wanted) return object;
    const finalizers = [...otherFinalizers(object), ...(wanted ? [PRUNE_FINALIZER] : [])];
    return this.patch(object, { metadata: { finalizers } });
  }

  async remove(object: Unstructured): Promise<void> {
    const { metadata } = object;
    if (isNative(object)) await this.setFinalizer(this.get(object, metadata.name) ?? object, false);
    await this.context.writer.delete(this.#resourceOf(object), object);
    this.#caches.get(kindKey(object))?.forget(metadata);
  }

  #absorb(object: Unstructured): Unstructured {
    this.#caches.get(kindKey(object))?.absorb(object);
    return object;
  }

  #resourceOf(object: Unstructured): Resource {
    const resource = this.#caches.get(kindKey(object))?.resource;
    if (!resource) throw new Error(`${object.kind} is no longer watched`);
    return resource;
  }

  #open(resource: Resource): Cache<Unstructured> {
    const open = this.#caches.get(kindKey(resource));
    if (open) return open;
    const cache = this.context.cluster.follow<Unstructured>(resource, {
      namespace: this.context.clusterName,
      indexes: { owner: (object) => [this.ownerOf(object) ?? []].flat() },
    });
    cache.onChange((next, previous, source) => {
      if (!next) this.#applied.delete(previous?.metadata.uid);
      if (source === 'write') return;
      // A restore of etcd reuses generations, and shows as an addition.
      if (!previous) this.#applied.delete(next?.metadata.uid);
      if (previous) this.onChange(previous, false);
      if (next) this.onChange(next, true);
    });
    this.#caches.set(kindKey(resource), cache);
    return cache;
  }
}

function hasLabels(live: ObjectMeta, { labels = {} }: ObjectMeta): boolean {
  return Object.entries(labels).every(([key, value]) => live.labels?.[key] === value);
}

function otherFinalizers({ metadata }: Unstructured): string[] {
  return (metadata.finalizers ?? []).filter((name) => name !== PRUNE_FINALIZER);
}

/** A policy's own template needs no finalizer: the policy prunes, and deleting the template by hand must not. */
function replacing(live: Unstructured, wanted: Unstructured): Unstructured {
  const finalizers = isNative(live) ? otherFinalizers(live) : live.metadata.finalizers;
  const { resourceVersion } = live.metadata;
  return { ...wanted, status: live.status, metadata: { ...wanted.metadata, resourceVersion, finalizers } };
}
