import { canonicalJson, isRecord } from '#api';
import { field, type Fields } from './fields.js';
import { Matching, type Candidates } from './matching.js';
import type { Place } from './place.js';
import { isScalar, meaningOf } from './scalars.js';

const ZEROS = new Set(['', '0', '0n', 'false']);

/** A list in a definition, and the live one at the same place. */
export interface Lists {
  wanted: unknown[];
  live: unknown[];
  place: Place;
  /** Whether a live item already is what a wanted item asks for. */
  fits: (wanted: unknown, live: unknown) => boolean;
}

/** Whether each wanted item can have a live item of its own that fits it. */
export function allFit(lists: Lists): boolean {
  if (lists.wanted.length > lists.live.length) return false;
  const matching = new Matching(candidatesIn(lists));
  return lists.wanted.every((_, index) => matching.add(index));
}

/**
 * Which live item each wanted item is about, by index: one that fits it already, or else the one that it names.
 * Items that name one choose first, or a vaguer item could take theirs and they would be added a second time.
 */
export function pairItems(lists: Lists): Map<number, number> {
  const { wanted, live, place } = lists;
  const matching = new Matching(candidatesIn(lists));
  const identities = wanted.map((item) => identitiesOf(item, place));
  const indices = [...wanted.keys()];

  const unfit = indices.filter((index) => identities[index]?.length && !matching.add(index));
  const bearers = bearersIn(live, place.item);
  for (const rank of [0, 1]) {
    for (const index of unfit.filter((unpaired) => !matching.pairs.has(unpaired))) {
      const identity = identities[index]?.[rank];
      const namesake = identity && bearers(identity).find((position) => matching.isFree(position));
      if (namesake !== undefined) matching.pin(index, namesake);
    }
  }
  for (const index of indices) if (!identities[index]?.length) matching.add(index);
  return matching.pairs;
}

/** The fields by which a wanted item names a live one, the surest way first. */
function identitiesOf(item: unknown, list: Place): Fields[] {
  const stated = (keys: string[]): Fields =>
    Object.fromEntries(
      keys.map((key) => [key, valueOf(item, key, list.item)] as const).filter(([, value]) => isScalar(value)),
    );
  const name = field(item, 'name');
  const byName = typeof name === 'string' && name !== '' ? [stated(['name', 'kind', 'namespace'])] : [];
  const [mainKey] = list.listKeys;
  if (mainKey === undefined || !isScalar(field(item, mainKey))) return byName;
  // A port's name is unique too, so with a new number the same port is meant. A second one would be refused.
  return [stated(list.listKeys), ...(list.path.endsWith('.ports') ? byName : [])];
}

function valueOf(item: unknown, key: string, place: Place): unknown {
  return field(item, key) ?? place.field(key).default;
}

/** Looks up the live items that have an identity. */
function bearersIn(live: unknown[], place: Place): (identity: Fields) => number[] {
  const indexes = new Map<string, Map<string, number[]>>();
  return (identity) => {
    const keys = Object.keys(identity);
    const label = (item: unknown): string => canonicalJson(keys.map((key) => valueOf(item, key, place)));
    const index = indexes.get(keys.join()) ?? positionsBy(live.map((item) => [label(item)]));
    indexes.set(keys.join(), index);
    return index.get(label(identity)) ?? [];
  };
}

/** Only the live items that hold a wanted one's rarest value are tried, and most of those fail on another. */
function candidatesIn({ wanted, live, place, fits }: Lists): (index: number) => Candidates {
  const liveMarks = live.map((item) => new Set(marksOf(item, place.item)));
  const holders = positionsBy(liveMarks);
  const all = [...live.keys()];
  const known = new Map<string, Candidates>();
  const search = (item: unknown): Candidates => {
    const marks = marksOf(item, place.item);
    return {
      positions: marks
        .map((mark) => holders.get(mark) ?? [])
        .reduce((fewest, positions) => (positions.length < fewest.length ? positions : fewest), all),
      fits: (position) => marks.every((mark) => liveMarks[position]?.has(mark)) && fits(item, live[position]),
    };
  };
  const texts = wanted.map(canonicalJson);
  return (index) => {
    const text = texts[index] ?? '';
    const candidates = known.get(text) ?? search(wanted[index]);
    known.set(text, candidates);
    return candidates;
  };
}

/** Each scalar in a value, with its place. Zero values are left out, since an absent key may stand for one. */
function marksOf(value: unknown, place: Place): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => marksOf(item, place.item));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => marksOf(item, place.field(key)));
  const meaning = isScalar(value) ? meaningOf(value, place) : '';
  return ZEROS.has(meaning) ? [] : [`${place.path}=${meaning}`];
}

function positionsBy(labels: Iterable<string>[]): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  for (const [position, ofItem] of labels.entries()) {
    for (const label of ofItem) {
      const earlier = positions.get(label);
      if (earlier) earlier.push(position);
      else positions.set(label, [position]);
    }
  }
  return positions;
}
