import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseYaml as y } from '#templates/yaml';
import { Place } from './place.js';
import { customSchema } from './schema.js';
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
    ['equal amounts', '{limits: {a: 1Gi, b: 0.5}}', '{limits: {a: 1024Mi, b: 500m}}', true, true],
    ['equal amounts in a list', '[{a: b}, {sizeLimit: 1Gi}]', '[{sizeLimit: 1024Mi}, {a: b}]', true, true],
    ['text that reads as an amount', '{value: "4.20"}', '{value: "4.2"}', false, false],
    [
      'data under the name of an amount',
      '{data: {sizeLimit: 1Gi}}',
      '{data: {sizeLimit: 1024Mi}}',
      false,
      false,
    ],
    [
      'a label under such a name',
      '{labels: {a.limits.b: "1.0"}}',
      '{labels: {a.limits.b: "1"}}',
      false,
      false,
    ],
    ['a quoted number and a number', '{a: "5"}', '{a: 5}', false, false],
    ['integers that a float takes for one', '[9007199254740993]', '[9007199254740992]', false, false],
    [
      'namesakes in another order',
      '[{name: a, v: 1}, {name: a, v: 2}]',
      '[{name: a, v: 2}, {name: a, v: 1}]',
      true,
      true,
    ],
    ['a vague item before an exact one', '[{a: 1}, {a: 1, b: 2}]', '[{a: 1, b: 2}, {a: 1}]', true, true],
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
    ['puts new items last', '[c, b]', '[a, b]', '[a, b, c]'],
    [
      'edits an item where it is',
      '[{name: b, v: 2}]',
      '[{name: a}, {name: b}]',
      '[{name: a}, {name: b, v: 2}]',
    ],
    [
      'keeps a namesake of another kind',
      '[{name: a, kind: U}]',
      '[{name: a, kind: G}]',
      '[{name: a, kind: G}, {name: a, kind: U}]',
    ],
    [
      'keeps a namesake with no namespace',
      '[{name: a, namespace: b}]',
      '[{name: a}]',
      '[{name: a}, {name: a, namespace: b}]',
    ],
    [
      'lets a named item choose first',
      '[{v: 1}, {name: a, v: 2}]',
      '[{name: a, v: 1}, {name: b, v: 1}]',
      '[{name: a, v: 2}, {name: b, v: 1}]',
    ],
    ['finds an item whose empty text was dropped', '[{key: "", op: x}]', '[{op: x}]', '[{op: x, key: ""}]'],
    ['edits an item by its name', '[{name: a, v: 2}]', '[{name: a, v: 1, w: 1}]', '[{name: a, v: 2, w: 1}]'],
    ['appends an item with no name', '[{k: a, v: 2}]', '[{k: a, v: 1}]', '[{k: a, v: 1}, {k: a, v: 2}]'],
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

describe('with a schema', () => {
  const place = new Place(
    customSchema(
      y(`properties:
          mounts: {x-kubernetes-list-map-keys: [path]}
          older: {x-kubernetes-patch-merge-key: path}
          ports: {x-kubernetes-list-map-keys: [port, protocol], items: {properties: {protocol: {default: TCP}}}}
          sizes: {items: {pattern: '^[0-9]+(([KMGTPE]i)|[numkMGTPE])?$'}}`),
    ),
  );

  // prettier-ignore
  it.each([
    ['keeps a namesake with another key', 'mounts', '[{name: a, path: y}]', '[{name: a, path: x}]', '[{name: a, path: x}, {name: a, path: y}]'],
    ['edits the item with the key', 'mounts', '[{name: b, path: x}]', '[{name: a, path: x}]', '[{name: b, path: x}]'],
    ['takes a merge key for the key', 'older', '[{name: b, path: x}]', '[{name: a, path: x}]', '[{name: b, path: x}]'],
    ['goes by name if the key is left out', 'mounts', '[{name: a, ro: 1}]', '[{name: a, path: x}]', '[{name: a, path: x, ro: 1}]'],
    ["knows a key's default", 'ports', '[{port: 53, to: 1}]', '[{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]', '[{port: 53, protocol: UDP}, {port: 53, protocol: TCP, to: 1}]'],
    ['renumbers a named port', 'ports', '[{name: a, port: 81}]', '[{name: a, port: 80}]', '[{name: a, port: 81}]'],
    ['knows a quantity', 'sizes', '[1Gi]', '[1024Mi]', '[1024Mi]'],
  ])('merge %s', (_, key, wanted, live, merged) => {
    expect(merge(y(wanted), y(live), false, place.field(key))).toEqual(y(merged));
  });
});

it('looks at each item of a long list a few times, not once for every other', () => {
  let reads = 0;
  const counted = (id) => ({
    verb: 'get',
    get id() {
      return (reads++, id);
    },
  });
  const ids = Array.from({ length: 3000 }, (_, index) => `item-${index}`);
  const wanted = [...ids, 'new'].toReversed().map((id) => ({ verb: 'get', id }));
  expect(merge(wanted, ids.map(counted), false).map(({ id }) => id)).toEqual([...ids, 'new']);
  expect(reads).toBeLessThan(20 * ids.length);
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

  it('a list is satisfied just if some way of pairing its items would do', () => {
    const anyPairing = ([first, ...rest], live, rules) =>
      first === undefined ||
      live.some(
        (item, index) => satisfies(first, item, rules) && anyPairing(rest, live.toSpliced(index, 1), rules),
      );
    const item = fc.dictionary(fc.constantFrom('a', 'b', 'name'), fc.constantFrom('x', 'y', 0, '0'));
    const list = fc.array(item, { maxLength: 6 });
    const agrees = (wanted, live) =>
      satisfies(wanted, live, MUST_HAVE) === anyPairing(wanted, live, MUST_HAVE);
    fc.assert(fc.property(list, list, agrees), { seed: 7, numRuns: 3000 });
  });

  it('a second merge changes nothing', () => {
    holds((wanted, live, exact) => {
      const once = merge(wanted, live, exact);
      expect(merge(wanted, once, exact)).toEqual(once);
    });
  });

  it('musthave removes no key and moves no item', () => {
    const keeps = (before, after, wanted) => {
      if (wanted === undefined) return JSON.stringify(before) === JSON.stringify(after);
      if (typeof before !== 'object' || typeof wanted !== 'object') return after !== undefined;
      if (Array.isArray(before) !== Array.isArray(wanted)) return after !== undefined;
      if (Array.isArray(before))
        return before.every((item, index) => typeof item === 'object' || item === after[index]);
      return Object.keys(before).every((key) => keeps(before[key], after[key], wanted[key]));
    };
    holds((wanted, live) => keeps(live, merge(wanted, live, false), wanted));
  });
});
