import type { CustomResourceDefinition } from './definitions.js';

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
}

/** Whether an installed CRD has every field of ours. A server drops the others from what it stores. */
export function servesAllOf(live: CustomResourceDefinition, wanted: CustomResourceDefinition): boolean {
  return wanted.spec.versions.every(({ name, schema }) => {
    const version = live.spec.versions.find((each) => each.name === name && each.served);
    return hasFields(version?.schema.openAPIV3Schema, schema.openAPIV3Schema);
  });
}

function hasFields(live: Schema | undefined, { properties = {}, items }: Schema): boolean {
  if (!live || (items && !hasFields(live.items, items))) return false;
  return Object.entries(properties).every(([name, field]) => hasFields(live.properties?.[name], field));
}
