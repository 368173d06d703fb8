import { Fault } from '../errors.js';
import { isJsonObject } from '../json.js';
import { checkNesting, checkSize, ITEM_SIZE } from '../limits.js';
import { NumberText } from '../yaml/stringify.js';
import { hex, print } from './print.js';
import { Dict, Float, isNilList, Struct, type Value } from './value.js';

export interface JsonStyle {
  /** Leave `<`, `>` and `&` as they are. */
  raw?: boolean;
  pretty?: boolean;
}

/** Go's `json.Marshal`: sorted keys, and exact 64-bit integers. */
export function encodeJson(value: Value, style: JsonStyle = {}, newline = style.pretty ? '\n' : ''): string {
  const inner = newline && `${newline}  `;
  const enclose = (open: string, items: string[], close: string): string =>
    items.length === 0 ? open + close : open + inner + items.join(`,${inner}`) + newline + close;

  if (typeof value === 'string') return encodeString(value, style);
  if (value instanceof Struct) return value.integer?.toString() ?? encodeString(value.jsonText(), style);
  if (value instanceof Float) {
    if (!Number.isFinite(value.value)) throw new Fault(`JSON cannot hold ${print(value)}`);
    return Object.is(value.value, -0) ? '-0' : String(value.value);
  }
  if (value instanceof Dict) {
    const colon = style.pretty ? ': ' : ':';
    const entries = value
      .sorted()
      .map(([key, item]) => encodeString(key, style) + colon + encodeJson(item, style, inner));
    return enclose('{', entries, '}');
  }
  if (!Array.isArray(value)) return String(value ?? null);
  return isNilList(value)
    ? 'null'
    : enclose(
        '[',
        value.map((item) => encodeJson(item, style, inner)),
        ']',
      );
}

function encodeString(text: string, { raw }: JsonStyle): string {
  const escaped = raw ? /[\u2028\u2029]/g : /[<>&\u2028\u2029]/g;
  return JSON.stringify(text.replace(/\p{Surrogate}/gu, '\ufffd')).replace(
    escaped,
    (character) => `\\u${hex(character.charCodeAt(0), 4)}`,
  );
}

/** What `stringifyYaml` takes. */
export function toYamlInput(value: Value): unknown {
  if (value instanceof Float)
    return new NumberText(
      print(value).replace(/\+?(Inf|NaN)/, (_all, name: string) => `.${name.toLowerCase()}`),
    );
  if (value instanceof Struct) return value.jsonText();
  if (value instanceof Dict)
    return Object.fromEntries([...value.all()].map(([key, item]) => [key, toYamlInput(item)]));
  return Array.isArray(value) ? value.map(toYamlInput) : (value ?? null);
}

/** Parsed JSON or YAML as values. Go's parsers differ in the type that they give a number. */
export function decoded(json: unknown, number: (value: number) => Value): Value {
  let items = 0;
  function convert(item: unknown, depth: number): Value {
    checkNesting(depth);
    checkSize(items++ * ITEM_SIZE);
    if (typeof item === 'number') return number(item);
    if (Array.isArray(item)) return item.map((inner) => convert(inner, depth + 1));
    if (!isJsonObject(item)) return item as Value;
    return new Dict(Object.entries(item).map(([key, inner]) => [key, convert(inner, depth + 1)]));
  }
  return convert(json, 0);
}
