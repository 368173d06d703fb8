import { Fault } from '../errors.js';
import { chargeForReading } from '../language/call.js';
import { checkNesting } from '../limits.js';
import type { Run } from '../run.js';
import { wrongType } from '../values/cast.js';
import { measure } from '../values/measure.js';
import { print } from '../values/print.js';
import {
  Dict,
  isNilList,
  isTrue,
  stringList,
  typedList,
  typeName,
  type Value,
  type TemplateFunction,
} from '../values/value.js';
import { shallow, withMust, type Functions } from './define.js';

function dict(items: Value[]): Dict {
  const result = new Dict();
  for (let at = 0; at < items.length; at += 2) {
    const key = items[at];
    if (Array.isArray(key) || key instanceof Dict) throw wrongType('string', key);
    result.set(print(key), at + 1 < items.length ? items[at + 1] : '');
  }
  return result;
}

/** Go's order is random here. Sorted is one of its orders, and makes a rendering repeatable. */
function entries(run: Run, map: Dict): [string, Value][] {
  chargeForReading(run, [...map.all().keys()]);
  run.spend(map.size);
  return map.sorted();
}

function dig(args: Value[]): Value {
  if (args.length < 3) throw new Fault('dig needs at least three arguments');
  const [fallback, map] = args.slice(-2);
  let value = map;
  for (const key of args.slice(0, -2)) {
    if (typeof key !== 'string') throw wrongType('string', key);
    if (!(value instanceof Dict)) throw wrongType('map', value);
    if (!value.has(key)) return fallback;
    value = value.get(key);
  }
  return value;
}

/** Maps merge key by key. Otherwise the source fills what is missing or empty, or with `overwrite` wins. */
function mergeInto(run: Run, target: Dict, source: Dict, overwrite: boolean, depth: number): Dict {
  checkNesting(depth);
  run.spend(1 + source.size);
  for (const [key, value] of [...source.all()]) {
    const present = target.get(key);
    if (present instanceof Dict && value instanceof Dict)
      mergeInto(run, present, value, overwrite, depth + 1);
    else if (overwrite || (value !== null && !isTrue(present))) target.set(key, value);
  }
  return target;
}

function merging(overwrite: boolean): TemplateFunction {
  return shallow(['run', 'map', '...map'], (run, target, sources) =>
    sources.reduce((merged, source) => mergeInto(run, merged, source, overwrite, 0), target),
  );
}

function deepCopy(value: Value): Value {
  if (value instanceof Dict)
    return new Dict(
      [...value.all()].map(([key, item]) => [key, deepCopy(item)]),
      value.holdsStrings,
    );
  return Array.isArray(value) && !isNilList(value) ? typedList(typeName(value), value.map(deepCopy)) : value;
}

export const maps: Functions = {
  dict: shallow(['...any'], dict),
  get: shallow(['map', 'string'], (map, key) => (map.has(key) ? map.get(key) : '')),
  hasKey: shallow(['map', 'string'], (map, key) => map.has(key)),
  set: shallow(['map', 'string', 'any'], (map, key, value) => map.set(key, value)),
  unset: shallow(['map', 'string'], (map, key) => {
    map.all().delete(key);
    return map;
  }),
  keys: shallow(['run', '...map'], (run, all) =>
    stringList(all.flatMap((map) => entries(run, map).map(([key]) => key))),
  ),
  values: shallow(['run', 'map'], (run, map) => entries(run, map).map(([, value]) => value)),
  pick: shallow(
    ['map', '...string'],
    (map, keys) => new Dict(keys.filter((key) => map.has(key)).map((key) => [key, map.get(key)])),
  ),
  omit: shallow(['run', 'map', '...string'], (run, map, keys) => {
    const unwanted = new Set(keys);
    return new Dict(entries(run, map).filter(([key]) => !unwanted.has(key)));
  }),
  pluck: shallow(['string', '...map'], (key, all) =>
    all.filter((map) => map.has(key)).map((map) => map.get(key)),
  ),
  dig: shallow(['...any'], dig),
  ...withMust({
    merge: merging(false),
    mergeOverwrite: merging(true),
    deepCopy: shallow(['run', 'any'], (run, value) => {
      const { characters, items } = measure(value);
      run.spend(characters / 256 + items);
      return deepCopy(value);
    }),
  }),
};
