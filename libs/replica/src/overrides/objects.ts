import { isKind, isRecord, KINDS } from '#api';
import { hasTemplate } from '#templates';
import { parseYaml, stringifyYaml, YamlError } from '#templates/yaml';
import { CopyFault } from '../fault.js';
import { valueAt } from '../json.js';
import { templatesDisabled } from '../metadata.js';
import type { Definition } from '../stage.js';

const LISTED = 'object-templates';
const RAW = 'object-templates-raw';

/** Whether the template's objects exist only once the cluster has rendered them. */
export function hidesObjects(definition: Definition): boolean {
  return (
    isKind(definition, KINDS.ConfigurationPolicy) &&
    hasTemplate(valueAt(definition, ['spec', RAW]), 'managed') &&
    !templatesDisabled(valueAt(definition, ['metadata', 'annotations']))
  );
}

/** Puts each object that a template manages through `change`. Returns the same template if none changes. */
export function mapObjects(definition: Definition, change: (object: unknown) => unknown): Definition {
  const { spec } = definition;
  if (!isKind(definition, KINDS.ConfigurationPolicy) || !isRecord(spec)) return definition;
  const listed = mapEntries(spec[LISTED], change);
  const raw = typeof spec[RAW] === 'string' ? mapEntries(parseRaw(spec[RAW]), change) : undefined;
  if (!listed && !raw) return definition;
  return {
    ...definition,
    spec: { ...spec, ...(listed && { [LISTED]: listed }), ...(raw && { [RAW]: stringifyYaml(raw) }) },
  };
}

/** Undefined if no entry changes. */
function mapEntries(entries: unknown, change: (object: unknown) => unknown): unknown[] | undefined {
  if (!Array.isArray(entries)) return undefined;
  const changed = entries.map((entry: unknown) => {
    if (!isRecord(entry) || !isRecord(entry.objectDefinition)) return entry;
    const objectDefinition = change(entry.objectDefinition);
    return objectDefinition === entry.objectDefinition ? entry : { ...entry, objectDefinition };
  });
  return changed.some((entry, index) => entry !== entries[index]) ? changed : undefined;
}

function parseRaw(text: string): unknown {
  try {
    return parseYaml(text, 'manifest');
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new CopyFault(`${RAW} is not valid YAML, so no override can be applied to it: ${error.message}`);
  }
}

export function describeObject(object: unknown): string {
  const text = (...path: string[]): string[] => {
    const value = valueAt(object, path);
    return typeof value === 'string' ? [value] : [];
  };
  const name = [...text('metadata', 'namespace'), ...text('metadata', 'name')].join('/');
  return `${text('kind')[0] ?? 'object'} ${name}`.trim();
}
