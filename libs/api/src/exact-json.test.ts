import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson, stringifyJson } from './exact-json.js';
import { canonicalJson } from './json.js';

it.each([
  ['[9007199254740991]', [9007199254740991]],
  ['[9007199254740993]', [9007199254740993n]],
  ['{"a":\n-9223372036854775808}', { a: -9223372036854775808n }],
  ['[9223372036854775808]', [2 ** 63]],
  ['[1234567890123456.5,1e18]', [1234567890123456.5, 1e18]],
  ['["id: 1234567890123456789"]', ['id: 1234567890123456789']],
  ['{"a":1,"a":1234567890123456789}', { a: 1234567890123456789n }],
])('reads %s', (text, value) => {
  expect(parseJson(text)).toEqual(value);
});

it('writes back any int64 as it was, beside any other value', () => {
  const property = fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.json(), (integer, json) => {
    const text = `[${integer},${JSON.stringify(JSON.parse(json))}]`;
    expect(stringifyJson(parseJson(text))).toBe(text);
    expect(canonicalJson(parseJson(text))).toBe(`[${integer},${canonicalJson(JSON.parse(json))}]`);
  });
  fc.assert(property, { seed: 13, numRuns: 500 });
});

it("keeps a modelled kind's own counts as numbers", () => {
  const text = '{"executionTier":9007199254740993,"objectDefinition":{"id":9007199254740993}}';
  expect(parseJson(text, { modelled: true })).toEqual({
    executionTier: 2 ** 53,
    objectDefinition: { id: 9007199254740993n },
  });
});

it('reads a list in which one item is nested as deeply as a server allows', () => {
  const deep = `${'{"a":'.repeat(9990)}9007199254740993${'}'.repeat(9990)}`;
  expect(parseJson(`[${deep},"next"]`, { modelled: true })[1]).toBe('next');
});
