import { LIMITS } from './limits.js';

/** It goes no deeper than `levels` itself, so any value is safe. */
export function isNestedDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels <= 0 || Object.values(value).some((item) => isNestedDeeperThan(item, levels - 1));
}

export function nestingProblem(object: object): string | undefined {
  if (!isNestedDeeperThan(object, LIMITS.nesting)) return undefined;
  return `is nested more than ${LIMITS.nesting} levels deep; flatten it, or give that part as text`;
}

/**
 * An API server stores objects 10,000 levels deep, which no recursive code can hash or send. This empties what
 * lies just past the limit, so the result is safe to handle and still has its `nestingProblem`. Its spec must
 * never be written back. An object within the limit is returned as it is.
 */
export function withBoundedNesting<T extends object>(object: T): T {
  return isNestedDeeperThan(object, LIMITS.nesting + 1) ? (cut(object, LIMITS.nesting) as T) : object;
}

function cut(value: unknown, levels: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return levels === 0 ? [] : value.map((item) => cut(item, levels - 1));
  const fields = levels === 0 ? [] : Object.entries(value);
  return Object.fromEntries(fields.map(([key, item]) => [key, cut(item, levels - 1)]));
}
