import { isAlias, isMap, isScalar, isSeq, type LineCounter, type Scalar, type YAMLMap } from 'yaml';
import { isNestedDeeperThan, LIMITS } from '#api';
import { isJsonObject, setOwn, type JsonObject } from '../json.js';
import { resolvePlain, type Dialect } from './scalars.js';

export const MAX_YAML_DEPTH = LIMITS.nesting;
/** How many values a document may gain by expanding its aliases. */
export const MAX_YAML_ALIAS_NODES = 100_000;
/** A long string is shared here, but is written out in full wherever the document goes next. */
const CHARACTERS_PER_NODE = 64;

export class YamlError extends Error {
  override readonly name = 'YamlError';

  /** `reason` may quote a few characters of the input. `line` counts from 1. */
  constructor(
    readonly reason: string,
    readonly line: number,
  ) {
    super(`line ${line}: ${reason}`);
  }
}

/** The text may be valid, but is too large or too deep to read. */
export class YamlLimitError extends YamlError {}

export const TOO_DEEP = `nested more than ${MAX_YAML_DEPTH} levels deep`;

const TAG = 'tag:yaml.org,2002:';
const TYPED_TAGS = new Set(['int', 'float', 'bool', 'null'].map((name) => TAG + name));

/** Turns one document's nodes into JSON values. Every alias becomes a copy, so the result is a tree. */
export class Converter {
  readonly #anchors = new Map<string, { value: unknown; nodes: number }>();
  #nodes = 0;
  #aliasNodes = 0;

  constructor(
    private readonly dialect: Dialect,
    private readonly lines: LineCounter,
  ) {}

  convert(node: unknown, depth = 0): unknown {
    if (depth > MAX_YAML_DEPTH) this.#fail(node, TOO_DEEP);
    if (isAlias(node)) return this.#expand(node, node.source, depth);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    const before = this.#nodes++;
    let value: unknown;
    if (isScalar(node)) this.#nodes += Math.floor((node.source?.length ?? 0) / CHARACTERS_PER_NODE);
    if (isScalar(node)) value = this.#scalar(node);
    else if (isSeq(node)) value = node.items.map((item) => this.convert(item, depth + 1));
    else value = this.#map(node, depth + 1);
    if (node.anchor) this.#anchors.set(node.anchor, { value, nodes: this.#nodes - before });
    return value;
  }

  #expand(node: unknown, name: string, depth: number): unknown {
    const anchor = this.#anchors.get(name) ?? this.#fail(node, `alias *${name} has no anchor before it`);
    this.#nodes += anchor.nodes;
    this.#aliasNodes += anchor.nodes;
    if (this.#aliasNodes > MAX_YAML_ALIAS_NODES) {
      this.#fail(node, `aliases expand to more than ${MAX_YAML_ALIAS_NODES} values`);
    }
    if (isNestedDeeperThan(anchor.value, MAX_YAML_DEPTH - depth)) this.#fail(node, TOO_DEEP);
    return copy(anchor.value);
  }

  #scalar(node: Scalar): unknown {
    const text = node.source ?? '';
    // A long string weighs as much as many values once an alias has multiplied it.
    this.#nodes += text.length >> 7;
    if (node.tag === `${TAG}binary`) return Buffer.from(text, 'base64').toString();
    if (node.tag ? !TYPED_TAGS.has(node.tag) : node.type !== 'PLAIN') return text;
    const value = resolvePlain(text, this.dialect);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      this.#fail(node, `${text} is not a number that JSON can hold; quote it`);
    }
    return value;
  }

  #map(node: YAMLMap, depth: number): JsonObject {
    const result: JsonObject = {};
    const written = new Set<string>();
    for (const pair of node.items) {
      const key = this.convert(pair.key, depth) as string | number | bigint | boolean | object | null;
      const value = this.convert(pair.value, depth);
      if (key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        // kubectl lets a merge replace the keys above it; the rendered dialect does not.
        for (const [name, item] of this.#merged(pair.key, value)) {
          if (this.dialect === 'manifest' || !written.has(name)) setOwn(result, name, item);
        }
        continue;
      }
      if (typeof key === 'object') {
        this.#fail(pair.key ?? node, 'a key must be text; quote a value that starts with {{');
      }
      const name = String(key);
      if (this.dialect === 'rendered' && written.has(name))
        this.#fail(pair.key, `key "${name}" appears twice`);
      written.add(name);
      setOwn(result, name, value);
    }
    return result;
  }

  /** The entries to merge, those of the first map last, so that they win. */
  #merged(node: unknown, value: unknown): [string, unknown][] {
    const maps: unknown[] = Array.isArray(value) ? value.toReversed() : [value];
    if (!maps.every(isJsonObject)) this.#fail(node, '<< needs a map or a list of maps');
    return maps.flatMap((map) => Object.entries(map));
  }

  #fail(node: unknown, reason: string): never {
    const offset = (node as { range?: number[] } | null)?.range?.[0] ?? 0;
    throw new YamlError(reason, this.lines.linePos(offset).line);
  }
}

function copy(value: unknown): unknown {
  return typeof value === 'object' ? structuredClone(value) : value;
}
