// A three-way merge that runs backwards: a write turned `before` into `after`, and `live` is what has become of that.
import { canonicalJson, isRecord, sameJson } from '#api';
import { field, type Fields } from '../comparison/fields.js';

/** An undefined side means that there was no such key. */
export interface Edit<T = unknown> {
  before: T;
  after: T;
}

export interface Manner {
  /** Also where someone has changed a value since. */
  overrules?: boolean;
  /** A list item with no name that has gone is taken to live on in one that nobody can account for. */
  suspects?: boolean;
  /** What the write took away stays away. */
  keepsRemovals?: boolean;
}

/** The value with the edit taken back, wherever it still holds what was written. */
export function reverse({ before, after }: Edit, live: unknown, manner: Manner = {}): unknown {
  if (sameJson(before, after) || (after === undefined && manner.keepsRemovals)) return live;
  const present = [before, after, live].filter((value) => value !== undefined);
  let reversed: Fields | unknown[];
  if (present.every(Array.isArray)) {
    reversed = reverseList({ before: listOf(before), after: listOf(after) }, listOf(live), manner);
  } else if (present.every(isRecord)) {
    reversed = reverseMap({ before, after }, (live ?? {}) as Fields, manner);
  } else {
    return manner.overrules || sameJson(live, after) ? before : live;
  }
  if (live === undefined && after !== undefined && !manner.overrules) return undefined;
  return before === undefined && Object.keys(reversed).length === 0 ? undefined : reversed;
}

/** The value with the edit made, whatever it held. */
export function replay({ before, after }: Edit, value: unknown): unknown {
  return reverse({ before: after, after: before }, value, { overrules: true });
}

/** Both sides, less the keys on which they agree. Lists stay whole. */
export function narrow({ before, after }: Edit<Fields>): Edit<Fields> {
  const edits = keysOf(before, after).flatMap((key): [string, Edit][] => {
    const [old, now] = [field(before, key), field(after, key)];
    if (sameJson(old, now)) return [];
    const edit = isRecord(old) && isRecord(now) && narrow({ before: old, after: now });
    return [[key, edit || { before: old, after: now }]];
  });
  return joined(edits);
}

/** One edit for two. Of a path that both wrote, it keeps the first old value. */
export function compose(first: Edit | undefined, second: Edit | undefined): Edit {
  if (!first || !second) return first ?? second ?? { before: undefined, after: undefined };
  const sides = [first.before, first.after, second.before, second.after];
  if (!sides.every((side) => side === undefined || isRecord(side)) || !first.after || !second.after) {
    return { before: reverse(first, second.before, { overrules: true }), after: second.after };
  }
  const { before, after } = joined(
    keysOf(...sides).map((key) => [key, compose(editAt(first, key), editAt(second, key))]),
  );
  return { before: first.before === undefined && keysOf(before).length === 0 ? undefined : before, after };
}

/** The paths at which two values differ, down to a list. The order of a list does not count. */
export function differences(a: unknown, b: unknown, path = ''): string[] {
  if ((isRecord(a) || isRecord(b)) && isRecord(a ?? {}) && isRecord(b ?? {})) {
    return keysOf(a, b).flatMap((key) =>
      differences(field(a, key), field(b, key), path ? `${path}.${key}` : key),
    );
  }
  const settled = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(canonicalJson).sort() : value;
  return sameJson(settled(a), settled(b)) ? [] : [path];
}

/** Of a stored value, the keys that were sent. The rest is the server's own. */
export function projected(stored: unknown, sent: unknown): unknown {
  if (!isRecord(stored) || !isRecord(sent)) return stored;
  return mapOf(Object.keys(sent).map((key) => [key, projected(field(stored, key), sent[key])]));
}

function reverseMap(edit: Edit, live: Fields, manner: Manner): Fields {
  return mapOf(
    keysOf(live, edit.before, edit.after).map((key) => {
      const part = editAt(edit, key);
      return [key, part ? reverse(part, field(live, key), manner) : field(live, key)];
    }),
  );
}

