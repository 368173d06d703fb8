import { isRecord, LIMITS } from '#api';
import { CopyFault } from '../fault.js';
import { valueAt } from '../json.js';

export interface Operation {
  op: 'add' | 'replace' | 'remove';
  path: readonly string[];
  value?: unknown;
}

/** Splits an RFC 6901 pointer. */
export function parsePointer(pointer: string): string[] {
  if (!pointer.startsWith('/'))
    throw new CopyFault(`the path ${JSON.stringify(pointer)} must start with "/"`);
  const path = pointer
    .slice(1)
    .split('/')
    .map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (path.length > LIMITS.nesting) throw new CopyFault(`a path may have at most ${LIMITS.nesting} steps`);
  if (path.includes('__proto__')) throw new CopyFault('a path may not hold "__proto__"');
  return path;
}

export function formatPointer(path: readonly string[]): string {
  return path.map((token) => `/${token.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** What an operation on this path copies. An item of a list is far cheaper to copy than an entry of a map. */
export function entriesAlong(document: unknown, path: readonly string[]): number {
  let [entries, value] = [0, document];
  for (const key of path) {
    if (Array.isArray(value)) entries += value.length / 128;
    else if (isRecord(value)) entries += Object.keys(value).length;
    value = valueAt(value, [key]);
  }
  return entries;
}

/**
 * Applies one RFC 6902 operation and shares all that it leaves alone with `document`. json-p3's
 * patch would need a deep copy for every cluster, and gives `#0` a meaning of its own.
 */
export function applyOperation(document: unknown, operation: Operation, depth = 0): unknown {
  const { op, path, value } = operation;
  const key = path[depth] ?? '';
  const last = depth === path.length - 1;
  const adds = last && op === 'add';
  const refuse = (length: number, why: string): CopyFault =>
    new CopyFault(`cannot ${op} ${formatPointer(path)}: ${formatPointer(path.slice(0, length))} ${why}`);

  if (Array.isArray(document)) {
    const list: readonly unknown[] = document;
    const index = key === '-' ? list.length : /^(0|[1-9]\d*)$/.test(key) ? Number(key) : Infinity;
    if (index >= list.length + (adds ? 1 : 0)) throw refuse(depth + 1, `is not in a list of ${list.length}`);
    if (!last) return list.with(index, applyOperation(list[index], operation, depth + 1));
    return op === 'remove' ? list.toSpliced(index, 1) : list.toSpliced(index, adds ? 0 : 1, value);
  }
  if (!isRecord(document)) throw refuse(depth, 'is neither a map nor a list');
  if (!adds && !Object.hasOwn(document, key)) throw refuse(depth + 1, 'does not exist');
  if (!last) return { ...document, [key]: applyOperation(document[key], operation, depth + 1) };
  if (op !== 'remove') return { ...document, [key]: value };
  return Object.fromEntries(Object.entries(document).filter(([name]) => name !== key));
}
