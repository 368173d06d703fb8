import { print } from './print.js';
import { Dict, isNilList, typeName, type Value } from './value.js';

/** The same for two values exactly when Go's `reflect.DeepEqual` holds, so that sets of them are cheap. */
export function identity(value: Value): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  let content: string;
  if (Array.isArray(value)) content = isNilList(value) ? 'nil' : value.map(identity).join();
  else content = value instanceof Dict ? value.sorted().map(identity).join() : print(value);
  return `${typeName(value)}(${content})`;
}

export function deepEqual(a: Value, b: Value): boolean {
  return typeof a === 'object' && typeof b === 'object' ? identity(a) === identity(b) : a === b;
}
