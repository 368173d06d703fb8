import type { CelList, CelValue } from '@bufbuild/cel';
import { toCelValue } from '#api/cel';
import { compileRegex } from '#api/regex';
import { func, method, type LibraryFunction } from './function.js';

type Ordered = string | number | bigint;

function ordered(list: CelList): Ordered[] {
  return [...list].map((item) => {
    if (typeof item === 'string' || typeof item === 'number' || typeof item === 'bigint') return item;
    throw new Error('expected a list of strings or numbers');
  });
}

function sum(list: CelList): CelValue {
  const items = [...list];
  if (items.every((item) => typeof item === 'bigint')) return items.reduce((a, b) => a + b, 0n);
  if (items.every((item) => typeof item === 'number')) return items.reduce((a, b) => a + b, 0);
  throw new Error('expected a list of numbers of one type');
}

function findAll(text: string, pattern: string, limit = -1n): string[] {
  const matcher = compileRegex(pattern).program.matcher(text);
  const found: string[] = [];
  while (found.length !== Number(limit) && matcher.find()) found.push(matcher.group() ?? '');
  return found;
}

function containsAll(list: CelList, wanted: CelList): boolean {
  const items = new Set(list);
  return [...wanted].every((item) => items.has(item));
}

function intersects(a: CelList, b: CelList): boolean {
  const items = new Set(a);
  return [...b].some((item) => items.has(item));
}

/** Kubernetes' list, set and regex libraries, and Open Cluster Management's `parseJSON`. */
export const COLLECTIONS: LibraryFunction[] = [
  method('isSorted', ['list'], (list) => ordered(list).every((item, i, all) => (all[i - 1] ?? item) <= item)),
  method('sum', ['list'], sum),
  method('min', ['list'], (list) => ordered(list).reduce((a, b) => (b < a ? b : a))),
  method('max', ['list'], (list) => ordered(list).reduce((a, b) => (b > a ? b : a))),
  method('indexOf', ['list', 'any'], (list, item) => BigInt([...list].indexOf(item))),
  method('lastIndexOf', ['list', 'any'], (list, item) => BigInt([...list].lastIndexOf(item))),
  func('sets.contains', ['list', 'list'], containsAll),
  func('sets.equivalent', ['list', 'list'], (a, b) => containsAll(a, b) && containsAll(b, a)),
  func('sets.intersects', ['list', 'list'], intersects),
  method('matches', ['string', 'string'], (text, pattern) =>
    compileRegex(pattern).program.matcher(text).find(),
  ),
  method('find', ['string', 'string'], (text, pattern) => findAll(text, pattern, 1n)[0] ?? ''),
  method('findAll', ['string', 'string'], findAll),
  method('findAll', ['string', 'string', 'int'], findAll),
  method('parseJSON', ['string'], (text) => toCelValue(JSON.parse(text))),
];
