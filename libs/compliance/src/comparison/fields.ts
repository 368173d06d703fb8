import { isRecord } from '#api';

export type Fields = Record<string, unknown>;

/** The keys and list indices that lead to a value. */
export type FieldPath = readonly string[];

/** Keys such as `constructor` are data here. */
export function field(object: unknown, key: string): unknown {
  return isRecord(object) && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** A path as an API server writes it: `spec.ports[0].name`, `metadata.labels[a.example/b]`. */
export function parsePath(text: string): FieldPath {
  return [...text.matchAll(/\[([^\]]*)]|[^.[]+/g)].map(([plain, bracketed]) => bracketed ?? plain);
}

export function valueAt(value: unknown, path: FieldPath): unknown {
  return path.reduce(
    (at, step) => (Array.isArray(at) ? (at[Number(step)] as unknown) : field(at, step)),
    value,
  );
}

/** A copy that lacks the key at the path. */
export function without<T>(value: T, [step, ...rest]: FieldPath): T {
  if (Array.isArray(value)) {
    return value.map((item: unknown, index) => (index === Number(step) ? without(item, rest) : item)) as T;
  }
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([key]) => key !== step || rest.length > 0);
  return Object.fromEntries(kept.map(([key, item]) => [key, key === step ? without(item, rest) : item])) as T;
}
