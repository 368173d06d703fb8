import type { CelList, CelValue } from '@bufbuild/cel';
import { loadCel } from '#api/cel';
import { func, method, type LibraryFunction } from './function.js';

// The interpreter has no optional types. An optional is a list of none or one here, and its syntax is
// rewritten to calls before parsing.

const TOKEN = new RegExp(
  [
    String.raw`\/\/.*`,
    String.raw`\b[bB]?[rR][bB]?(?:"""[^]*?"""|'''[^]*?'''|"[^"]*"|'[^']*')`,
    String.raw`"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`,
    String.raw`\.\s*\??\s*[A-Za-z_]\w*(?:\s*\()?`,
    String.raw`\[\s*\?|\w+|\s+|[^]`,
  ].join('|'),
  'g',
);

/** Methods of an optional that give another optional, with the text that opens and closes each call. */
const CHAINING = new Map([
  ['or', { opener: '.or(', closer: ')' }],
  ['optMap', { opener: '.map(', closer: ')' }],
  ['optFlatMap', { opener: '.map(', closer: ').thenAt()' }],
]);

/** Turns `a.?b.c[d]` into `a.optionalAt("b").thenAt("c").thenAt(d)`. */
export function rewriteOptionals(source: string): string {
  const open: { closer?: string; optional: boolean }[] = [];
  let optional = false;
  const step = (): string => (optional ? '.thenAt(' : '.optionalAt(');

  return source.replace(TOKEN, (token) => {
    if (/^(\s|\/\/)/.test(token)) return token;
    const [, mark, name = '', call] = /^\.\s*(\??)\s*(\w+)\s*(\(?)$/.exec(token) ?? [];
    let text = token;
    const chaining = CHAINING.get(name);
    if (call && chaining) {
      open.push({ closer: chaining.closer, optional: true });
      text = chaining.opener;
    } else if (name && !call && (mark || optional)) {
      text = `${step()}"${name}")`;
      optional = true;
      return text;
    } else if (token.startsWith('[') && (optional || token.endsWith('?'))) {
      open.push({ closer: ')', optional: true });
      text = step();
    } else if (call || ['(', '[', '{'].includes(token)) {
      open.push({ optional: false });
    } else if ([')', ']', '}'].includes(token)) {
      const bracket = open.pop();
      optional = bracket?.optional ?? false;
      return bracket?.closer ?? token;
    }
    optional = false;
    return text;
  });
}

function at(container: CelValue, key: CelValue): CelValue[] {
  const { isCelList, isCelMap } = loadCel();
  if (!isCelList(container) && !isCelMap(container)) throw new Error('expected a map or a list');
  const found = isCelList(container) ? container.get(Number(key)) : container.get(key as string);
  return found === undefined ? [] : [found];
}

function valueOf(optional: CelList): CelValue {
  const value = optional.get(0);
  if (value === undefined) throw new Error('the optional has no value');
  return value;
}

function isZero(value: CelValue): boolean {
  return !value || (typeof value === 'object' && 'size' in value && value.size === 0);
}

export const OPTIONALS: LibraryFunction[] = [
  method('optionalAt', ['any', 'any'], at),
  method('thenAt', ['list', 'any'], (optional, key) => [...optional].flatMap((value) => at(value, key))),
  method('thenAt', ['list'], (nested) => nested.get(0) ?? []),
  method('hasValue', ['list'], (optional) => optional.size > 0),
  method('value', ['list'], valueOf),
  method('or', ['list', 'list'], (optional, other) => (optional.size > 0 ? optional : other)),
  method('orValue', ['list', 'any'], (optional, fallback) =>
    optional.size > 0 ? valueOf(optional) : fallback,
  ),
  func('optional.of', ['any'], (value) => [value]),
  func('optional.ofNonZeroValue', ['any'], (value) => (isZero(value) ? [] : [value])),
  func('optional.none', [], () => []),
];
