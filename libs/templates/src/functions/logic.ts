import { Fault } from '../errors.js';
import { deepEqual } from '../values/equality.js';
import { Dict, isTrue, Struct, typeName, type Value } from '../values/value.js';
import { fn, shallow, type Functions } from './define.js';

function kindOf(value: Value): string {
  if (value == null) return 'invalid';
  if (Array.isArray(value)) return 'slice';
  if (value instanceof Dict) return 'map';
  if (!(value instanceof Struct)) return typeName(value);
  if (value.integer !== undefined) return value.typeName === 'time.Duration' ? 'int64' : 'int';
  return value.typeName.startsWith('*') ? 'ptr' : 'struct';
}

export const logic: Functions = {
  default: shallow(['any', '...any'], (fallback, [value]) => (isTrue(value) ? value : fallback)),
  empty: shallow(['any'], (value) => !isTrue(value)),
  coalesce: shallow(['...any'], (values) => values.find(isTrue)),
  all: shallow(['...any'], (values) => values.every(isTrue)),
  any: shallow(['...any'], (values) => values.some(isTrue)),
  ternary: shallow(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no)),
  fail: fn(['string'], (message) => {
    throw new Fault(message);
  }),
  deepEqual: fn(['any', 'any'], deepEqual),
  typeOf: shallow(['any'], typeName),
  typeIs: shallow(['string', 'any'], (type, value) => type === typeName(value)),
  typeIsLike: shallow(['string', 'any'], (type, value) => [type, `*${type}`].includes(typeName(value))),
  kindOf: shallow(['any'], kindOf),
  kindIs: shallow(['string', 'any'], (kind, value) => kind === kindOf(value)),
};
