import { expect, it } from 'vitest';
import { MOST_PASTED, tokenIn, tokenInFragment } from './token-text.js';

it.each([
  ['abc.def', 'abc.def'],
  ['\uFEFF bearer abc\r\n.def\n', 'abc.def'],
  ['abc…', undefined],
  [' ', undefined],
])('reads the pasted %j as %j', (pasted, token) => {
  expect(tokenIn(pasted).token).toBe(token);
});

it('refuses what is too long for a header, also once the field has cut it short', () => {
  expect(tokenIn('a'.repeat(MOST_PASTED)).fault).toMatch(/too long/);
});

it.each([
  ['#token=a+b/c==', 'a+b/c=='],
  ['#token=a%2Bb', 'a+b'],
  ['#main', undefined],
])('reads the fragment %s as %j', (fragment, token) => {
  expect(tokenInFragment(fragment)).toBe(token);
});
