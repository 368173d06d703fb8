import { isRecord, type KubeObject } from '#api';
import type { YamlDocument } from '#templates/yaml';
import type { FieldPath, Problem } from './problems.js';

/** An object as `kubectl apply` would send it, and where it was written. */
export interface Manifest {
  object: KubeObject;
  file: string;
  /** From 1. */
  readonly line: number;
  /** The line of a field, or of as much of its path as exists. */
  lineOf: (path: FieldPath) => number;
}

/** The objects of one document: none if it is empty, and a List's items. */
export function* objectsOf(document: YamlDocument, file: string): Generator<Manifest | Problem> {
  function* visit(value: unknown, at: FieldPath): Generator<Manifest | Problem> {
    const lineOf = (path: FieldPath): number => document.lineOf([...at, ...path]);
    const problem = (path: FieldPath, message: string): Problem => ({
      file,
      line: lineOf(path),
      path,
      message,
    });

    if (!isRecord(value)) {
      yield problem(
        [],
        `expected a Kubernetes object, with apiVersion and kind, but found ${describe(value)}`,
      );
    } else if (isList(value)) {
      for (const [index, item] of (value.items ?? []).entries()) {
        yield* visit(withItemType(item, value), [...at, 'items', index]);
      }
    } else {
      const fault = faultOfHeader(value);
      if (fault) {
        yield problem(fault.path, fault.message);
        return;
      }
      yield {
        object: { ...value, metadata: value.metadata ?? {} } as KubeObject,
        file,
        lineOf,
        get line() {
          return at.length === 0 ? document.line : lineOf([]);
        },
      };
    }
  }
  if (document.value !== null) yield* visit(document.value, []);
}

interface List extends Record<string, unknown> {
  kind: string;
  items?: unknown[] | null;
}

function isList(value: Record<string, unknown>): value is List {
  if (typeof value.kind !== 'string' || !value.kind.endsWith('List')) return false;
  return Array.isArray(value.items) || value.items === null || (value.kind === 'List' && !('items' in value));
}

/** The API server's own lists, such as a ConfigMapList, leave the type off their items. */
function withItemType(item: unknown, list: List): unknown {
  if (!isRecord(item) || item.kind !== undefined || list.kind === 'List') return item;
  return { apiVersion: list.apiVersion, kind: list.kind.slice(0, -'List'.length), ...item };
}

function faultOfHeader(value: Record<string, unknown>): { path: FieldPath; message: string } | undefined {
  for (const field of ['apiVersion', 'kind']) {
    if (typeof value[field] === 'string' && value[field] !== '') continue;
    const nearMiss = Object.keys(value).find(
      (key) => key !== field && key.toLowerCase() === field.toLowerCase(),
    );
    if (nearMiss) return { path: [nearMiss], message: `unknown field; did you mean "${field}"?` };
    return { path: [field], message: 'is required, as text' };
  }
  const metadata = value.metadata ?? {};
  if (!isRecord(metadata)) return { path: ['metadata'], message: `must be a map, not ${describe(metadata)}` };
  const notText = ['name', 'namespace'].find((field) => typeof (metadata[field] ?? '') !== 'string');
  return notText ? { path: ['metadata', notText], message: 'must be text; put it in quotes' } : undefined;
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (value === null) return 'nothing';
  return typeof value === 'string' ? 'text' : `a ${typeof value}`;
}
