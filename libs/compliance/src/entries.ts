import { ANNOTATIONS, isRecord, type ConfigurationPolicy } from '#api';
import { field } from './comparison/fields.js';
import type { Identifier, Entry } from './entry.js';
import { PolicyFault, TEMPLATE_ERROR } from './findings.js';
import type { Renderer } from './rendering.js';

/** The policy's entries. Undefined if it has neither list nor text, which is not the same as an empty list. */
export async function readEntries(
  policy: ConfigurationPolicy,
  renderer: Renderer,
): Promise<Entry[] | undefined> {
  const { 'object-templates': list, 'object-templates-raw': raw } = policy.spec;
  const hubError = policy.metadata.annotations?.[ANNOTATIONS.hubTemplatesError];
  if (hubError) throw new PolicyFault('Error processing hub templates', hubError);
  renderer.refuseHubTemplates(policy.spec);

  if (!raw?.trim()) {
    return list?.map((item, index) => toEntry(item, { index, rendered: false, sensitive: false }, renderer));
  }
  if (list?.length) {
    throw new PolicyFault(TEMPLATE_ERROR, 'set exactly one of object-templates and object-templates-raw');
  }
  const { value, sensitive } = await renderer.renderRaw(raw);
  const items: unknown = value ?? [];
  if (!Array.isArray(items)) {
    throw new PolicyFault(
      TEMPLATE_ERROR,
      'Error parsing object-templates-raw YAML: it must be a list of entries',
    );
  }
  return items.map((item, index) => toEntry(item, { index, rendered: true, sensitive }, renderer));
}

function toEntry(
  item: unknown,
  origin: Pick<Entry, 'index' | 'rendered' | 'sensitive'>,
  renderer: Renderer,
): Entry {
  const given = field(item, 'objectDefinition');
  const definition = isRecord(given) ? given : {};
  const type = complianceType(text(item, 'complianceType'));
  const identifier = (key: string): Identifier => {
    const value = text(definition.metadata, key);
    const templated = !origin.rendered && renderer.changes(value);
    return { templated, literal: templated ? undefined : value };
  };
  return {
    ...origin,
    type,
    exactMetadata: complianceType(text(item, 'metadataComplianceType') ?? type) === 'mustonlyhave',
    definition,
    name: identifier('name'),
    namespace: identifier('namespace'),
    objectSelector: field(item, 'objectSelector'),
    serviceAccountSelector: field(item, 'serviceAccountSelector'),
    recreateOption: text(item, 'recreateOption'),
    recordDiff: text(item, 'recordDiff'),
  };
}

function complianceType(written: string | undefined): Entry['type'] {
  const type = written?.toLowerCase();
  return type === 'mustonlyhave' || type === 'mustnothave' ? type : 'musthave';
}

/** A string field without the space around it, which block scalars leave. Undefined if there is none. */
export function text(object: unknown, key: string): string | undefined {
  const value = field(object, key);
  return (typeof value === 'string' && value.trim()) || undefined;
}
