import { Fault } from '../errors.js';
import { chargeForReading } from '../language/call.js';
import { checkSize, ITEM_SIZE } from '../limits.js';
import type { Run } from '../run.js';
import { compareStrings } from '../values/bytes.js';
import { toInt64, toStrings, wrongType } from '../values/cast.js';
import { identity } from '../values/equality.js';
import { print } from '../values/print.js';
import {
  isTrue,
  nilIfEmpty,
  stringList,
  typedList,
  typeName,
  type Value,
  type TemplateFunction,
} from '../values/value.js';
import { fn, orElse, shallow, withMust, type Functions } from './define.js';

function chargeForCopy(run: Run, length: number): void {
  checkSize(length * ITEM_SIZE);
  run.spend(length / 16);
}

function concat(run: Run, lists: Value[][]): Value[] {
  chargeForCopy(
    run,
    lists.reduce((sum, list) => sum + list.length, 0),
  );
  return lists.flat();
}

function rearranging(rearrange: (list: Value[]) => Value[]): TemplateFunction {
  return shallow(['run', 'list'], (run, list) => {
    chargeForCopy(run, list.length);
    return rearrange(list);
  });
}

function slice(run: Run, list: Value[], bounds: Value[]): Value {
  if (list.length === 0) return null;
  chargeForCopy(run, list.length);
  const [start = 0, end = list.length] = bounds.slice(0, 2).map((bound) => toBound(run, bound));
  if (start < 0 || end < start || end > list.length) throw new Fault('slice bounds out of range');
  return typedList(typeName(list), list.slice(start, end));
}

function toBound(run: Run, bound: Value): number {
  if (typeof bound === 'string') run.spend(bound.length / 64);
  return orElse(-1, () => Number(toInt64(bound)));
}

function chunk(run: Run, size: number, list: Value[]): Value {
  if (size < 1) throw new Fault('the size must be at least 1');
  run.spend(list.length);
  const chunks = Array.from({ length: Math.ceil(list.length / size) }, (_item, index) =>
    list.slice(index * size, (index + 1) * size),
  );
  return typedList('[][]interface {}', chunks);
}

/** Keeps the items that are not in `seen`, and with `once` only the first of each. */
function unseen(list: Value[], seen: Set<string>, once: boolean): Value[] {
  return list.filter((item) => {
    const key = identity(item);
    if (seen.has(key)) return false;
    if (once) seen.add(key);
    return true;
  });
}

function has(run: Run, needle: Value, list: Value): boolean {
  if (list === null) return false;
  if (!Array.isArray(list)) throw wrongType('list', list);
  if (typeof needle === 'object') {
    chargeForReading(run, [needle, list]);
    run.spend(list.length);
    return list.map(identity).includes(identity(needle));
  }
  run.spend((list.length * (1 + String(needle).length / 256)) / 32);
  return list.includes(needle);
}

const append = shallow(['run', 'list', 'any'], (run, list, item) => concat(run, [list, [item]]));
const list = shallow(['...any'], (items) => items);

export const lists: Functions = {
  list,
  tuple: list,
  concat: shallow(['run', '...list'], (run, parts) => nilIfEmpty(concat(run, parts))),
  sortAlpha: fn(['any'], (items) =>
    stringList(Array.isArray(items) ? toStrings(items).sort(compareStrings) : [print(items)]),
  ),
  ...withMust({
    append,
    push: append,
    prepend: shallow(['run', 'list', 'any'], (run, items, item) => concat(run, [[item], items])),
    first: shallow(['list'], (items) => items[0]),
    last: shallow(['list'], (items) => items.at(-1)),
    rest: rearranging((items) => (items.length > 0 ? items.slice(1) : nilIfEmpty([]))),
    initial: rearranging((items) => (items.length > 0 ? items.slice(0, -1) : nilIfEmpty([]))),
    reverse: rearranging((items) => items.toReversed()),
    compact: rearranging((items) => items.filter(isTrue)),
    slice: shallow(['run', 'list', '...any'], slice),
    chunk: shallow(['run', 'int', 'list'], chunk),
    uniq: fn(['list'], (items) => unseen(items, new Set(), true)),
    without: fn(['list', '...any'], (items, unwanted) =>
      unseen(items, new Set(unwanted.map(identity)), false),
    ),
    has: shallow(['run', 'any', 'any'], has),
  }),
};
