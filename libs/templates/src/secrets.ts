import { isJsonObject, type JsonObject } from './json.js';
import { print } from './values/print.js';
import { Dict, type Value } from './values/value.js';

/**
 * What one rendering knows to be secret: the data of the Secrets that it read, and whatever a function made
 * from them. Values are remembered by their text, so they stay secret however they are moved between variables,
 * lists and maps. A public value with the same text is taken for secret too, which errs on the safe side.
 * Booleans and lengths are not tracked: like the branch that an `if` takes, they are visible.
 */
export class Secrets {
  readonly texts = new Set<string>();
  /** A Secret was read or a value decrypted, even an empty one. */
  seen = false;

  addSecretObject(secret: object): void {
    const { data, stringData, metadata } = secret as JsonObject;
    // kubectl and its like keep a copy of the whole object, as JSON, in an annotation.
    const copies = stringsOf(isJsonObject(metadata) && metadata.annotations).filter((text) =>
      text.startsWith('{'),
    );
    this.add([...stringsOf(data), ...stringsOf(stringData), ...copies]);
  }

  /** For an object into which a secret was written, nobody knows where. Only its identity is public. */
  addHolder(holder: object): void {
    const { apiVersion, kind, metadata, ...content } = holder as JsonObject;
    const { labels, annotations } = isJsonObject(metadata) ? metadata : ({} as JsonObject);
    this.add(leavesOf([content, labels, annotations]));
  }

  add(value: Value): void {
    this.seen = true;
    someLeaf(value, (text) => void this.texts.add(text));
  }

  /** Whether any part of `value`, which must have been measured, is secret. */
  within(value: Value): boolean {
    return this.texts.size > 0 && someLeaf(value, (text) => this.texts.has(text));
  }
}

function leavesOf(value: unknown): string[] {
  if (Array.isArray(value) || isJsonObject(value)) return Object.values(value).flatMap(leavesOf);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

function stringsOf(map: unknown): string[] {
  return isJsonObject(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
}

function someLeaf(value: Value, test: (text: string) => boolean | undefined): boolean {
  if (Array.isArray(value)) return value.some((item) => someLeaf(item, test));
  if (value instanceof Dict) return [...value.all()].some((entry) => someLeaf(entry, test));
  return value != null && value !== '' && typeof value !== 'boolean' && test(print(value)) === true;
}
