import { crc32 } from 'node:zlib';
import { groupOf, isKind, isRecord, KINDS, OLM_KINDS, type PolicySpec } from '#api';
import { parseYaml, YamlError } from '#templates/yaml';
import { objectKeyOf, type ObjectName } from './objects.js';

/** An object that a policy's templates would make on a cluster. */
export interface NamedObject {
  /** By `objectKeyOf`. */
  key: string;
  /** A short checksum of its group, kind and name. Stored, so its recipe is fixed. */
  mark: string;
  /** A template gives its name, so neither key nor mark stands for it. */
  templated: boolean;
}

const TEMPLATED = '__templated__';
/** One policy's replicas mostly come one after another, with the same text. */
let lastRaw: { text?: string; entries?: unknown } = {};
const known = new WeakMap<PolicySpec, NamedObject[]>();

export function namedObjects(spec: PolicySpec): readonly NamedObject[] {
  const objects =
    known.get(spec) ??
    spec['policy-templates'].flatMap(({ objectDefinition }) => objectsOf(objectDefinition));
  known.set(spec, objects);
  return objects;
}

export function markOf({ apiVersion, kind, name }: ObjectName): string {
  return crc32(`${groupOf(apiVersion)}/${kind}/${name}`).toString(36);
}

/** A ConfigurationPolicy's entries. Of raw text, what can be read without running its templates. */
export function objectTemplatesOf(template: Record<string, unknown>): unknown[] {
  const { spec } = template;
  if (!isKind(template, KINDS.ConfigurationPolicy) || !isRecord(spec)) return [];
  const entries = spec['object-templates'] ?? parseRaw(spec['object-templates-raw']);
  return Array.isArray(entries) ? entries : [];
}

/** The objects that an OperatorPolicy names, as a ConfigurationPolicy would. */
function operatorEntries(template: Record<string, unknown>): unknown[] {
  const { spec } = template;
  if (!isKind(template, KINDS.OperatorPolicy) || !isRecord(spec) || !isRecord(spec.subscription)) return [];
  const { complianceType, subscription, operatorGroup } = spec;
  const group = { namespace: subscription.namespace, ...(isRecord(operatorGroup) && operatorGroup) };
  return [
    { complianceType, objectDefinition: { ...OLM_KINDS.Subscription, metadata: subscription } },
    { complianceType, objectDefinition: { ...OLM_KINDS.OperatorGroup, metadata: group } },
  ];
}

export function objectsOf(template: Record<string, unknown>): NamedObject[] {
  return [...objectTemplatesOf(template), ...operatorEntries(template)].flatMap((entry) => {
    if (!isRecord(entry) || !isRecord(entry.objectDefinition)) return [];
    const { apiVersion, kind, metadata } = entry.objectDefinition;
    const { name, namespace } = isRecord(metadata) ? metadata : ({} as Record<string, unknown>);
    if (typeof apiVersion !== 'string' || typeof kind !== 'string' || typeof name !== 'string') return [];
    if (String(entry.complianceType).toLowerCase() === 'mustnothave') return [];
    const fixedNamespace = typeof namespace === 'string' && !isTemplated(namespace) ? namespace : undefined;
    return {
      key: objectKeyOf({ apiVersion, kind, name, namespace: fixedNamespace }),
      mark: markOf({ apiVersion, kind, name }),
      templated: isTemplated(name),
    };
  });
}

export function isTemplated(text: string): boolean {
  return text.includes('{{') || text.includes(TEMPLATED);
}

function parseRaw(text: unknown): unknown {
  if (typeof text !== 'string') return undefined;
  if (text !== lastRaw.text) lastRaw = { text, entries: parseWithoutTemplates(text) };
  return lastRaw.entries;
}

function parseWithoutTemplates(text: string): unknown {
  const lines = text.split('\n').map((line) => {
    const start = line.indexOf('{{');
    if (start < 0) return line;
    const before = line.slice(0, start);
    return before.trim() === ''
      ? ''
      : `${before}${TEMPLATED}${line.slice(Math.max(line.lastIndexOf('}}'), start) + 2)}`;
  });
  try {
    return parseYaml(lines.join('\n'), 'manifest');
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}
