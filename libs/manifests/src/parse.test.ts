import { describe, expect, it } from 'vitest';
import { SAVED_FILES } from '../test/saved-files.js';
import { MANIFEST_LIMITS, parseManifests } from './index.js';

const THING = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n';
const parse = (content) => parseManifests(content, 'f.yaml');

describe('files as people save them', () => {
  it.each(SAVED_FILES)('reads %s', (_name, content, specs) => {
    expect(parse(content).map(({ object }) => object)).toEqual(
      specs.map((spec) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'a' }, spec })),
    );
  });

  it.each([
    ['UTF-16 with no BOM', Buffer.from(THING, 'utf16le')],
    ['a %YAML directive', `%YAML 1.1\n---\n${THING}`],
    ['flow style', '{apiVersion: example.com/v1, kind: Thing}'],
    ['JSON followed by YAML', `{"apiVersion": "v1", "kind": "Secret"}\n---\n${THING}`],
  ])('reads %s, which not every kubectl does', (_name, content) => {
    expect(parse(content).at(-1).object.kind).toBe('Thing');
  });

  it('finds nothing in an empty file', () => {
    expect(parse('')).toEqual([]);
  });
});

describe('lines', () => {
  it('counts from the top of the file, through documents and Lists', () => {
    const list = 'apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n';
    const [first, second] = parse(`# note\n${THING}---\n${list}`.replaceAll('\n', '\r\n'));
    expect([first.line, first.lineOf(['metadata', 'name'])]).toEqual([2, 5]);
    expect([second.line, second.lineOf(['kind'])]).toEqual([10, 11]);
  });

  it('counts through a stream of JSON objects', () => {
    const json = JSON.stringify({ apiVersion: 'v1', kind: 'Secret' }, null, 2);
    const [, second] = parse(`${json}\n\n${json}`);
    expect([second.line, second.lineOf(['kind'])]).toEqual([6, 8]);
  });
});

