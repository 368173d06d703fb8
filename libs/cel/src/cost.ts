import type { CelValue } from '@bufbuild/cel';
import { LIMITS } from '#api';
import { loadCel } from '#api/cel';
import { compileRegex, RegexTooLargeError } from '#api/regex';

/** What the expressions may still spend on one object. A step is about one node of an expression. */
export class Meter {
  spent = 0;
  /** Why the evaluation was stopped. CEL's `||` swallows errors, so throwing alone would not do. */
  problem: string | undefined;

  /** Returns whether the work may go on. */
  allows(steps: number): boolean {
    this.spent += steps;
    if (this.spent > LIMITS.celSteps) this.problem ??= `takes more than ${LIMITS.celSteps} steps`;
    return this.problem === undefined;
  }

  spend(steps: number): void {
    if (!this.allows(steps)) throw new Error(this.problem);
  }
}

const CHARACTERS_PER_STEP = 16;
/** Copying an item, or comparing two characters, is far cheaper than a node. */
const COPIES_PER_STEP = 64;
const COMPARISONS_PER_STEP = 256;
/** Of a call that has `Intl` make a formatter. */
const FORMATTER_STEPS = 100;

/** These pick or wrap a value, and never look inside a list or a map. */
const SHALLOW = new Set([
  ...['size', 'type', 'dyn', 'scores', '_+_', 'optionalAt', 'thenAt', 'hasValue', 'value', 'or', 'orValue'],
  ...['optional.of', 'optional.ofNonZeroValue'],
]);

/** Charges for a call before it is made, since one call can build a value that fills the memory. */
export function chargeForCall(meter: Meter, name: string, values: readonly CelValue[]): void {
  const { isCelList, isCelMap } = loadCel();
  const isShallow = SHALLOW.has(name) || (name === '@in' && isCelMap(values[1]));
  // A list may hold another many times over, so the walk itself pays as it goes.
  const read = (value: CelValue): void => {
    meter.spend(0.25 + lengthOf(value) / CHARACTERS_PER_STEP);
    if (isShallow) return;
    if (isCelList(value)) for (const item of value) read(item);
    else if (isCelMap(value)) for (const entry of value) entry.forEach(read);
  };
  values.forEach(read);
  meter.spend(extraSteps(meter, name, values));
}

function lengthOf(value: CelValue | undefined): number {
  return typeof value === 'string' || value instanceof Uint8Array ? value.length : 0;
}

function itemsIn(value: CelValue | undefined): number {
  return loadCel().isCelList(value) ? value.size : 0;
}

/** For the functions whose work or result can be larger than their arguments. */
function extraSteps(meter: Meter, name: string, [first, second, third, fourth]: readonly CelValue[]): number {
  const search = (lengthOf(first) * lengthOf(second)) / COMPARISONS_PER_STEP;
  switch (name) {
    case '_+_':
      return (itemsIn(first) + itemsIn(second)) / COPIES_PER_STEP;
    case 'contains':
    case 'indexOf':
    case 'lastIndexOf':
      return search;
    case 'split':
      return search + lengthOf(first) / 4;
    case 'replace': {
      meter.spend(search);
      const hits =
        second === ''
          ? Number(fourth ?? lengthOf(first))
          : `${first as string}`.split(second as string).length;
      // Each replacement copies the whole text.
      const length = lengthOf(first) + Math.max(hits, 0) * lengthOf(third);
      return length / CHARACTERS_PER_STEP + Math.max(hits, 0) * (1 + length / COMPARISONS_PER_STEP);
    }
    case 'join':
      return (itemsIn(first) * lengthOf(second)) / CHARACTERS_PER_STEP;
    case 'format':
      return itemsIn(second) * FORMATTER_STEPS;
    case 'matches':
    case 'find':
    case 'findAll':
      return regexSteps(meter, second as string, lengthOf(first), name === 'findAll');
    default:
      return name.startsWith('get') && typeof second === 'string' ? FORMATTER_STEPS : 0;
  }
}

function regexSteps(meter: Meter, pattern: string, length: number, findsAll: boolean): number {
  try {
    const { size } = compileRegex(pattern, (steps) => meter.spend(steps));
    // Every search of many may read to the end of the text.
    return ((size * length) / CHARACTERS_PER_STEP) * (findsAll ? 1 + length / COMPARISONS_PER_STEP : 1);
  } catch (error) {
    if (error instanceof RegexTooLargeError) meter.problem ??= `fails, as ${error.message},`;
    throw error;
  }
}
