import type { KubeObject } from '../kinds/common.js';
import { LABELS } from '../names.js';
import { CUSTOM_KINDS, groupOf, KINDS } from '../resources.js';
import { CATALOG, type CustomKind, type PrinterColumn } from './catalog.js';
import { toOpenApi, type OpenApiSchema } from './openapi.js';

export type CustomResourceDefinition = KubeObject & {
  spec: {
    group: string;
    scope: 'Namespaced' | 'Cluster';
    names: { kind: string; listKind: string; plural: string; singular: string; shortNames?: string[] };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      subresources?: { status: object };
      additionalPrinterColumns: PrinterColumn[];
      schema: { openAPIV3Schema: OpenApiSchema };
    }[];
  };
};

const AGE: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** Every CRD, for hub and managed clusters alike. */
export function customResourceDefinitions(): CustomResourceDefinition[] {
  return (Object.keys(CATALOG) as CustomKind[]).map(customResourceDefinition);
}

export function customResourceDefinition(kind: CustomKind): CustomResourceDefinition {
  const { apiVersion, plural, namespaced } = CUSTOM_KINDS[kind];
  const { shortNames, columns = [], template } = CATALOG[kind];
  const group = groupOf(apiVersion);
  const schema = servedSchema(kind);
  return {
    apiVersion: KINDS.CustomResourceDefinition.apiVersion,
    kind: KINDS.CustomResourceDefinition.kind,
    metadata: {
      name: `${plural}.${group}`,
      ...(template && { labels: { [LABELS.policyType]: 'template' } }),
    },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames && { shortNames }),
      },
      versions: [
        {
          name: apiVersion.slice(group.length + 1),
          served: true,
          storage: true,
          ...(schema.properties?.status && { subresources: { status: {} } }),
          additionalPrinterColumns: [...columns, AGE],
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}

/** The API server checks `apiVersion`, `kind` and `metadata` itself, and refuses a CRD that describes them. */
function servedSchema(kind: CustomKind): OpenApiSchema {
  const { required = [], ...schema } = withoutKnownValues(toOpenApi(CATALOG[kind].schema));
  const ownRequired = required.filter((name) => !['apiVersion', 'kind', 'metadata'].includes(name));
  return {
    ...schema,
    properties: { ...schema.properties, metadata: { type: 'object' } },
    ...(ownRequired.length > 0 && { required: ownRequired }),
  };
}

function withoutKnownValues(schema: OpenApiSchema): OpenApiSchema {
  const json = JSON.stringify(schema, (key, value: unknown) => (key === 'knownValues' ? undefined : value));
  return JSON.parse(json) as OpenApiSchema;
}
