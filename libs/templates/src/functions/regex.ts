import type { Matcher } from 're2js';
import { compileRegex, regexSize, RegexTooLargeError, type Regex } from '#api/regex';
import { Fault } from '../errors.js';
import { checkSize, limitFault, LIMITS } from '../limits.js';
import { processorSeconds, type Run } from '../run.js';
import { nilIfEmpty, stringList } from '../values/value.js';
import { fn, orElse, withMust, type Functions } from './define.js';

function compile(run: Run, pattern: string): Regex {
  let regex: Regex;
  try {
    regex = compileRegex(pattern);
  } catch (error) {
    if (error instanceof RegexTooLargeError) throw limitFault(error.message);
    // The mistake may be at the end of a pattern that was slow to read, and a template can swallow this error.
    run.spend(pattern.length + regexSize(pattern));
    throw new Fault((error as Error).message);
  }
  run.spend(pattern.length + regex.size);
  return regex;
}

/** What a match's steps have paid for, so that a long text with many easy ones does not run out of time. */
const SECONDS_PER_MATCH = 20e-6;

/** Matches as Go finds them: an empty one that touches the one before it does not count. */
function* matches(run: Run, pattern: string, text: string): Generator<Matcher> {
  const { program, size } = compile(run, pattern);
  run.spend((size * text.length) / 32);
  const matcher = program.matcher(text);
  let previousEnd = -1;
  let deadline: number | undefined;
  for (let from = 0; from <= text.length && matcher.find(from);) {
    const [start, end] = [matcher.start(), matcher.end()];
    if (end > previousEnd) yield matcher;
    previousEnd = end;
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
    // Each search is linear, but every one may read to the end of the text, and re2js does not say how far it read.
    run.spend(4 + (text.length - end) / 4096);
    const now = processorSeconds();
    deadline = (deadline ?? now + LIMITS.regexSeconds) + SECONDS_PER_MATCH;
    if (now > deadline) {
      throw limitFault(
        `a regex takes more than ${LIMITS.regexSeconds} s to find its matches; give it less text`,
      );
    }
  }
}

function findAll(run: Run, pattern: string, text: string, limit: number): string[] {
  const found: string[] = [];
  for (const match of matches(run, pattern, text)) {
    if (found.length === limit || found.push(match.group() ?? '') === limit) break;
  }
  return found;
}

function replaceAll(run: Run, pattern: string, text: string, replace: (match: Matcher) => string): string {
  let [result, at] = ['', 0];
  for (const match of matches(run, pattern, text)) {
    result += text.slice(at, match.start()) + replace(match);
    checkSize(result.length);
    at = match.end();
  }
  return result + text.slice(at);
}

/** `$1`, `${1}`, `$name` and `$$`. A name runs as far as it can, so `$1x` is a group that does not exist. */
function expand(run: Run, template: string, match: Matcher): string {
  let size = 0;
  run.spend(template.length / 8);
  return template.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (_all, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    if (name === undefined) return '$';
    const named = match.pattern().namedGroups();
    const group = /^(?:0|[1-9]\d*)$/.test(name)
      ? Number(name)
      : Object.hasOwn(named, name)
        ? named[name]
        : undefined;
    const text = group !== undefined && group <= match.groupCount() ? (match.group(group) ?? '') : '';
    checkSize((size += text.length));
    return text;
  });
}

function split(run: Run, pattern: string, text: string, limit: number): string[] {
  if (limit === 0) return nilIfEmpty([]);
  if (text === '' && pattern !== '') return [''];
  const pieces: string[] = [];
  let [at, lastStart] = [0, 0];
  for (const match of matches(run, pattern, text)) {
    if (pieces.length === limit - 1) break;
    lastStart = match.start();
    if (match.end() > 0) pieces.push(text.slice(at, lastStart));
    at = match.end();
  }
  return lastStart === text.length ? pieces : [...pieces, text.slice(at)];
}

function isMatch(run: Run, pattern: string, text: string): boolean {
  return findAll(run, pattern, text, 1).length > 0;
}

export const regex: Functions = {
  ...withMust({
    regexMatch: fn(['run', 'string', 'string'], isMatch),
    regexFind: fn(
      ['run', 'string', 'string'],
      (run, pattern, text) => findAll(run, pattern, text, 1)[0] ?? '',
    ),
    regexFindAll: fn(['run', 'string', 'string', 'int'], (...args) =>
      nilIfEmpty(stringList(findAll(...args))),
    ),
    regexSplit: fn(['run', 'string', 'string', 'int'], (...args) => stringList(split(...args))),
    regexReplaceAll: fn(['run', 'string', 'string', 'string'], (run, pattern, text, template) =>
      replaceAll(run, pattern, text, (match) => expand(run, template, match)),
    ),
    regexReplaceAllLiteral: fn(['run', 'string', 'string', 'string'], (run, pattern, text, literal) =>
      replaceAll(run, pattern, text, () => literal),
    ),
  }),
  regexMatch: fn(['run', 'string', 'string'], (...args) => orElse(false, () => isMatch(...args))),
  regexQuoteMeta: fn(['string'], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
};
