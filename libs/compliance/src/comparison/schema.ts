import { groupOf, isRecord } from '#api';

/** What a comparison needs of an OpenAPI schema. It may hold cycles. */
export interface Schema {
  properties?: Map<string, Schema>;
  /** For the keys of a map that `properties` does not list. */
  values?: Schema;
  items?: Schema;
  /** The fields that tell a list's items apart. */
  listKeys?: string[];
  default?: unknown;
  isQuantity?: boolean;
}

interface OpenApiSchema {
  $ref?: string;
  allOf?: OpenApiSchema[];
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema | boolean;
  items?: OpenApiSchema;
  default?: unknown;
  pattern?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-patch-merge-key'?: string;
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
}

/** What an API server serves under `/openapi/v3` for one group and version. */
export interface OpenApiDocument {
  components?: { schemas?: Record<string, OpenApiSchema> };
}

const QUANTITY_TYPE = 'io.k8s.apimachinery.pkg.api.resource.Quantity';
/** A CRD cannot refer to that type, so generators write out a pattern with its suffixes. */
const QUANTITY_SUFFIXES = '[KMGTPE]i';

/** The schema of each kind of `apiVersion`. Nothing of the document, which is mostly prose, is held on to. */
export function schemasIn(document: OpenApiDocument, apiVersion: string): Map<string, Schema> {
  const components = new Map(Object.entries(document.components?.schemas ?? {}));
  const known = new Map<string, Schema>([[QUANTITY_TYPE, { isQuantity: true }]]);
  const named = (name: string): Schema => {
    const earlier = known.get(name);
    if (earlier) return earlier;
    const schema: Schema = {};
    known.set(name, schema);
    return Object.assign(schema, convert(components.get(name), named));
  };
  const kinds = new Map<string, Schema>();
  for (const [name, component] of components) {
    for (const { group, version, kind } of component['x-kubernetes-group-version-kind'] ?? []) {
      if (group === groupOf(apiVersion) && version === apiVersion.split('/').at(-1))
        kinds.set(kind, named(name));
    }
  }
  return kinds;
}

/** The schema of a version of a CustomResourceDefinition. */
export function customSchema(openAPIV3Schema: unknown): Schema {
  return convert(openAPIV3Schema, () => ({}));
}

function convert(given: unknown, named: (name: string) => Schema): Schema {
  if (!isRecord(given)) return {};
  const node: OpenApiSchema = given;
  const reference = node.$ref ?? node.allOf?.[0]?.$ref;
  if (reference) return named(reference.slice(reference.lastIndexOf('/') + 1));
  const { properties, additionalProperties, items } = node;
  // Before Kubernetes 1.30 most built-in lists declared only the key of a strategic merge patch.
  const mergeKey = node['x-kubernetes-patch-merge-key'];
  return {
    properties:
      properties && new Map(Object.entries(properties).map(([key, item]) => [key, convert(item, named)])),
    values: isRecord(additionalProperties) ? convert(additionalProperties, named) : undefined,
    items: items && convert(items, named),
    listKeys: node['x-kubernetes-list-map-keys'] ?? (mergeKey ? [mergeKey] : undefined),
    default: node.default,
    isQuantity: node.pattern?.includes(QUANTITY_SUFFIXES),
  };
}
