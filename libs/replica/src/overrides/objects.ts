import { isKind, isRecord, KINDS } from '#api';
import { hasTemplate, type Awaitable } from '#templates';
import { parseYamlInTurns, stringifyYaml, YamlError } from '#templates/yaml';
import { CopyFault } from '../fault.js';
import { valueAt } from '../json.js';
import { templatesDisabled } from '../metadata.js';
import type { Pass } from '../pass.js';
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

type Change = (object: unknown) => Awaitable<unknown>;

/** Puts each object that a template manages through `change`. Returns the same template if none changes. */
export async function mapObjects(definition: Definition, pass: Pass, change: Change): Promise<Definition> {
  const { spec } = definition;
  if (!isKind(definition, KINDS.ConfigurationPolicy) || !isRecord(spec)) return definition;
  const listed = await mapEntries(spec[LISTED], change);
  const raw =
    typeof spec[RAW] === 'string' ? await mapEntries(await parseRaw(spec[RAW], pass), change) : undefined;
  if (!listed && !raw) return definition;
  return {
    ...definition,
    spec: { ...spec, ...(listed && { [LISTED]: listed }), ...(raw && { [RAW]: stringifyYaml(raw) }) },
  };
}

/** Undefined if no entry changes. */
async function mapEntries(entries: unknown, change: Change): Promise<unknown[] | undefined> {
  if (!Array.isArray(entries)) return undefined;
  const changed = [...(entries as unknown[])];
  for (const [index, entry] of changed.entries()) {
    if (!isRecord(entry) || !isRecord(entry.objectDefinition)) continue;
    const objectDefinition = await change(entry.objectDefinition);
    if (objectDefinition !== entry.objectDefinition) changed[index] = { ...entry, objectDefinition };
  }
  return changed.some((entry, index) => entry !== entries[index]) ? changed : undefined;
}

async function parseRaw(text: string, { giveWay }: Pass): Promise<unknown> {
  try {
    return await parseYamlInTurns(text, 'manifest', giveWay);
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
