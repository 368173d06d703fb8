import type { OpenApiSchema } from '../crds/openapi.js';
import { isRecord } from '../json.js';

/** The schema of one field of an object, if the object may have that field. */
export function fieldSchema(schema: OpenApiSchema, name: string): OpenApiSchema | undefined {
  const { properties = {}, additionalProperties } = schema;
  return Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
}

/** A copy with what the API server does before it validates: null fields dropped, defaults filled in. */
export function applyDefaults(value: unknown, schema: OpenApiSchema): unknown {
  const { items, properties = {} } = schema;
  if (Array.isArray(value)) return items ? value.map((item) => applyDefaults(item, items)) : value;
  if (typeof value === 'bigint' && (schema.type ?? schema.anyOf)) return Number(value);
  if (!isRecord(value)) return value;

  const fields = new Map(Object.entries(value));
  for (const [name, property] of Object.entries(properties)) {
    if (property.default !== undefined) fields.set(name, fields.get(name) ?? property.default);
  }
  for (const [name, field] of fields) {
    const own = fieldSchema(schema, name);
    if (field === undefined || (field === null && own && !own.nullable)) fields.delete(name);
    else if (own) fields.set(name, applyDefaults(field, own));
  }
  return Object.fromEntries(fields);
}
