import { Fault } from './errors.js';

const MIB = 1024 * 1024;

/** What one template, or one rendering of it, may use. Sizes count UTF-16 code units. */
export const LIMITS = {
  sourceSize: 2 * MIB,
  outputSize: 2 * MIB,
  /** Of any string, list or map that a function takes in or gives back. */
  valueSize: 4 * MIB,
  /** Of lists and maps in a value. */
  nesting: 100,
  /** Of blocks, parentheses and template calls. Each `else if` is a block within the one before. */
  depth: 400,
  /** An action, an argument or a turn of a loop is one step. Functions pay for the data that they handle. */
  steps: 1_000_000,
  /** For the work that steps price too low. Time spent waiting does not count, so load does not bring it nearer. */
  processorSeconds: 5,
  /** For all the matches of one call, between which nothing else can run. */
  regexSeconds: 0.5,
} as const;

/** What an item of a list or a map adds to a value's size, beside its text. */
export const ITEM_SIZE = 32;

export function limitFault(what: string): Fault {
  return new Fault(what, 'limit');
}

/** Call before building a value whose size is not bounded by that of the inputs. */
export function checkSize(size: number): void {
  if (size > LIMITS.valueSize) throw limitFault(`a value is larger than ${LIMITS.valueSize / MIB} MiB`);
}

export function checkOutputSize(size: number): void {
  if (size > LIMITS.outputSize) throw limitFault(`the output is larger than ${LIMITS.outputSize / MIB} MiB`);
}

export function checkNesting(depth: number): void {
  if (depth > LIMITS.nesting) {
    throw limitFault(`a value contains itself, or is nested more than ${LIMITS.nesting} levels deep`);
  }
}
