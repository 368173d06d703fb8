import { Fault } from '../errors.js';
import { compareStrings } from '../values/bytes.js';
import { wrongType } from '../values/cast.js';
import { int, Struct, type Value, type TemplateFunction } from '../values/value.js';
import { fn, type Functions } from './define.js';

const MAX_LENGTH = 512;
const LABELS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const SUFFIXES = String.raw`(?:-(${LABELS}))?(?:\+(${LABELS}))?`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?${SUFFIXES}$`);
const PARTIAL = String.raw`v?([\dxX*]+)(?:\.([\dxX*]+))?(?:\.([\dxX*]+))?${SUFFIXES}`;
const COMPARISON = new RegExp(
  String.raw`(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*${PARTIAL}(?:\s*,\s*(?!$)|\s+|$)`,
  'gy',
);

type Numbers = [major: bigint, minor: bigint, patch: bigint];

class Version extends Struct {
  readonly typeName = '*semver.Version';
  readonly members = MEMBERS;

  constructor(
    readonly numbers: Numbers,
    readonly prerelease = '',
    readonly metadata = '',
    readonly original = '',
  ) {
    super();
  }

  override toString(): string {
    return (
      this.numbers.join('.') +
      (this.prerelease && `-${this.prerelease}`) +
      (this.metadata && `+${this.metadata}`)
    );
  }
}

function parseVersion(text: string): Version {
  const [, major, minor = 0, patch = 0, prerelease = '', metadata] =
    (text.length <= MAX_LENGTH && VERSION.exec(text)) || [];
  if (major === undefined || /(?:^|\.)0\d+(?:\.|$)/.test(prerelease))
    throw new Fault(`"${text}" is not a semantic version`);
  return new Version([BigInt(major), BigInt(minor), BigInt(patch)], prerelease, metadata, text);
}

/** Compares the first `count` of major, minor and patch. */
function compareNumbers(a: Version, b: Version, count: number): number {
  const difference = a.numbers
    .slice(0, count)
    .map((part, index) => part - (b.numbers[index] ?? 0n))
    .find(Boolean);
  return Math.sign(Number(difference ?? 0));
}

function compareLabels(a: string | undefined, b: string | undefined): number {
  if (a === undefined || b === undefined) return Number(b === undefined) - Number(a === undefined);
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (aIsNumber && bIsNumber) return Math.sign(Number(BigInt(a) - BigInt(b)));
  return Number(bIsNumber) - Number(aIsNumber) || compareStrings(a, b);
}

function compare(a: Version, b: Version): number {
  const byNumbers = compareNumbers(a, b, 3);
  if (byNumbers || !a.prerelease || !b.prerelease)
    return byNumbers || Number(!a.prerelease) - Number(!b.prerelease);
  const [aLabels, bLabels] = [a.prerelease.split('.'), b.prerelease.split('.')];
  const longer = aLabels.length > bLabels.length ? aLabels : bLabels;
  return longer.map((_label, index) => compareLabels(aLabels[index], bLabels[index])).find(Boolean) ?? 0;
}

/** `given` counts the numbers before the first wildcard or gap: 2 for `1.2` and `1.2.x`. */
/** False if either is no semantic version. */
export function isLaterVersion(version: string, than: string): boolean {
  try {
    return compare(parseVersion(version), parseVersion(than)) > 0;
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

interface Comparison {
  operator: string;
  bound: Version;
  given: number;
}

function parseComparisons(text: string): Comparison[] {
  const expanded = text.trim().replace(/(\S+)\s+-\s+(\S+)/g, '>=$1 <=$2');
  const found = [...expanded.matchAll(COMPARISON)];
  if (found.length === 0 || found.map(([all]) => all).join('') !== expanded)
    throw new Fault(`improper constraint: ${text}`);
  return found.map(([, operator = '', major, minor, patch, prerelease]) => {
    const given = [major, minor, patch, undefined].findIndex((part) => /^[xX*]$/.test(part ?? '*'));
    const numbers = [major, minor, patch].map((part, index) => (index < given ? part : '0'));
    return { operator, given, bound: parseVersion(numbers.join('.') + (prerelease ? `-${prerelease}` : '')) };
  });
}

function withinTilde(version: Version, { bound, given }: Comparison): boolean {
  const isAny = bound.numbers.every((part) => part === 0n) && (given === 0 || given === 3);
  return compare(version, bound) >= 0 && (isAny || compareNumbers(version, bound, Math.min(given, 2)) === 0);
}

function withinCaret(version: Version, { bound, given }: Comparison): boolean {
  const [major, minor] = bound.numbers;
  const fixed = major > 0n || given === 1 ? 1 : minor > 0n || given === 2 ? 2 : 3;
  return compare(version, bound) >= 0 && compareNumbers(version, bound, fixed) === 0;
}

function differs(version: Version, { bound, given }: Comparison): boolean {
  if (given === 3 || given === 0) return compare(version, bound) !== 0;
  return (
    compareNumbers(version, bound, given) !== 0 || (given === 2 && version.prerelease !== bound.prerelease)
  );
}

function holds(version: Version, comparison: Comparison): boolean {
  const { operator, bound, given } = comparison;
  const order = compare(version, bound);
  const prefixOrder = given === 3 ? order : compareNumbers(version, bound, given || 2);
  switch (operator) {
    case '!=':
      return differs(version, comparison);
    case '>':
      return (given === 0 ? order : prefixOrder) > 0;
    case '<':
      return order < 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '<=':
    case '=<':
      return prefixOrder <= 0;
    case '^':
      return withinCaret(version, comparison);
    default:
      return given < 3 || operator.startsWith('~') ? withinTilde(version, comparison) : order === 0;
  }
}

/** A prerelease such as `v1.30.2-gke.1` satisfies only a range that names one, as `>=1.28.0-0` does. */
function satisfies(constraint: string, version: Version): boolean {
  if (constraint.length > MAX_LENGTH)
    throw new Fault(`the constraint is longer than ${MAX_LENGTH} characters`);
  return constraint
    .split('||')
    .map(parseComparisons)
    .some((comparisons) => {
      const allowed = !version.prerelease || comparisons.some(({ bound }) => bound.prerelease);
      return allowed && comparisons.every((each) => holds(version, each));
    });
}

function asVersion(value: Value): Version {
  if (!(value instanceof Version)) throw wrongType('*semver.Version', value);
  return value;
}

const property = (read: (version: Version) => Value): TemplateFunction =>
  fn(['any'], (self) => read(asVersion(self)));
const ordering = (read: (order: number) => Value): TemplateFunction =>
  fn(['any', 'any'], (self, other) => read(compare(asVersion(self), asVersion(other))));

const MEMBERS: ReadonlyMap<string, TemplateFunction> = new Map(
  Object.entries({
    Major: property(({ numbers }) => int(numbers[0])),
    Minor: property(({ numbers }) => int(numbers[1])),
    Patch: property(({ numbers }) => int(numbers[2])),
    Prerelease: property(({ prerelease }) => prerelease),
    Metadata: property(({ metadata }) => metadata),
    Original: property(({ original }) => original),
    String: property(String),
    Compare: ordering((order) => order),
    Equal: ordering((order) => order === 0),
    LessThan: ordering((order) => order < 0),
    LessThanEqual: ordering((order) => order <= 0),
    GreaterThan: ordering((order) => order > 0),
    GreaterThanEqual: ordering((order) => order >= 0),
  }),
);

export const semver: Functions = {
  semver: fn(['string'], parseVersion),
  semverCompare: fn(['run', 'string', 'string'], (run, constraint, version) => {
    run.spend(10 + constraint.length);
    return satisfies(constraint, parseVersion(version));
  }),
};
