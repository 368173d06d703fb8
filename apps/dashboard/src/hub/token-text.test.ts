import { expect, it } from 'vitest';
import { tokenIn, tokenInFragment } from './token-text.js';

it.each([
  ['abc.def', 'abc.def'],
  ['\uFEFF bearer abc\r\n.def\n', 'abc.def'],
  ['abc…', undefined],
  [' ', undefined],
])('reads the pasted %j as %j', (pasted, token) => {
  expect(tokenIn(pasted)).toBe(token);
});

it.each([
  ['#token=a+b/c==', 'a+b/c=='],
  ['#token=a%2Bb', 'a+b'],
  ['#main', undefined],
])('reads the fragment %s as %j', (fragment, token) => {
  expect(tokenInFragment(fragment)).toBe(token);
});
