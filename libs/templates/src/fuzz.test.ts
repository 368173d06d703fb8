import fc from 'fast-check';
import { expect, test } from 'vitest';
import { render, renderRaw } from '../test/cluster.js';
import { writeSource } from './document/source.js';
import { FUNCTIONS } from './functions/tables.js';
import { compileText, TemplateError } from './index.js';
import { parseYaml } from './yaml.js';

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(''));

function onlyTemplateErrors(error: unknown) {
  expect(error).toBeInstanceOf(TemplateError);
}

test('any text renders, or fails with a line that it has', () => {
  const pieces = [
    ...[
      '{{',
      '}}',
      '{{- ',
      ' -}}',
      '{{ end }}',
      '{{ else }}',
      '/*',
      '*/',
      ' ',
      ' ',
      '\n',
      '"',
      '`',
      "'",
      '\\',
      'é',
      '\ud800',
    ],
    ...[
      'if ',
      'range ',
      'with ',
      'else ',
      'define ',
      'block ',
      'template ',
      'break',
      'nil',
      'print',
      'len',
      'and',
    ],
    ...['.', '.a', '$', '$x', ':=', '=', ',', '|', '(', ')', '1', '-', '0x', '1e', '"s"'],
  ];
  const property = fc.property(joined(pieces, 10), joined(pieces, 6), (inside, after) => {
    const source = `{{${inside}}}${after}`;
    try {
      compileText(source).render({ a: [1] });
    } catch (error) {
      onlyTemplateErrors(error);
      expect(source.split('\n')[((error as TemplateError).place.line ?? 0) - 1]).toBeDefined();
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test('any function, given any arguments, answers or fails as a template', async () => {
  const values = [
    ...[
      'nil',
      'true',
      '0',
      '-3',
      '2',
      '9223372036854775807',
      '1.5',
      '1e300',
      '(float64 "nan")',
      'now',
      '(semver "1")',
    ],
    ...[
      '""',
      '"a b"',
      '"1"',
      '"("',
      '"%[1]*d%"',
      '"\\xff😀"',
      '"2006 MST"',
      '"9999999h"',
      'list',
      '(list nil 1)',
      '(dict "a" nil)',
    ],
  ];
  const names = [...FUNCTIONS.raw]
    .filter(([, definition]) => typeof definition !== 'string')
    .map(([name]) => name)
    // Each call of these takes a tenth of a second or more.
    .filter((name) => !/^(gen|bcrypt|htpasswd)/.test(name));
  const property = fc.asyncProperty(
    fc.constantFrom(...names),
    fc.array(fc.constantFrom(...values), { maxLength: 4 }),
    (name, args) =>
      renderRaw(`{{ $_ := print (${name} ${args.join(' ')}) }}`).then(() => undefined, onlyTemplateErrors),
  );
  await fc.assert(property, { seed: 2, numRuns: 8000 });
});

test('reading only the templated fields gives what parsing the whole output gives', async () => {
  const output = joined(
    [
      'a',
      'a',
      '1',
      ' ',
      '  ',
      '    ',
      '\n',
      '\n',
      '\n      ',
      "'",
      '"',
      ': ',
      '- ',
      '#',
      '[',
      ']',
      '&x ',
      '*x',
      '|',
      '\t',
      '\r',
      'k: v',
      '---',
    ],
    4,
  );
  const actions = [
    '{{ .A }}',
    '{{ .A }}',
    '{{ .B }}',
    '{{- .A }}',
    '{{ .B -}}',
    '{{ .A | toLiteral }}',
    '{{ if .A }}',
    '{{ end }}',
    '{{/* c */}}',
  ];
  const text = joined([...actions, 'x', 'x', ' ', '\n', '\n', '1'], 4);
  const { value } = fc.letrec((tie) => ({
    value: fc.dictionary(fc.constantFrom('a', 'b', 'k', 'a', 'b', 'k', 'c{{/* c */}}'), tie('item'), {
      minKeys: 1,
      maxKeys: 2,
      noNullPrototype: true,
    }),
    item: fc.oneof({ maxDepth: 2 }, text, text, fc.array(tie('item'), { maxLength: 2 }), tie('value')),
  }));
  let compared = 0;
  const property = fc.asyncProperty(value, output, output, async (object, A, B) => {
    // Plain text has no toLiteral, which changes nothing but refuses a newline.
    const source = writeSource(object, ['{{', '}}']).text.replaceAll('| toLiteral', '| toString');
    fc.pre(!A.includes('\n') || !JSON.stringify(object).includes('toLiteral'));
    const plain = await Promise.resolve()
      .then(() => parseYaml(compileText(source).render({ A, B }), 'rendered'))
      .catch(() => 'fails');
    const quick = await render(object, 'managed', { context: { A, B } }).then(
      ({ value }) => value,
      () => 'fails',
    );
    expect(quick).toEqual(plain);
    if (plain !== 'fails') compared++;
  });
  await fc.assert(property, { seed: 3, numRuns: 3000 });
  expect(compared).toBeGreaterThan(1000);
});
