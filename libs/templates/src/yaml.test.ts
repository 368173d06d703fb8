import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseYaml, parseYamlDocuments, stringifyYaml } from './yaml.js';

describe('parsing', () => {
  test.each([
    ['yes', true, 'yes'],
    ['N', false, 'N'],
    ['off', false, 'off'],
    ['True', true, true],
    ['~', null, null],
    ['0644', 420, 420],
    ['089', 89, 89],
    ['-0x1F', -31, -31],
    ['1_000', 1000, 1000],
    ['1e3', 1000, 1000],
    ['e8', 'e8', 'e8'],
    ['00:11:22', '00:11:22', '00:11:22'],
    ['2024-01-02', '2024-01-02', '2024-01-02'],
    ['"1"', '1', '1'],
    ['!!str 1', '1', '1'],
  ])('%s is %j in a manifest and %j when rendered', (text, manifest, rendered) => {
    expect([parseYaml(text, 'manifest'), parseYaml(text, 'rendered')]).toEqual([manifest, rendered]);
  });

  test('merges maps, the first winning', () => {
    expect(parseYaml('- &a {x: 1, z: 1}\n- &b {x: 2, w: 2}\n- {<<: [*a, *b], z: 3}')).toMatchObject({
      2: { x: 1, w: 2, z: 3 },
    });
  });

  test('keeps __proto__ a key', () => {
    expect(JSON.stringify(parseYaml('<<: {__proto__: {a: 1}}\nb: {__proto__: 2}'))).toBe(
      '{"__proto__":{"a":1},"b":{"__proto__":2}}',
    );
  });

  test('takes the last of two equal keys in a manifest only', () => {
    expect(parseYaml('a: 1\na: 2')).toEqual({ a: 2 });
    expect(() => parseYaml('a: 1\na: 2', 'rendered')).toThrow('line 2: key "a" appears twice');
  });

  test('reads under-indented continuations, and leaves blocks alone', () => {
    const text = `a:\n  block: |\n    it: 'is\n    text\n  list: [\n  "]",\n]\n  quoted: "x\ny"\n`;
    expect(parseYaml(text)).toEqual({ a: { block: "it: 'is\ntext\n", list: [']'], quoted: 'x y' } });
  });

  const laughs = Array.from(
    { length: 30 },
    (_item, level) => `- &a${level + 1} [*a${level}, *a${level}]`,
  ).join('\n');
  test.each([
    [`- &a0 x\n${laughs}`, 'aliases expand'],
    ['&a [*a]', 'has no anchor before it'],
    ['a: .inf', 'quote it'],
    ['a: {{ b }}', 'a key must be text'],
    ['a: 1\n---\nb: 2', 'line 3: expected one document'],
  ])('refuses %j', (text, message) => {
    expect(() => parseYaml(text)).toThrow(message);
  });

  test('knows the line of each key', () => {
    const [, second] = parseYamlDocuments('a: 1\n---\nb:\n  c:\n    - x\n    - y\n');
    expect([
      second?.line,
      second?.lineOf(['b', 'c']),
      second?.lineOf(['b', 'c', 1]),
      second?.lineOf(['b', 'absent']),
    ]).toEqual([3, 4, 6, 3]);
  });
});

describe('writing', () => {
  test("has Go's order, quoting and layout", () => {
    const value = { a10: 'yes', a2: ['1', { b: 'x\ny' }], _: '{{ a }}', B: {}, a: 'plain text' };
    expect(stringifyYaml(value)).toBe(
      `_: '{{ a }}'\nB: {}\na: plain text\na2:\n- "1"\n- b: |-\n    x\n    y\na10: "yes"\n`,
    );
  });

  test('reads back as it was, in both dialects', () => {
    const unit = fc.constantFrom(
      ...'a1y -:#\n\n\t\r\'"\\|>?,[&*!%.~é\u0085\u00a0\u2028\ufeff😀\0',
      '{{',
      '<<',
      '---',
    );
    const text = fc.string({ unit, maxLength: 5 });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        text,
        fc.constantFrom(1, -2.5, 1e21, true, null),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(text, tie('value'), { maxKeys: 2 }),
      ),
    }));
    const property = fc.property(value, fc.boolean(), (item, indentLists) => {
      expect(
        parseYaml(stringifyYaml({ item }, { indentLists }), indentLists ? 'rendered' : 'manifest'),
      ).toEqual({ item });
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
