import { isRecord, stringifyJson, type KubeObject } from '#api';
import { MASK } from '../secrecy.js';
import type { Wanted } from './objects.js';
import { field } from './fields.js';

/** Why the definition's labels or annotations could not be stored, in OCM's words. */
export function metadataProblem(wanted: Wanted, live: KubeObject, sensitive: boolean): string | undefined {
  for (const noun of ['annotation', 'label'] as const) {
    const map = field(wanted.definition.metadata, `${noun}s`);
    const keepsLive = map === null && !wanted.exactMetadata && live.metadata[`${noun}s`] !== undefined;
    const problem = map === undefined || keepsLive ? undefined : stringMapProblem(map, sensitive);
    if (problem) return `invalid ${noun}, error: ${problem}`;
  }
  return undefined;
}

function stringMapProblem(map: unknown, sensitive: boolean): string | undefined {
  const describe = (value: unknown): string =>
    `${sensitive ? MASK : value === null ? '<nil>' : stringifyJson(value)} is of the type ${goType(value)}`;
  if (!isRecord(map)) return `${describe(map)}, expected map[string]interface{}`;
  const [key, value] = Object.entries(map).find(([, item]) => typeof item !== 'string') ?? [];
  if (key === undefined) return undefined;
  return `contains non-string value in the map under key ${JSON.stringify(key)}: ${describe(value)}, expected string`;
}

function goType(value: unknown): string {
  if (typeof value === 'number') return Number.isInteger(value) ? 'int64' : 'float64';
  if (typeof value === 'bigint') return 'int64';
  if (typeof value === 'boolean') return 'bool';
  if (Array.isArray(value)) return '[]interface {}';
  if (isRecord(value)) return 'map[string]interface {}';
  return value === null ? '<nil>' : 'string';
}
