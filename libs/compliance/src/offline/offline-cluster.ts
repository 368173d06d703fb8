import { groupOf, isKind, KINDS, OLM_KINDS, type KubeObject, type Resource } from '#api';
import { foldStringData } from '../comparison/objects.js';
import { field } from '../comparison/fields.js';
import { customSchema, type Schema } from '../comparison/schema.js';
import { text } from '../entries.js';
import type { ManagedFields } from '../field-managers.js';
import type { ClusterReader } from '../port.js';
import { KNOWN_KINDS } from './built-in-kinds.js';

/**
 * A cluster that consists of the given objects. It serves the built-in kinds, OLM's, and those of any CRDs among
 * them. Only those CRDs give it schemas, and its dry run neither fills in defaults nor refuses anything.
 */
export class OfflineCluster implements ClusterReader {
  readonly #served: (Resource & { schema?: Schema })[];
  /** By group and kind, then by namespace and name. */
  readonly #objects = new Map<string, Map<string, KubeObject>>();
  /** The objects that were left out, because their kind is not served. */
  readonly unserved: KubeObject[] = [];

  /** As with `kubectl apply`, an object that names no namespace goes to `defaultNamespace`. */
  constructor(objects: readonly KubeObject[], defaultNamespace = 'default') {
    const definitions = objects.filter((object) => isKind(object, KINDS.CustomResourceDefinition));
    this.#served = [...KNOWN_KINDS, ...definitions.flatMap(resourcesOf), ...Object.values(OLM_KINDS)];
    this.#addNamespace('default');
    for (const object of objects) {
      const resource = this.#served.find((served) => isKind(object, served));
      if (!resource) this.unserved.push(object);
      else this.#add(object, resource.namespaced ? object.metadata.namespace || defaultNamespace : undefined);
    }
  }

  resolve(apiVersion: string, kind: string): Promise<Resource | undefined> {
    return Promise.resolve(
      this.#served.find((served) => served.apiVersion === apiVersion && served.kind === kind),
    );
  }

  schemaOf(resource: Resource): Promise<Schema | undefined> {
    return Promise.resolve(this.#served.find((served) => served === resource)?.schema);
  }

  get(resource: Resource, name: string, namespace?: string): Promise<KubeObject | undefined> {
    return Promise.resolve(this.#ofKind(resource).get(keyOf(name, namespace)));
  }

  list(resource: Resource, namespace?: string): Promise<KubeObject[]> {
    const all = [...this.#ofKind(resource).values()];
    return Promise.resolve(all.filter(({ metadata }) => !namespace || metadata.namespace === namespace));
  }

  managedFields(): Promise<ManagedFields[]> {
    return Promise.resolve([]);
  }

  dryRunUpdate(_resource: Resource, object: KubeObject): Promise<KubeObject> {
    return Promise.resolve(object);
  }

  #add(object: KubeObject, namespace: string | undefined): void {
    const { namespace: written, ...metadata } = object.metadata;
    const stored = isKind(object, KINDS.Secret) ? foldStringData(object) : object;
    this.#ofKind(object).set(keyOf(metadata.name, namespace), {
      ...stored,
      metadata: namespace ? { ...metadata, namespace } : metadata,
    });
    if (namespace) this.#addNamespace(namespace);
  }

  /** A namespace that holds an object exists, though the files may not list it. */
  #addNamespace(name: string): void {
    if (this.#ofKind(KINDS.Namespace).has(keyOf(name))) return;
    this.#add({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, undefined);
  }

  #ofKind({ apiVersion, kind }: { apiVersion: string; kind: string }): Map<string, KubeObject> {
    const key = `${groupOf(apiVersion)}/${kind}`;
    const objects = this.#objects.get(key) ?? new Map<string, KubeObject>();
    this.#objects.set(key, objects);
    return objects;
  }
}

function keyOf(name: string, namespace = ''): string {
  return `${namespace}/${name}`;
}

function resourcesOf(definition: KubeObject): (Resource & { schema: Schema })[] {
  const spec = field(definition, 'spec');
  const [names, versions] = [field(spec, 'names'), field(spec, 'versions')];
  const [group, kind, plural] = [text(spec, 'group'), text(names, 'kind'), text(names, 'plural')];
  if (!group || !kind || !plural || !Array.isArray(versions)) return [];
  const namespaced = text(spec, 'scope') !== 'Cluster';
  return versions
    .filter((version) => field(version, 'served') !== false)
    .map((version) => ({
      apiVersion: `${group}/${text(version, 'name')}`,
      kind,
      plural,
      namespaced,
      schema: customSchema(field(field(version, 'schema'), 'openAPIV3Schema')),
    }));
}
