import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseYaml as y } from '#templates/yaml';
import { merge, satisfies } from './values.js';

const MUST_HAVE = { exact: false, absent: 'zeros' } as const;
const MUST_ONLY_HAVE = { exact: true, absent: 'zeros' } as const;

describe('satisfies', () => {
  it.each([
    ['extra live keys', '{a: 1}', '{a: 1, b: 2}', true, false],
    ['another order', '[a, [1, 2]]', '[[2, 1], a]', true, true],
    ['extra live items', '{verbs: [get]}', '{verbs: [list, get]}', true, false],
    ['too few copies of an item', '[a, a]', '[a, b]', false, false],
    ['an empty wanted list', '{a: []}', '{a: [1]}', true, false],
    ['the same printed text', '{a: 5, b: true}', '{a: "5", b: "true"}', true, true],
    ['equal quantities', '{a: 1Gi, b: "1"}', '{a: 1024Mi, b: 1000m}', true, true],
    ['a quantity and a number', '{a: "5"}', '{a: 5}', false, false],
    ['quantities as bare items', '[1Gi]', '[1024Mi]', false, false],
    ['absent zero values', '{a: false, b: 0, c: []}', '{}', true, true],
    ['an absent empty string', '{a: ""}', '{}', false, false],
    ['an absent empty map', '{a: {}}', '{}', false, false],
    ['null and a live map', '{a: null}', '{a: {b: 1}}', true, false],
    ['null and a live scalar', '{a: null}', '{a: 1}', false, false],
    ['null and nothing', '{a: null}', '{}', true, true],
    ['a map and a list', '{a: {}}', '{a: []}', false, false],
    ['a namesake that differs', '[{name: a, v: 1}]', '[{name: a, v: 2}]', false, false],
    ['a key that objects inherit', '{constructor: null}', '{}', true, true],
  ])('%s', (_, wanted, live, mustHave, mustOnlyHave) => {
    expect(satisfies(y(wanted), y(live), MUST_HAVE)).toBe(mustHave);
    expect(satisfies(y(wanted), y(live), MUST_ONLY_HAVE)).toBe(mustOnlyHave);
  });

  it('leaves absent zero values to a dry run when asked to', () => {
    expect(satisfies(y('[{a: 1, b: false}]'), y('[{a: 1}]'), { exact: false, absent: 'nothing' })).toBe(
      false,
    );
  });
});

describe('merge', () => {
  it.each([
    ['keeps live keys', '{a: {b: 1}}', '{a: {c: 2}, d: 3}', '{a: {b: 1, c: 2}, d: 3}'],
    ['puts wanted items first', '[c, a]', '[a, b]', '[c, a, b]'],
    ['edits an item by its name', '[{name: a, v: 2}]', '[{name: a, v: 1, w: 1}]', '[{name: a, v: 2, w: 1}]'],
    ['appends an item with no name', '[{k: a, v: 2}]', '[{k: a, v: 1}]', '[{k: a, v: 2}, {k: a, v: 1}]'],
    ['adds a missing copy', '[a, a]', '[a]', '[a, a]'],
    ['replaces another type', '{a: [1]}', '{a: {b: 1}}', '{a: [1]}'],
    ['clears all but maps with null', '{a: null, b: null}', '{a: [1], b: {c: 1}}', '{b: {c: 1}}'],
  ])('%s', (_, wanted, live, merged) => {
    expect(merge(y(wanted), y(live), false)).toEqual(y(merged));
  });

  it('replaces the whole value under mustonlyhave', () => {
    expect(merge(y('{a: [1], b: null}'), y('{a: [2], b: {c: 1}, d: 1}'), true)).toEqual({ a: [1] });
  });

  it('treats __proto__ as data', () => {
    expect(JSON.stringify(merge(JSON.parse('{"__proto__":{"a":1}}'), {}, false))).toBe(
      '{"__proto__":{"a":1}}',
    );
  });
});

describe('for any values', () => {
  // Few keys and scalars, so that the two sides overlap often.
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('x', 'y', '', 0, 1, true, false),
      tie('map'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
    map: fc.dictionary(fc.constantFrom('a', 'b', 'name'), tie('value'), { noNullPrototype: true }),
  }));
  const holds = (claim) => fc.assert(fc.property(map, map, fc.boolean(), claim), { seed: 7, numRuns: 2000 });

  it('the merged value satisfies what is wanted, with no doubt left', () => {
    holds((wanted, live, exact) =>
      satisfies(wanted, merge(wanted, live, exact), { exact, absent: 'nothing' }),
    );
  });

  it('a second merge changes nothing', () => {
    holds((wanted, live, exact) => {
      const once = merge(wanted, live, exact);
      expect(merge(wanted, once, exact)).toEqual(once);
    });
  });

  it('musthave removes no key and shortens no list', () => {
    const keeps = (before, after, wanted) => {
      if (wanted === undefined) return JSON.stringify(before) === JSON.stringify(after);
      if (typeof before !== 'object' || typeof wanted !== 'object') return after !== undefined;
      if (Array.isArray(before) !== Array.isArray(wanted)) return after !== undefined;
      if (Array.isArray(before)) return after.length >= before.length;
      return Object.keys(before).every((key) => keeps(before[key], after[key], wanted[key]));
    };
    holds((wanted, live) => keeps(live, merge(wanted, live, false), wanted));
  });
});
