import type { TemplateFunction } from '../values/value.js';
import { fn, type Functions } from './define.js';

/** Go maps one character to one character, whatever its neighbours: `ß` stays, and a final `Σ` is `σ`. */
function changeCase(text: string, change: (text: string) => string): string {
  return text.replace(/[ -~]+|./gsu, (piece) => {
    const changed = change(piece);
    return changed.length === piece.length ? changed : piece;
  });
}

const upper = (text: string): string => changeCase(text, (piece) => piece.toUpperCase());
const lower = (text: string): string =>
  changeCase(text.replaceAll('\u0130', 'i'), (piece) => piece.toLowerCase());

/** A number belongs to the word before it (`Bld4Floor`), unless small letters follow it (`HTTP2xx`). */
const WORDS =
  /([-_\p{White_Space}]+)|(\p{P}+)|\p{N}+\p{Ll}[\p{Ll}\p{N}]*|(?:\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|[^\p{Lu}\p{Ll}\p{N}\p{P}\p{White_Space}]+)(?:\p{N}+(?![\p{Ll}\p{N}]))?|\p{N}+/gu;

function connectWords(text: string, connector: string): string {
  let followsWord = false;
  return text.replace(WORDS, (word, gap?: string, punctuation?: string) => {
    const isWord = !gap && !punctuation;
    const prefix = followsWord && isWord ? connector : '';
    followsWord = isWord;
    return gap ? connector.repeat(gap.length) : prefix + lower(word);
  });
}

function connecting(connector: string): TemplateFunction {
  return fn(['run', 'string'], (run, text) => {
    run.spend(text.length);
    return connectWords(text, connector);
  });
}

/** Each word loses the one connector before it. Capitals that open a word are lowered, all but the first. */
function pascalCase(text: string): string {
  let isFirst = true;
  return text.replace(
    /([-_\p{White_Space}]*)(?:([^-_\p{White_Space}])([^-_\p{White_Space}]*)|$)/gu,
    (all, gap: string, initial?: string, rest = '') => {
      if (initial === undefined) return isFirst ? all + all.slice(-1) : all;
      const kept = isFirst ? gap : gap.slice(0, -1);
      isFirst = false;
      return (
        kept +
        upper(initial) +
        (/\p{Lu}/u.test(initial) ? (rest as string).replace(/^\p{Lu}+/u, lower) : (rest as string))
      );
    },
  );
}

export const casing: Functions = {
  upper: fn(['string'], upper),
  lower: fn(['string'], lower),
  title: fn(['string'], (text) => text.replace(/(?<=^|[\0-/:-@[-^`{-\x7f\p{White_Space}])\p{Ll}/gu, upper)),
  untitle: fn(['string'], (text) => text.replace(/(?<!\P{White_Space})\P{White_Space}/gu, lower)),
  swapcase: fn(['string'], (text) =>
    text.replace(/(\p{Ll}+)|[\p{Lu}\p{Lt}]+/gu, (run, small) => (small ? upper(run) : lower(run))),
  ),
  initials: fn(['string'], (text) => (text.match(/(?<!\P{White_Space})\P{White_Space}/gu) ?? []).join('')),
  snakecase: connecting('_'),
  kebabcase: connecting('-'),
  camelcase: fn(['string'], pascalCase),
};
