import type { CelInput, CelMap } from '@bufbuild/cel';
import { compareNames, parseQuantity } from '#api';
import { func, method, succeeds, unwrap, wrap, type LibraryFunction } from './function.js';

const BILLION = 1_000_000_000n;

const quantity = (billionths: bigint): CelInput => wrap('quantity', String(billionths));
const amountOf = (value: CelMap): bigint => BigInt(unwrap('quantity', value));
const isWhole = (amount: bigint): boolean =>
  amount % BILLION === 0n && BigInt.asIntN(64, amount / BILLION) === amount / BILLION;

function toQuantity(text: string): CelInput {
  const amount = parseQuantity(text);
  if (amount === undefined) throw new Error('not a quantity');
  return quantity(amount);
}

function asInteger(value: CelMap): bigint {
  if (!isWhole(amountOf(value))) throw new Error('the quantity is not an integer');
  return amountOf(value) / BILLION;
}

const SEMVER = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([-.0-9A-Za-z]+))?(?:\+[-.0-9A-Za-z]+)?$/;

/** With `normalize`, `v1.02` reads as `1.2.0`. Build metadata is dropped, since no comparison sees it. */
function toSemver(text: string, normalize = false): CelInput {
  const padded = (_: string, ...parts: (string | undefined)[]): string =>
    [0, 1, 2].map((index) => BigInt(parts[index] ?? 0)).join('.');
  const version = normalize ? text.replace(/^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?/, padded) : text;
  if (!SEMVER.test(version)) throw new Error('not a semantic version');
  return wrap('semver', version.replace(/\+.*/, ''));
}

function partsOf(version: CelMap): { core: string[]; prerelease: string[] } {
  const match = SEMVER.exec(unwrap('semver', version));
  return { core: match?.slice(1, 4) ?? [], prerelease: match?.[4]?.split('.') ?? [] };
}

function compareIdentifiers(a: string[], b: string[]): number {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) break;
    const numbers = [left, right].map((identifier) => /^\d+$/.test(identifier));
    const order = numbers.every(Boolean)
      ? Number(left) - Number(right)
      : Number(numbers[1]) - Number(numbers[0]) || compareNames(left, right);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

function compare(left: CelMap, right: CelMap): number {
  if (left.has('@quantity')) return Math.sign(Number(amountOf(left) - amountOf(right)));
  const [a, b] = [partsOf(left), partsOf(right)];
  return Math.sign(
    compareIdentifiers(a.core, b.core) ||
      Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0) ||
      compareIdentifiers(a.prerelease, b.prerelease),
  );
}

/** Kubernetes' quantity and semver libraries. */
export const AMOUNTS: LibraryFunction[] = [
  func('quantity', ['string'], toQuantity),
  func('isQuantity', ['string'], (text) => parseQuantity(text) !== undefined),
  func('sign', ['map'], (value) => BigInt(Math.sign(Number(amountOf(value))))),
  method('sign', ['map'], (value) => BigInt(Math.sign(Number(amountOf(value))))),
  method('isInteger', ['map'], (value) => isWhole(amountOf(value))),
  method('asInteger', ['map'], asInteger),
  method('asApproximateFloat', ['map'], (value) => Number(amountOf(value)) / 1e9),
  method('add', ['map', 'map'], (a, b) => quantity(amountOf(a) + amountOf(b))),
  method('add', ['map', 'int'], (a, b) => quantity(amountOf(a) + b * BILLION)),
  method('sub', ['map', 'map'], (a, b) => quantity(amountOf(a) - amountOf(b))),
  method('sub', ['map', 'int'], (a, b) => quantity(amountOf(a) - b * BILLION)),
  func('semver', ['string'], toSemver),
  func('semver', ['string', 'bool'], toSemver),
  func('isSemver', ['string'], (text) => succeeds(() => toSemver(text))),
  func('isSemver', ['string', 'bool'], (text, normalize) => succeeds(() => toSemver(text, normalize))),
  ...['major', 'minor', 'patch'].map((name, index) =>
    method(name, ['map'], (version) => BigInt(partsOf(version).core[index] ?? 0)),
  ),
  method('compareTo', ['map', 'map'], (a, b) => BigInt(compare(a, b))),
  method('isLessThan', ['map', 'map'], (a, b) => compare(a, b) < 0),
  method('isGreaterThan', ['map', 'map'], (a, b) => compare(a, b) > 0),
];