function reverseList({ before, after }: Edit<unknown[]>, live: unknown[], manner: Manner): unknown[] {
  if (sameJson(live, before) || (sameJson(live, after) && !manner.keepsRemovals)) return before;
  const origins = pair(after, before);
  const writtenAs = pair(live, after);
  const survivors = pair(live, before);
  if (manner.suspects) suspect({ after, live, origins, writtenAs, survivors });

  // `origin` is an item's position in `before`.
  const items = live.flatMap((item, index): Placed[] => {
    const written = writtenAs.get(index);
    const origin = written === undefined ? survivors.get(index) : origins.get(written);
    if (written === undefined) return [{ item, origin }];
    if (origin === undefined) return manner.overrules || sameJson(item, after[written]) ? [] : [{ item }];
    return [{ item: reverse({ before: before[origin], after: after[written] }, item, manner), origin }];
  });
  if (manner.keepsRemovals) return items.map(({ item }) => item);

  const kept = new Set(origins.values());
  const held = new Set(items.map(({ origin }) => origin));
  const restored = isReordered(origins) ? inOldOrder(items) : items;
  for (const [origin, item] of before.entries()) {
    if (kept.has(origin) || held.has(origin)) continue;
    const position = restored.findLastIndex((each) => (each.origin ?? Infinity) < origin) + 1;
    restored.splice(position, 0, { item, origin });
  }
  return restored.map(({ item }) => item);
}

interface Placed {
  item: unknown;
  origin?: number;
}

type Pairs = Map<number, number>;

/** For each item of `from`, its position in `to`: that of an equal item, or else of one with its name. */
function pair(from: unknown[], to: unknown[]): Pairs {
  const pairs: Pairs = new Map();
  for (const labelOf of [canonicalJson, nameOf]) {
    const taken = new Set(pairs.values());
    const free = new Map<string | undefined, number[]>();
    for (const [position, item] of to.entries()) {
      const label = taken.has(position) ? undefined : labelOf(item);
      if (label !== undefined) free.set(label, [...(free.get(label) ?? []), position]);
    }
    for (const [index, item] of from.entries()) {
      const position = pairs.has(index) ? undefined : free.get(labelOf(item))?.shift();
      if (position !== undefined) pairs.set(index, position);
    }
  }
  return pairs;
}

function nameOf(item: unknown): string | undefined {
  const identity = ['name', 'kind', 'namespace'].map((key) => field(item, key));
  return typeof identity[0] === 'string' ? canonicalJson(identity) : undefined;
}

function suspect({
  after,
  live,
  origins,
  writtenAs,
  survivors,
}: Record<'after' | 'live', unknown[]> & Record<'origins' | 'writtenAs' | 'survivors', Pairs>): void {
  const isNameless = (item: unknown): boolean => isRecord(item) && nameOf(item) === undefined;
  const found = new Set(writtenAs.values());
  const gone = [...after.keys()].filter((at) => !origins.has(at) && !found.has(at) && isNameless(after[at]));
  for (const [index, item] of live.entries()) {
    const written =
      writtenAs.has(index) || survivors.has(index) || !isNameless(item) ? undefined : gone.shift();
    if (written !== undefined) writtenAs.set(index, written);
  }
}

function isReordered(origins: Pairs): boolean {
  const order = [...origins].sort(([a], [b]) => a - b).map(([, origin]) => origin);
  return order.some((origin, index) => origin < (order[index - 1] ?? 0));
}

/** What others have added stays where it is. */
function inOldOrder(items: Placed[]): Placed[] {
  const old = items
    .filter(({ origin }) => origin !== undefined)
    .sort((a, b) => Number(a.origin) - Number(b.origin));
  return items.map((each) => (each.origin === undefined ? each : (old.shift() ?? each)));
}

function editAt({ before, after }: Edit, key: string): Edit | undefined {
  const edit = { before: field(before, key), after: field(after, key) };
  return edit.before === undefined && edit.after === undefined ? undefined : edit;
}

function joined(edits: [string, Edit][]): Edit<Fields> {
  const side = (name: keyof Edit): Fields => mapOf(edits.map(([key, edit]) => [key, edit[name]]));
  return { before: side('before'), after: side('after') };
}

function keysOf(...maps: unknown[]): string[] {
  return [...new Set(maps.flatMap((map) => (isRecord(map) ? Object.keys(map) : [])))];
}

function mapOf(entries: [string, unknown][]): Fields {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
