import { stringifyJson } from '#api';
import { valueAt } from './json.js';

/** One question that a template asked of its data. */
export interface Probe {
  path: readonly string[];
  asks: 'presence' | 'value' | 'keys';
}

export interface Read extends Probe {
  answer: string;
}

/** What the probe would learn from `root`. Of a map or list it learns only the shape. */
export function answerTo({ path, asks }: Probe, root: unknown): string {
  return answer(asks, valueAt(root, path));
}

function answer(asks: Probe['asks'], value: unknown): string {
  if (value === undefined) return '';
  if (asks === 'presence') return 'present';
  if (typeof value !== 'object' || value === null) return stringifyJson(value);
  if (Array.isArray(value)) return `[${value.length}]`;
  return asks === 'keys' ? JSON.stringify(Object.keys(value).sort()) : '{}';
}

/** Reads of a cluster are kept with its copy, and a template can ask for any number of keys that it lacks. */
const MAX_MISSES_SIZE = 32 * 1024;
const MISS_SIZE = 64;

/**
 * Records which fields of its inputs one rendering reads. A rendering is deterministic, so any
 * inputs that give the same answers give the same result, however else they differ.
 */
export class ReadLog {
  readonly #views: View[] = [];
  #missesSize = 0;

  /** @param kept The source whose reads outlive the rendering. */
  constructor(private readonly kept?: string) {}

  /** Whether to log that a key is missing. If not, the list of the keys that are there says as much. */
  admitsMiss(path: readonly string[], key: string): boolean {
    return path[0] !== this.kept || (this.#missesSize += MISS_SIZE + key.length) <= MAX_MISSES_SIZE;
  }

  /** A stand-in for `value` that logs reads under `path`, and keeps writes to itself. */
  view<T extends object>(value: T, path: readonly string[]): T {
    const view = new View(value, path, this);
    this.#views.push(view);
    return new Proxy(Array.isArray(value) ? [] : {}, view) as T;
  }

  /** The reads whose path starts with `source`, or all of them. */
  reads(source?: string): Read[] {
    return this.#views.flatMap((view) =>
      source === undefined || view.path[0] === source ? view.reads() : [],
    );
  }
}

/** Looked for by `await` and `JSON.stringify`, not by templates. */
const PROTOCOL_KEYS = new Set(['then', 'toJSON']);

/** Reads go to the source until the first write, and from then on to a copy in the proxy's target. */
class View implements ProxyHandler<object> {
  readonly #source: Record<string, unknown>;
  readonly #log: ReadLog;
  readonly #values = new Map<string, unknown>();
  readonly #tested = new Set<string>();
  #listed = false;
  #copied = false;

  constructor(
    source: object,
    readonly path: readonly string[],
    log: ReadLog,
  ) {
    this.#source = source as Record<string, unknown>;
    this.#log = log;
  }

  reads(): Read[] {
    const { path } = this;
    const about = (key: string, asks: Probe['asks']): Read => ({
      path: [...path, key],
      asks,
      answer: answer(asks, valueAt(this.#source, [key])),
    });
    const own = this.#listed ? 'keys' : 'value';
    return [
      { path, asks: own, answer: answer(own, this.#source) },
      ...[...this.#values.keys()].map((key) => about(key, 'value')),
      ...[...this.#tested].filter((key) => !this.#values.has(key)).map((key) => about(key, 'presence')),
    ];
  }

  get(target: object, key: string | symbol): unknown {
    if (this.#copied || typeof key === 'symbol') return Reflect.get(target, key);
    if (this.#isLength(key)) return this.#source.length;
    if (this.#holds(key)) return this.#child(key);
    return Reflect.get(target, key);
  }

  has(target: object, key: string | symbol): boolean {
    return Reflect.has(target, key) || (!this.#copied && typeof key === 'string' && this.#holds(key));
  }

  ownKeys(target: object): (string | symbol)[] {
    if (this.#copied) return Reflect.ownKeys(target);
    this.#listed = true;
    return Reflect.ownKeys(this.#source);
  }

  getOwnPropertyDescriptor(target: object, key: string | symbol): PropertyDescriptor | undefined {
    if (this.#copied || typeof key === 'symbol') return Reflect.getOwnPropertyDescriptor(target, key);
    if (this.#isLength(key)) return { value: this.#source.length, writable: true };
    if (!this.#holds(key)) return undefined;
    // A getter, so that asking whether a key exists does not count as reading its value.
    const enumerable = Object.prototype.propertyIsEnumerable.call(this.#source, key);
    return { get: () => this.#child(key), enumerable, configurable: true };
  }

  set(target: object, key: string | symbol, value: unknown): boolean {
    this.#copyInto(target);
    return Array.isArray(target) ? Reflect.set(target, key, value) : define(target, key, value);
  }

  defineProperty(target: object, key: string | symbol, descriptor: PropertyDescriptor): boolean {
    this.#copyInto(target);
    return Reflect.defineProperty(target, key, descriptor);
  }

  deleteProperty(target: object, key: string | symbol): boolean {
    this.#copyInto(target);
    return Reflect.deleteProperty(target, key);
  }

  #isLength(key: string): boolean {
    return key === 'length' && Array.isArray(this.#source);
  }

  #holds(key: string): boolean {
    const holds = Object.hasOwn(this.#source, key);
    if (!this.#listed && (holds || !(PROTOCOL_KEYS.has(key) || Array.isArray(this.#source)))) {
      if (holds || this.#tested.has(key) || this.#log.admitsMiss(this.path, key)) this.#tested.add(key);
      else this.#listed = true;
    }
    return holds;
  }

  #child(key: string): unknown {
    if (!this.#values.has(key)) {
      const value = this.#source[key];
      const nested = typeof value === 'object' && value !== null;
      this.#values.set(key, nested ? this.#log.view(value, [...this.path, key]) : value);
    }
    return this.#values.get(key);
  }

  #copyInto(target: object): void {
    if (this.#copied) return;
    for (const key of Object.keys(this.#source)) define(target, key, this.#child(key));
    this.#listed = this.#copied = true;
  }
}

/** Unlike an assignment, this treats `__proto__` as a key like any other. */
function define(target: object, key: string | symbol, value: unknown): boolean {
  return Reflect.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}
