import { expect, it } from 'vitest';
import { digest } from './digest.js';
import { canonicalJson } from './json.js';

const value = { b: [undefined, { 10: 1, 9: 2 }], a: 'é', c: undefined };

it('sorts keys as text and leaves out undefined fields', () => {
  expect(canonicalJson(value)).toBe('{"a":"é","b":[null,{"10":1,"9":2}]}');
});

it('hashes that text, as every stored revision expects', () => {
  expect(digest(value)).toBe('aeb372c97d600cd538a9e813d079d3db');
});
