import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { LIMITS } from './limits.js';

const load = createRequire(import.meta.url);

export class RegexTooLargeError extends Error {
  override readonly name = 'RegexTooLargeError';
}

/** A user's RE2 expression. Matching costs at worst `size` instructions for each character. */
export interface Regex {
  /** Only its matchers: `test` would keep up to 8 MiB of states with each program. */
  program: Pick<RE2JS, 'matcher'>;
  size: number;
}

const ESCAPE = String.raw`\\[pPx]\{[^}]*\}?|\\[^]?`;
const TOKEN = new RegExp(
  [
    String.raw`\\Q[^]*?(?:\\E|$)`,
    ESCAPE,
    String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|${ESCAPE}|[^\]])*\]?`,
    String.raw`\(\?[-imsU]*\)|\(\?[-imsU]*:`,
    String.raw`\{(0|[1-9]\d*)(?:,(0|[1-9]\d*)?)?\}`,
    '[^]',
  ].join('|'),
  'g',
);

/** The compiler copies a table for each Unicode class, and folds a range's case one character at a time. */
const UNICODE_CLASS_SIZE = 50;
const FOLDED_RANGE_SIZE = 1000;
/** RE2 itself refuses a higher count. */
const MAX_REPEAT = 1000;

/** About how many instructions a pattern compiles to. Compiling it to find out is what must be avoided. */
export function regexSize(pattern: string): number {
  const foldsCase = /\(\?[msU]*i/.test(pattern);
  const outer: number[] = [];
  let [total, last, tables] = [0, 0, 0];
  for (const [token, least, most] of pattern.matchAll(TOKEN)) {
    tables += tablesOf(token, foldsCase);
    if (least !== undefined) {
      const repeated = (last + Number(token.includes(','))) * Math.min(Number(most ?? least), MAX_REPEAT);
      total += Math.max(repeated - last, 1);
      last = Math.max(repeated, last);
    } else if (token === ')') {
      last = total + 2;
      total = (outer.pop() ?? 0) + last;
    } else if (/^\(.*\)$|^\\Q\\E$/.test(token)) {
      // Flags and an empty quotation are no operand: a count after them repeats what came before.
    } else if (token.startsWith('(')) {
      outer.push(total);
      total = last = 0;
    } else if ('*+?'.includes(token)) {
      total += 2;
      last += 2;
    } else {
      last = token === '|' ? 2 : 1;
      total += token.startsWith('\\Q') ? token.length : last;
    }
  }
  return outer.reduce((sum, size) => sum + size, total + tables);
}

function tablesOf(token: string, foldsCase: boolean): number {
  const classes = token.match(/\\p/gi)?.length ?? 0;
  const wideRanges = foldsCase ? (token.match(/-(?:\\x\{|[\u0800-\uffff])/g)?.length ?? 0) : 0;
  return classes * UNICODE_CLASS_SIZE + wideRanges * FOLDED_RANGE_SIZE;
}

/** Weighed by size, so that it holds many small programs or a few large ones. */
const CACHE_CAPACITY = 100_000;
const PROGRAM_WEIGHT = 200;
const cache = new Map<string, Regex>();
let cacheWeight = 0;

/**
 * Compiles a user's pattern, or throws `RegexTooLargeError` or RE2's own error. `spend` is told the size
 * first, whether or not the program is remembered, so that the same input always costs the same.
 */
export function compileRegex(pattern: string, spend?: (size: number) => void): Regex {
  const known = cache.get(pattern);
  const size = known?.size ?? checkedSize(pattern);
  spend?.(size);
  if (known) return known;
  // re2js loads on first use, because most policies have no regex.
  const regex = { program: (load('re2js') as { RE2JS: typeof RE2JS }).RE2JS.compile(pattern), size };
  if (cacheWeight > CACHE_CAPACITY) {
    cache.clear();
    cacheWeight = 0;
  }
  cache.set(pattern, regex);
  cacheWeight += PROGRAM_WEIGHT + size;
  return regex;
}

function checkedSize(pattern: string): number {
  if (pattern.length > LIMITS.regexCharacters) {
    throw new RegexTooLargeError(`a regex is longer than ${LIMITS.regexCharacters} characters`);
  }
  const size = regexSize(pattern) + 2;
  if (size <= LIMITS.regexSize) return size;
  throw new RegexTooLargeError(
    `a regex is larger than ${LIMITS.regexSize} instructions once its repetitions are written out; use * or + for counts such as {1000}`,
  );
}
