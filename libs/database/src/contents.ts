import { hash } from 'node:crypto';
import { canonicalJson, parseJson } from '#api';
import type { Database } from './database.js';
import { DatabaseError } from './errors.js';

const CACHE_CHARACTERS = 32 * 1024 * 1024;

/** A value that many replicas share, and that is stored once. */
export interface Content {
  hash: string;
  body: string;
}

const encoded = new WeakMap<object, Content>();

export function contentOf(value: object): Content {
  let content = encoded.get(value);
  if (!content) {
    const body = canonicalJson(value);
    encoded.set(value, (content = { body, hash: hash('sha256', body).slice(0, 32) }));
  }
  return content;
}

/** Reads contents by hash. One never changes, so the cache needs no upkeep: it starts afresh when it is full. */
export class Contents {
  readonly #cache = new Map<string, object>();
  #characters = 0;

  constructor(private readonly database: Database) {}

  /** Callers share the values, and must not modify them. */
  async read(hashes: Iterable<string>): Promise<ReadonlyMap<string, object>> {
    const found = new Map<string, object>();
    const missing = new Set<string>();
    for (const wanted of hashes) {
      const value = this.#cache.get(wanted);
      if (value) found.set(wanted, value);
      else missing.add(wanted);
    }
    if (missing.size === 0) return found;
    const rows = await this.database.query<Content>(
      'SELECT hash, body FROM tranche.contents WHERE hash = ANY($1)',
      [[...missing]],
    );
    if (rows.length < missing.size) throw new DatabaseError('a replica changed while it was being read');
    for (const content of rows) found.set(content.hash, this.#keep(content));
    return found;
  }

  #keep(content: Content): object {
    const value = parseJson(content.body, { modelled: true }) as object;
    if ((this.#characters += content.body.length) > CACHE_CHARACTERS) {
      this.#cache.clear();
      this.#characters = content.body.length;
    }
    this.#cache.set(content.hash, value);
    encoded.set(value, content);
    return value;
  }
}
