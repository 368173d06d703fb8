const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n';
const JSON_THING =
  '{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"a"},"spec":"a\\/b}\\""}';

const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const withSpec = (spec: string) => `${HEAD}spec: ${spec}\n`;

/** Files that kubectl reads, with the `spec` of each object in them. An end-to-end test asks the real kubectl. */
export const SAVED_FILES: [name: string, content: string | Buffer, specs: unknown[]][] = [
  [
    'several documents',
    `---\n${withSpec('1')}--- # next\n${withSpec('2')}---#last\n${withSpec('3')}`,
    [1, 2, 3],
  ],
  ['empty documents', `---\n---\n# nothing\n---\nnull\n---\n${withSpec('1')}...\n---\n`, [1]],
  ['a BOM', `\uFEFF${withSpec('é')}`, ['é']],
  ['a BOM in a later document', `${withSpec('1')}---\n\uFEFF${withSpec('2')}`, [1, 2]],
  ['CRLF', `---\n${withSpec('|\n  a\n  b')}`.replaceAll('\n', '\r\n'), ['a\nb\n']],
  ['CR', withSpec('1').replaceAll('\n', '\r'), [1]],
  ['UTF-16LE', utf16(`\uFEFF${withSpec('é😀')}`), ['é😀']],
  ['UTF-16BE', utf16(`\uFEFF${withSpec('é😀')}`).swap16(), ['é😀']],
  ['a block with no final newline', `${HEAD}spec: |\n  a`, ['a\n']],
  ['a separator inside a block', withSpec('|\n  ---\n  a'), ['---\na\n']],
  ['JSON', JSON_THING, ['a/b}"']],
  ['JSON indented with tabs', JSON.stringify(JSON.parse(JSON_THING), null, '\t'), ['a/b}"']],
  ['a stream of JSON objects', `${JSON_THING}\n${JSON_THING}${JSON_THING}`, ['a/b}"', 'a/b}"', 'a/b}"']],
  ['a List', `apiVersion: v1\nkind: List\nitems:\n- ${withSpec('1').replaceAll('\n', '\n  ')}`, [1]],
  ['an empty List', `apiVersion: v1\nkind: List\nitems:\n---\n${withSpec('1')}`, [1]],
  [
    'a typed list',
    'apiVersion: example.com/v1\nkind: ThingList\nitems:\n- {metadata: {name: a}, spec: 1}',
    [1],
  ],
  [
    'booleans',
    withSpec('[yes, No, ON, off, y, N, "yes", yEs]'),
    [[true, false, true, false, true, false, 'yes', 'yEs']],
  ],
  [
    'numbers',
    withSpec('[0644, 0o17, 0x1F, 0b11, 089, 1_000, 1e3, 1.10, .5, +1, 5.]'),
    [[420, 15, 31, 3, 89, 1000, 1000, 1.1, 0.5, 1, 5]],
  ],
  [
    'text that other YAML readers take for numbers or dates',
    withSpec('[e8, 00:11:22:33:44:55, 12:30, 2001-01-01, 1.2.3, 1e, ., =]'),
    [['e8', '00:11:22:33:44:55', '12:30', '2001-01-01', '1.2.3', '1e', '.', '=']],
  ],
  ['keys that are not text', withSpec('{yes: a, 0644: b, 1.50: c}'), [{ true: 'a', 420: 'b', 1.5: 'c' }]],
  ['a repeated key', withSpec('{a: 1, a: 2}'), [{ a: 2 }]],
  ['tags', withSpec('[!!str 1, !!binary aGk=, !!int "2", !custom 3]'), [['1', 'hi', 2, '3']]],
  [
    'anchors and merges',
    withSpec('[&base {a: 1, b: 2}, *base, {<<: *base, a: 5}, {a: 5, <<: *base}]'),
    [
      [
        { a: 1, b: 2 },
        { a: 1, b: 2 },
        { a: 5, b: 2 },
        { a: 1, b: 2 },
      ],
    ],
  ],
  ['a comment right after a quote', withSpec('"a"#note'), ['a']],
  [
    'a bracket whose lines are not indented',
    withSpec('\n  list: [\n1,\n\n  2\n]\n  next: 3'),
    [{ list: [1, 2], next: 3 }],
  ],
  [
    'strings whose lines are not indented',
    withSpec(`\n  - a: "one\ntwo\n\n    three"\n    b: 'it''s\n    here'`),
    [[{ a: 'one two\nthree', b: "it's here" }]],
  ],
];
