import { isKind, isRecord, KINDS, type KubeObject } from '#api';
import { field, type Fields } from './fields.js';
import { foldStringData, type Wanted } from './objects.js';
import { below, nameOf } from './paths.js';
import type { Place } from './place.js';
import { satisfies, type Rules } from './values.js';

const AS_STORED: Rules = { exact: false, absent: 'zerosAndText' };

export type Residue = [path: string, value: unknown];

/** What `old` asked for, none of `successors` names, and the object holds all the same. */
export function residueOf(old: Wanted, successors: readonly Wanted[], object: KubeObject): Residue[] {
  const stated = ({ definition }: Wanted): Fields => {
    const { apiVersion, kind, metadata, status, ...body } = isKind(object, KINDS.Secret)
      ? foldStringData(definition)
      : definition;
    return {
      metadata: { labels: field(metadata, 'labels'), annotations: field(metadata, 'annotations') },
      ...body,
    };
  };
  return left(stated(old), successors.map(stated), object, old.place, '');
}

function left(old: unknown, successors: unknown[], live: unknown, place: Place, path: string): Residue[] {
  if (old == null || live == null) return [];
  if (isRecord(old) && Object.keys(old).length > 0) {
    return Object.entries(old).flatMap(([key, value]) => {
      const named = successors.map((each) => field(each, key)).filter((each) => each !== undefined);
      return left(value, named, field(live, key), place.field(key), below(path, key));
    });
  }
  if (Array.isArray(old) && Array.isArray(live)) {
    const items = successors.flatMap((each): unknown[] => (Array.isArray(each) ? each : []));
    return old.flatMap((item) => leftOfItem(item, items, live, place.item, path));
  }
  return successors.length === 0 && satisfies(old, live, AS_STORED, place) ? [[path, old]] : [];
}

function leftOfItem(
  old: unknown,
  successors: unknown[],
  live: unknown[],
  place: Place,
  path: string,
): Residue[] {
  const name = nameOf(old);
  const fits = (wanted: unknown, item: unknown): boolean => satisfies(wanted, item, AS_STORED, place);
  const item = live.find((each) => fits(old, each)) ?? (name && live.find((each) => nameOf(each) === name));
  if (item === undefined) return [];
  const heirs = successors.filter((wanted) => fits(wanted, item));
  const at = `${path}[${name ?? ''}]`;
  return heirs.length > 0 ? left(old, heirs, item, place, at) : [[at, old]];
}
