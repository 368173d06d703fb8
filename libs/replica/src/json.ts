import { canonicalJson, isRecord } from '#api';

/** The value at a path, following own properties only. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  let value = root;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

/**
 * How `value` departs from `original`, as text: empty if they are equal, and the same for equal values.
 * It skips what the two share, which for a cluster's copy and its root is nearly everything.
 */
export function departures(value: unknown, original: unknown): string {
  if (value === original) return '';
  let text = '';
  if (Array.isArray(value) && Array.isArray(original) && value.length === original.length) {
    for (let index = 0; index < value.length; index++) {
      const found = departures(value[index], original[index]);
      if (found) text += `${index}(${found})`;
    }
    return text;
  }
  if (!isRecord(value) || !isRecord(original)) return value === undefined ? '-' : `=${canonicalJson(value)}`;
  const keys = Object.keys(value);
  for (const key of Object.keys(original)) if (!Object.hasOwn(value, key)) keys.push(key);
  for (const key of keys.sort()) {
    const found = departures(own(value, key), own(original, key));
    if (found) text += `${JSON.stringify(key)}(${found})`;
  }
  return text;
}

function own(record: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
