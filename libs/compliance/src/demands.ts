import { isRecord, sameJson, type ConfigurationPolicy, type KubeObject, type Resource } from '#api';
import { matches, mergeObject } from './comparison/objects.js';
import { readEntries } from './entries.js';
import type { ClusterReader } from './port.js';
import { Renderer } from './rendering.js';
import { MASK } from './secrecy.js';
import { findTargets } from './targets/find.js';
import type { Target } from './targets/target.js';

export interface ObjectName {
  resource: Resource;
  namespace?: string;
  name: string;
}

/** What one entry of a ConfigurationPolicy asks of one object, rendered as the agent renders it. */
export type Demand = Target;

/** The entries that cannot be rendered from here, for want of a key or a right, come back as `faults`. */
export async function demandsOn(
  { resource, namespace, name }: ObjectName,
  policy: ConfigurationPolicy,
  reader: ClusterReader,
): Promise<{ demands: Demand[]; faults: string[] }> {
  const faults: string[] = [];
  const noted = (error: Error): undefined => void faults.push(error.message);
  const renderer = new Renderer(policy, reader, { now: () => new Date() });
  const demands: Demand[] = [];
  for (const entry of (await readEntries(policy, renderer).catch(noted)) ?? []) {
    if (entry.definition.kind !== resource.kind) continue;
    const found = await findTargets(policy, entry, reader, renderer).catch(noted);
    const targets = found && 'targets' in found ? found.targets : [];
    demands.push(...targets.filter((target) => target.name === name && target.namespace === namespace));
  }
  return { demands, faults };
}

/** The fields that a demand sets, by path, with secret values masked. */
export function settingsOf({ entry, definition, secrecy }: Demand): { field: string; value: unknown }[] {
  if (entry.type === 'mustnothave') return [];
  const { apiVersion, kind, metadata, ...body } = definition;
  const { labels, annotations } = isRecord(metadata) ? metadata : {};
  return [...leaves({ metadata: { labels, annotations }, ...body })].map(([field, value]) => {
    const secret = secrecy === 'anywhere' || (secrecy === 'data' && /^(data|stringData)\b/.test(field));
    return { field, value: secret ? MASK : value };
  });
}

/**
 * The fields over which two demands would undo each other for ever, found by letting them take turns on
 * the object. An empty list means that both can hold.
 */
export function contestedFields(first: Demand, second: Demand): string[] {
  const forbidding = [first, second].filter(({ entry }) => entry.type === 'mustnothave').length;
  if (forbidding > 0) return forbidding === 1 ? ['whether it exists'] : [];
  const start = first.live ?? (first.definition as unknown as KubeObject);
  const afterSecond = mergeObject(second, mergeObject(first, start));
  const afterFirst = mergeObject(first, afterSecond);
  if (matches(first, afterSecond, 'zeros') || matches(second, afterFirst, 'zeros')) return [];
  const [ours, theirs] = [new Map(leaves(afterFirst)), new Map(leaves(afterSecond))];
  const fields = new Set([...ours.keys(), ...theirs.keys()]);
  return [...fields].filter((field) => !sameJson(ours.get(field), theirs.get(field)));
}

/** List items that have names are told apart by them, as a merge does. Any other list is one value. */
function* leaves(value: unknown, path = ''): Generator<[string, unknown]> {
  if (isRecord(value) && Object.keys(value).length > 0) {
    for (const [key, item] of Object.entries(value)) yield* leaves(item, path ? `${path}.${key}` : key);
  } else if (Array.isArray(value) && value.length > 0 && value.every(isNamed)) {
    for (const { name, ...item } of value) yield* leaves(item, `${path}[${name}]`);
  } else if (value !== undefined) {
    yield [path, value];
  }
}

function isNamed(item: unknown): item is { name: string } {
  return isRecord(item) && typeof item.name === 'string';
}
