import { isRecord, sameJson } from '#api';
import { field } from './fields.js';

export function nameOf(item: unknown): string | undefined {
  const name = field(item, 'name');
  return typeof name === 'string' ? name : undefined;
}

export function below(path: string, key: string): string {
  return /^[\w-]+$/.test(key) ? `${path}${path && '.'}${key}` : `${path}[${key}]`;
}

/** Where two values differ. List items go by their names; a list of any others is one field. */
export function differingPaths(before: unknown, after: unknown, path = ''): string[] {
  if (sameJson(before, after)) return [];
  const [ours, theirs] = [partsOf(before, path), partsOf(after, path)];
  if (!ours || !theirs) return [path];
  const paths = [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((part) => {
    const isWholeItem = Array.isArray(before ?? after) && ours.has(part) !== theirs.has(part);
    return isWholeItem ? part : differingPaths(ours.get(part), theirs.get(part), part);
  });
  return paths.length > 0 ? paths : [path];
}

function partsOf(value: unknown = {}, path: string): Map<string, unknown> | undefined {
  if (isRecord(value)) return new Map(Object.entries(value).map(([key, item]) => [below(path, key), item]));
  if (!Array.isArray(value) || !value.every(nameOf)) return undefined;
  return new Map(value.map((item) => [`${path}[${nameOf(item)}]`, item]));
}
