import { checkNesting, checkSize, ITEM_SIZE } from '../limits.js';
import { Dict, Struct, type Value } from './value.js';

export interface Measure {
  characters: number;
  items: number;
}

/**
 * Sizes up a value as if written out, so a list that holds another twice counts it twice. It throws for one
 * that is too large or contains itself; after that, code may recurse into the value without checks of its own.
 */
export function measure(value: Value): Measure {
  const total = { characters: 0, items: 0 };
  add(value, total, 0);
  return total;
}

function add(value: Value, total: Measure, depth: number): void {
  total.items++;
  if (typeof value === 'string') total.characters += value.length;
  else if (value instanceof Struct) total.characters += 64;
  checkSize(total.characters + (total.items - 1) * ITEM_SIZE);
  if (Array.isArray(value)) {
    checkNesting(depth);
    for (const item of value) add(item, total, depth + 1);
  } else if (value instanceof Dict) {
    checkNesting(depth);
    for (const [key, item] of value.all()) {
      total.characters += key.length;
      add(item, total, depth + 1);
    }
  }
}