describe('mistakes', () => {
  const clusterNamed = (name) =>
    `apiVersion: cluster.open-cluster-management.io/v1\nkind: ManagedCluster\nmetadata: {name: ${name}}\nspec: {hubAcceptsClient: true}`;

  it.each([
    ['no kind', `${THING}---\napiVersion: v1\n`, 'f.yaml:6: kind: is required, as text'],
    ['a capital', 'apiVersion: v1\nKind: Secret', 'f.yaml:2: Kind: unknown field; did you mean "kind"?'],
    [
      'a number as a name',
      THING.replace(': a', ': 12'),
      'f.yaml:4: metadata.name: must be text; put it in quotes',
    ],
    ['a list at the top', '- a\n', /^f.yaml:1: expected a Kubernetes object.* found a list$/],
    ['a tab', `${THING}---\n${THING}\tlabels: {}\n`, /^f.yaml:10: .*[Tt]ab/],
    ['an open quote', `${THING}  a: "b\nc: d\n`, /^f.yaml:5: Missing closing/],
    ['an open bracket', `${THING}a: [b\nc: d\n`, /^f.yaml:5: .*end with a \]/],
    ['an unquoted template', `${THING}a: {{ b }}\n`, /^f.yaml:5: .*quote a value that starts with \{\{/],
    ['a code fence', `\`\`\`yaml\n${THING}\`\`\`\n`, /^f.yaml:1: this is a Markdown code fence/],
    ['a comment in JSON', '// saved\n{\n"kind": "Secret"\n}', /^f.yaml:1: .*\/\/ comments/],
    ['a no-break space', THING.replace(': ', ':\u00a0'), /^f.yaml:1: .*no-break space/],
    ['an empty name', clusterNamed('""'), /^f.yaml:3: ManagedCluster: metadata.name: is required$/],
    [
      'a line break in a name',
      clusterNamed('"a\\nb"'),
      /^f.yaml:3: ManagedCluster a\\nb: metadata.name: .*$/,
    ],
    ['JSON that is cut short', '{\n"kind": "Secret",\n"data": {', /^f.yaml:3: /],
  ])('names the file and line of %s', (_name, content, message) => {
    expect(() => parse(content)).toThrow(message);
  });

  it('lists twenty mistakes and counts the rest', () => {
    expect(() => parse('a: b\n---\n'.repeat(25))).toThrow(/f.yaml:39: .*\nand 5 more$/);
  });
});

describe('validation', () => {
  const MISSPELT = `${THING}---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: fleet}
spec:
  tolerations:
    - operator: Exist
  decisionStrategy:
    groupStrategy:
      DecisionGroups:
        - groupName: canary
`;

  it('names the file, line, object and field, and suggests the near miss', () => {
    expect(() => parse(MISSPELT)).toThrow(
      /^f.yaml:11: Placement fleet: spec.tolerations\[0\].operator: .*did you mean "Exists"\?\nf.yaml:14: Placement fleet: spec.decisionStrategy.groupStrategy.DecisionGroups: .*did you mean "decisionGroups"\?$/,
    );
  });

  it("fills in a server's defaults and drops null fields", () => {
    const cluster =
      'apiVersion: cluster.open-cluster-management.io/v1\nkind: ManagedCluster\nmetadata: {name: a}\n';
    const [{ object }] = parse(`${cluster}spec:\n  hubAcceptsClient: true\n  taints:\n`);
    expect(object.spec).toEqual({ hubAcceptsClient: true, leaseDurationSeconds: 60 });
  });

  it('can be left out', () => {
    expect(parseManifests(MISSPELT, 'f.yaml', { validate: false })).toHaveLength(2);
  });
});

describe('limits', () => {
  const laughs = (levels) =>
    Array.from(
      { length: levels },
      (_, n) => `l${n}: &l${n} [${Array(9).fill(n ? `*l${n - 1}` : 'a')}]\n`,
    ).join('');

  it.each([
    ['size', Buffer.alloc(MANIFEST_LIMITS.fileBytes + 1), /larger than 64 MiB/],
    ['brackets', `${THING}a: ${'['.repeat(1_000_000)}`, /^f.yaml:5: nested more than/],
    ['dashes', `${THING}a:\n${'- '.repeat(5_000_000)}`, /^f.yaml:6: nested more than/],
    ['JSON depth', `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`, /nested more than/],
    [
      'indentation',
      Array.from({ length: 3000 }, (_, n) => `${' '.repeat(n)}a:\n`).join(''),
      /nested more than/,
    ],
    ['values in a document', `${THING}a:\n${'- a\n'.repeat(1_750_000)}`, /more than 300000 tokens/],
    ['values in a file', `{"a": [${'{},'.repeat(MANIFEST_LIMITS.fileEntries / 2)}1]}`, /commas and brackets/],
    ['documents in a file', '---\n'.repeat(300_000), /over 250000 objects/],
    ['items in a List', `kind: List\nitems:\n${'- a\n'.repeat(1_750_000)}`, /over 250000 objects/],
    [
      'nesting by aliases',
      `${THING}a: &a ${'['.repeat(150)}${']'.repeat(150)}\nb: ${'['.repeat(150)}*a${']'.repeat(150)}`,
      /nested more than/,
    ],
    ['aliases in a document', THING + laughs(12), /aliases expand to more than 100000/],
    ['aliases in a file', `${THING}${laughs(5)}---\n`.repeat(1000), /aliases expand to more than 500000/],
  ])('refuses a file past the limit on %s', (_name, content, message) => {
    expect(() => parse(content)).toThrow(message);
  });
});

it.each(['', '  '])(
  'reads a List of any length an item at a time, and knows its lines (indent %j)',
  (pad) => {
    const item = (n) =>
      `- apiVersion: v1\n  kind: Thing\n  metadata:\n    name: t${n}\n  a: [${'1, '.repeat(50)}]\n`;
    const items = Array.from({ length: 1500 }, (_, n) => item(n).replace(/^(?=.)/gm, pad)).join('');
    const found = parseManifests(`# saved\n---\napiVersion: v1\nitems:\n${items}kind: List\n`, 'f');
    expect(found).toHaveLength(1500);
    expect(found[1499].object.metadata.name).toBe('t1499');
    expect([found[1499].line, found[1499].lineOf(['metadata', 'name'])]).toEqual([7500, 7503]);
  },
);
