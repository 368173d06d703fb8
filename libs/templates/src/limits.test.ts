import { expect, onTestFinished, test, vi } from 'vitest';
import { render, renderRaw } from '../test/cluster.js';
import { compileText, hasTemplate } from './index.js';

const BIG = '{{ $big := repeat 1000000 "a" }}';
const CYCLE = '{{ $d := dict }}{{ $_ := set $d "self" $d }}';
const DOUBLED = '{{ $l := list 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}';

test.each([
  ['an endless loop', '{{ range 9000000000000 }}{{ end }}', 'rendering takes more than'],
  ['nested loops', '{{ range 2000 }}{{ range 2000 }}{{ end }}{{ end }}', 'rendering takes more than'],
  ['endless recursion', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'deep'],
  [
    'branching recursion',
    '{{ define "a" }}{{ if . }}{{ template "a" (sub . 1) }}{{ template "a" (sub . 1) }}{{ end }}{{ end }}{{ template "a" 60 }}',
    'rendering takes more than',
  ],
  [
    'work on a large string in a loop',
    `${BIG}{{ range 100000 }}{{ $_ := sha256sum $big }}{{ end }}`,
    'rendering takes more than',
  ],
  [
    'endless look-ups',
    '{{ range 20000 }}{{ $_ := lookup "v1" "Pod" "" "p" }}{{ end }}',
    'rendering takes more than',
  ],
  [
    'a slow search',
    `${BIG}{{ contains (print (trunc 200000 $big) "b" (trunc 200000 $big)) $big }}`,
    'rendering takes more than',
  ],
  [
    'a large regex on a large string',
    `${BIG}{{ regexMatch "(a{1,500}){2}b" $big }}`,
    'rendering takes more than',
  ],
  ['a long regex', '{{ regexMatch (repeat 5000 "a") "" }}', 'regex is longer'],
  ['much output', `${BIG}{{ range 9 }}{{ $big }}{{ end }}`, 'output is larger'],
  ['repeat', '{{ repeat 999999999999 "a" }}', 'value is larger'],
  ['until', '{{ until 999999999 }}', 'value is larger'],
  ['seq', '{{ seq 999999999 }}', 'value is larger'],
  ['random text', '{{ randAlpha 999999999 }}', 'rendering takes more than'],
  ['random bytes', '{{ randBytes 999999999 }}', 'value is larger'],
  ['a width', '{{ printf "%999999999d" 1 }}', 'value is larger'],
  ['a precision', '{{ printf "%.999999999f" 1.0 }}', 'value is larger'],
  ['a width for every item', '{{ printf "%999999d" (until 9999) }}', 'value is larger'],
  ['one argument many times', `${BIG}{{ printf (repeat 999 "%[1]s") $big }}`, 'value is larger'],
  ['indent', '{{ repeat 99999 "\\n" | indent 99999 }}', 'value is larger'],
  ['replace', `${BIG}{{ replace "a" $big $big }}`, 'value is larger'],
  ['regexReplaceAll', `${BIG}{{ regexReplaceAll "b" (repeat 999 "b") $big }}`, 'value is larger'],
  ['join', `${BIG}{{ until 9999 | join $big }}`, 'value is larger'],
  ['wrapWith', `${BIG}{{ wrapWith 1 $big $big }}`, 'value is larger'],
  ['a doubling string', '{{ $s := "a" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}', 'value is larger'],
  ['a doubling list', '{{ $l := list 1 }}{{ range 60 }}{{ $l = concat $l $l }}{{ end }}', 'value is larger'],
  ...['$l', 'toJson $l', 'deepCopy $l', 'deepEqual $l $l', 'toYaml $l'].map((use) => [
    `a shared list in ${use}`,
    `${DOUBLED}{{ ${use} }}`,
    'value is larger',
  ]),
  ...['$d', 'toJson $d', 'merge $d $d', 'deepCopy $d'].map((use) => [
    `a cycle in ${use}`,
    `${CYCLE}{{ ${use} }}`,
    'contains itself',
  ]),
  [
    'a regex that reads to the end for each match',
    '{{ regexFindAll "a*b|a" (repeat 100000 "a") -1 }}',
    'to find its matches',
  ],
  ['a long shuffle', '{{ shuffle (repeat 800000 "a") }}', 'steps'],
  ['deep JSON', '{{ fromJson (print (repeat 9999 "[") (repeat 9999 "]")) }}', 'levels deep'],
  ['deep parentheses', `{{ ${'('.repeat(50_000)} }}`, 'levels deep'],
  ['deep blocks', '{{ if 1 }}'.repeat(50_000), 'levels deep'],
  ['a large template', `{{ 1 }}${'a'.repeat(3_000_000)}`, 'template is larger'],
])('%s meets a limit', async (_name, text, message) => {
  await expect(renderRaw(text)).rejects.toMatchObject({
    kind: 'limit',
    message: expect.stringContaining(message),
  });
});

test.each([
  ['too many tokens', '{{ repeat 400000 "- 1\\n" }}', 'tokens'],
  ['a string of two million lines', 'a: |\n a{{ repeat 2000000 "\\n" }} b', 'tokens'],
  ['a million bad escapes', 'a: "{{ repeat 1000000 `\\q` }}"', 'tokens'],
  ['many aliases of a long string', '[&a {{ repeat 400000 "x" }}{{ repeat 100 ", *a" }}]', 'aliases expand'],
  ['too deep', '{{ repeat 5000 "[" }}{{ repeat 5000 "]" }}', 'levels deep'],
])('output with %s is refused', async (_name, text, message) => {
  await expect(renderRaw(text)).rejects.toThrow(message);
});

test('a deeply nested object is refused', async () => {
  const value = JSON.parse(`${'['.repeat(9999)}"{{ 1 }}"${']'.repeat(9999)}`);
  expect(hasTemplate(value, 'managed')).toBe(true);
  await expect(render(value, 'managed')).rejects.toMatchObject({ kind: 'limit' });
});

test('a regex that would backtrack for ever just answers', () => {
  expect(compileText('{{ regexMatch "^(a+)+$" (print (repeat 5000 "a") "b") }}').render({})).toBe('false');
});

test('large honest work fits', () => {
  const text =
    '{{ $l := list }}{{ range 3000 }}{{ if not (has . $l) }}{{ $l = append $l . }}{{ end }}{{ end }}{{ len $l }}';
  expect(compileText(text).render({})).toBe('3000');
});

test('a heavy template lets other work run', async () => {
  const order: string[] = [];
  setImmediate(() => order.push('other'));
  await renderRaw('{{ range 100000 }}{{ end }}');
  expect(order).toEqual(['other']);
});

test('processor time is limited, but not that which others use during a wait', async () => {
  let user = 1;
  const clock = vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user, system: 0 }));
  onTestFinished(() => clock.mockRestore());
  const text = '{{ range 100 }}{{ $_ := lookup "v1" "Pod" "" "p" }}{{ end }}';
  const useOneSecond = () => void (user += 1e6);
  const later = () => new Promise<undefined>((resolve) => setImmediate(() => resolve(useOneSecond())));

  await expect(renderRaw(text, { lookup: { get: later, list: () => [] } })).resolves.toBeDefined();
  await expect(renderRaw(text, { lookup: { get: useOneSecond, list: () => [] } })).rejects.toThrow(
    'processor time',
  );
});
