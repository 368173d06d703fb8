import type { JsonObject } from '../json.js';
import { checkNesting } from '../limits.js';
import type { Awaitable } from '../types.js';
import { compareStrings } from './bytes.js';

export interface ParameterTypes {
  any: Value;
  string: string;
  int: number;
  bool: boolean;
  list: Value[];
  map: Dict;
}

export type ParameterType = keyof ParameterTypes;

/** `run` is given by the engine. `...type` takes the remaining arguments, as one array. */
export type Parameter = 'run' | ParameterType | `...${ParameterType}`;

export interface TemplateFunction {
  parameters: readonly Parameter[];
  body: (...args: never[]) => Awaitable<Value>;
  shallow: boolean;
}

/**
 * Go's values. `undefined` is a missing one and `null` is nil. A `number` is an `int`, a `bigint` is an
 * `int64`, and a `Float` is a `float64`: `eq 1 1.0` is an error and `1e6` prints as `1e+06`, so they must differ.
 */
export type Value = undefined | null | boolean | string | number | bigint | Float | Value[] | Dict | Struct;

export class Float {
  constructor(readonly value: number) {}
}

/** A Go value with fields and methods: a time, a duration or a version. */
export abstract class Struct {
  abstract readonly typeName: string;
  /** Each takes the receiver as its first argument. */
  abstract readonly members: ReadonlyMap<string, TemplateFunction>;
  /** Set for a named integer, which compares and converts as this number. */
  readonly integer: bigint | undefined = undefined;
  abstract toString(): string;

  jsonText(): string {
    return this.toString();
  }
}

/**
 * A map. One made from JSON converts each entry on first use, so a look-up costs nothing for the parts that a
 * template ignores, and `set` or `merge` never touch the caller's object. Only own properties are visible.
 */
export class Dict {
  readonly #entries: Map<string, Value>;
  #source: JsonObject | undefined;
  #sourceSize: number | undefined;
  #onRead: ((key: string, value: Value) => void) | undefined;

  /** `holdsStrings` marks a `map[string]string`, where `index` gives `""` for a missing key. */
  constructor(
    entries: Iterable<readonly [string, Value]> = [],
    public holdsStrings = false,
  ) {
    this.#entries = new Map(entries);
  }

  /** `onRead` is told of each entry when it is first used. */
  static over(source: object, onRead?: (key: string, value: Value) => void): Dict {
    const dict = new Dict();
    dict.#onRead = onRead;
    dict.#source = source as JsonObject;
    return dict;
  }

  get(key: string): Value {
    const known = this.#entries.get(key);
    if (known !== undefined || !this.#source || !Object.hasOwn(this.#source, key)) return known;
    const value = fromJson(this.#source[key]);
    if (value !== undefined) this.#entries.set(key, value);
    this.#onRead?.(key, value);
    return value;
  }

  get size(): number {
    return this.#source ? (this.#sourceSize ??= Object.keys(this.#source).length) : this.#entries.size;
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  set(key: string, value: Value): this {
    this.all().set(key, value ?? null);
    return this;
  }

  /** The live entries, in no particular order. */
  all(): Map<string, Value> {
    for (const key of Object.keys(this.#source ?? {})) this.get(key);
    this.#source = undefined;
    return this.#entries;
  }

  sorted(): [string, Value][] {
    return [...this.all()].sort(([a], [b]) => compareStrings(a, b));
  }
}

/** Whole numbers become `int64`, as they do in a Kubernetes object. */
export function fromJson(json: unknown, depth = 0): Value {
  if (typeof json === 'number')
    return Number.isInteger(json) && Math.abs(json) < 2 ** 63 ? BigInt(json) : new Float(json);
  if (typeof json === 'bigint') return json;
  if (typeof json === 'string' || typeof json === 'boolean' || json === null) return json;
  if (typeof json !== 'object') return undefined;
  if (!Array.isArray(json)) return Dict.over(json);
  checkNesting(depth);
  return json.map((item) => fromJson(item, depth + 1) ?? null);
}

/** An `int`, or an `int64` where a number would lose digits. */
export function int(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

const listTypes = new WeakMap<Value[], string>();
const nilLists = new WeakSet<Value[]>();

export function typedList<T extends Value>(type: string, list: T[]): T[] {
  listTypes.set(list, type);
  return list;
}

export function stringList(list: string[]): string[] {
  return typedList('[]string', list);
}

/** Where Go would give a nil slice, which is `null` in JSON. */
export function nilIfEmpty<T extends Value[]>(list: T): T {
  if (list.length === 0) nilLists.add(list);
  return list;
}

export function isNilList(list: Value[]): boolean {
  return list.length === 0 && nilLists.has(list);
}

const SCALAR_TYPES: Record<string, string> = {
  boolean: 'bool',
  number: 'int',
  bigint: 'int64',
  string: 'string',
};

export function typeName(value: Value): string {
  if (value == null) return '<nil>';
  if (value instanceof Float) return 'float64';
  if (value instanceof Dict) return value.holdsStrings ? 'map[string]string' : 'map[string]interface {}';
  if (value instanceof Struct) return value.typeName;
  return Array.isArray(value)
    ? (listTypes.get(value) ?? '[]interface {}')
    : (SCALAR_TYPES[typeof value] ?? '');
}

export function isTrue(value: Value): boolean {
  if (value instanceof Float) return value.value !== 0;
  if (value instanceof Dict) return value.size > 0;
  if (value instanceof Struct) return value.integer !== 0n;
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** The number behind any integer type. */
export function integerOf(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof Struct ? value.integer : undefined;
}
