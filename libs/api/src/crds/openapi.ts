import { z } from 'zod';

export interface ValidationRule {
  rule: string;
  message: string;
  fieldPath?: string;
}

/** A structural OpenAPI v3 schema, as a CRD holds it. */
export interface OpenApiSchema {
  type?: string;
  description?: string;
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema;
  items?: OpenApiSchema;
  anyOf?: OpenApiSchema[];
  required?: string[];
  nullable?: boolean;
  default?: unknown;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-validations'?: ValidationRule[];
  /** Ours, and left out of CRDs: the values that work, where the server must store any string. */
  knownValues?: string[];
}

type JsonSchema = Omit<OpenApiSchema, 'additionalProperties'> & {
  additionalProperties?: JsonSchema | boolean;
  propertyNames?: unknown;
  $schema?: string;
};

export function toOpenApi(schema: z.ZodType): OpenApiSchema {
  return structural(z.toJSONSchema(schema, { target: 'openapi-3.0' }) as JsonSchema);
}

function structural(source: JsonSchema): OpenApiSchema {
  const { $schema, propertyNames, additionalProperties, anyOf, ...rest } = source;
  if (anyOf) return { ...intOrString(anyOf), ...rest };
  if (!rest.type) return { ...rest, nullable: true, 'x-kubernetes-preserve-unknown-fields': true };

  const schema: OpenApiSchema = rest;
  // zod bounds every integer by what JavaScript can hold, which would only be noise in a CRD.
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.items) schema.items = structural(schema.items);
  if (schema.properties) {
    const fields = Object.entries(schema.properties);
    schema.properties = Object.fromEntries(fields.map(([name, field]) => [name, structural(field)]));
  }
  if (typeof additionalProperties === 'object' && (additionalProperties.type ?? additionalProperties.anyOf)) {
    schema.additionalProperties = structural(additionalProperties);
  } else if (additionalProperties) {
    schema['x-kubernetes-preserve-unknown-fields'] = true;
  }
  return schema;
}

/** The one union that a CRD can hold. The bounds of both branches move up beside it. */
function intOrString(branches: JsonSchema[]): OpenApiSchema {
  const types = branches.map((branch) => branch.type);
  if (types.join() !== 'integer,string') throw new Error(`A CRD cannot hold the union ${types.join(' | ')}`);
  const { type, ...bounds } = Object.assign({}, ...branches.map(structural)) as OpenApiSchema;
  return { ...bounds, anyOf: [{ type: 'integer' }, { type: 'string' }], 'x-kubernetes-int-or-string': true };
}
