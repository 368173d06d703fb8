import { strict as assert } from 'node:assert';
import fc from 'fast-check';
import { KINDS, parseDurationMs, parseQuantity, parseSelector, selectorProblem } from '#api';
import { compileRegex } from '#api/regex';
import { PolicyFault } from '#compliance/findings';
import { selectNamespaces } from '#compliance/targets/namespaces';
import { ManifestError, parseManifests } from '#manifests';
import { openingAt, windowProblem } from '#planner/windows';
import { compileObject, compileRaw, TemplateError, type Template } from '#templates';
import { FUNCTIONS } from '#templates/functions/tables';

/** Pieces of text, each with how often it is repeated. A long input is then short to print. */
export type Recipe = [piece: string, count: number][];

export const textOf = (recipe: Recipe) => recipe.map(([piece, count]) => piece.repeat(count)).join('');

export interface Parser {
  recipes: fc.Arbitrary<Recipe>;
  /** Calls `pause` wherever the product would let other work run. */
  read(text: string, pause: () => undefined): unknown;
  /** How it says that an input is bad. Any other error is a finding. */
  refusal?: new (...args: never[]) => Error;
}

const ODD = ['\0', '\n', '\t', ' ', 'é', '😀', '\ud800', '__proto__', '\\'];
const words = (text: string) => text.split(' ');
const once = (piece: string): Recipe => [[piece, 1]];

function recipes(pieces: string[], most = 100_000): fc.Arbitrary<Recipe> {
  const piece = fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...pieces) }, fc.constantFrom(...ODD));
  const count = fc.oneof({ weight: 5, arbitrary: fc.constant(1) }, fc.constantFrom(2, 20, most / 100, most));
  const phrase = fc.array(piece, { maxLength: 3 }).map((parts) => parts.join(''));
  // A long run between a short start and a short end is what makes a regex or a search quadratic.
  const pumped = fc.tuple(phrase, phrase, phrase).map(([start, run, end]): Recipe => [
    [start, 1],
    [run, Math.ceil((2 * most) / (run.length + 1))],
    [end, 1],
  ]);
  return fc.oneof(fc.array(fc.tuple(piece, count), { maxLength: 8 }), pumped);
}

const render = (template: Template, giveWay: () => undefined) =>
  template.render({ context: { A: { b: [1] } }, lookup: { get: () => undefined, list: () => [] }, giveWay });

const SYNTAX = [
  ...words(
    '{{ }} {{- -}} {{end}} {{else}} /* */ " ` \' . .A .b $ $x := = , | ( ) 1 - 0x 1e _ "s" nil toInt : # [ {',
  ),
  ...[
    'if ',
    'range ',
    'with ',
    'print ',
    '{{if 1}}',
    '{{else if 1}}',
    '{{$x := 1}}',
    '{{$x}}',
    '{{1}}',
    '| print ',
    ": '{{",
  ],
  ...[
    '{{define "a"}}',
    '{{template "a"}}',
    '{{range 9}}',
    '{{hub ',
    ' hub}}',
    '| autoindent}}',
    '$ocm_encrypted:',
  ],
];

const TEXTS = words(
  'a A aB 1 0 . .. / - _ % %d %9999d %[1]s $1 ( (a|b)* , : = 1h 2006 Jan >1 || [ { - \\n \\x20 \\xff é \\" \\\\',
);
const argument = fc.oneof(
  fc.constantFrom(...words('nil true 0 1 -1 3 70000 9223372036854775807 1e300 now .A (list) (dict)')),
  fc.constantFrom('(until 30000)', '(split "" (repeat 20000 "a"))', '(toStrings (until 20000))'),
  { weight: 3, arbitrary: repeated() },
  { weight: 2, arbitrary: fc.tuple(repeated(), repeated()).map((parts) => `(print ${parts.join(' ')})`) },
);

function repeated(): fc.Arbitrary<string> {
  return fc
    .tuple(fc.constantFrom(1, 1, 600, 200_000), fc.constantFrom(...TEXTS))
    .map(([count, text]) => `(repeat ${count} "${text}")`);
}

const calls = fc.constantFrom(...FUNCTIONS.raw).chain(([name, definition]) => {
  const count =
    typeof definition === 'string' ? 0 : definition.parameters.filter((type) => type !== 'run').length;
  return fc
    .array(argument, { minLength: count, maxLength: count + 1 })
    .map((args) => once(`{{ $_ := ${name} ${args.join(' ')} }}`));
});

const cronField = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom('*', '1', '2') },
  fc
    .array(fc.constantFrom(...words('* ? , - / # L W H 0 1 2 5 7 29 30 31 59 99999999 1e9 .5 feb mon @')), {
      minLength: 1,
      maxLength: 5,
    })
    .map((pieces) => pieces.join('')),
);

export const PARSERS: Record<string, Parser> = {
  'raw templates': {
    recipes: recipes(SYNTAX).map((recipe) => [...once('{{'), ...recipe, ...once('}}')]),
    read(text, pause) {
      const template = compileRaw(text);
      return (pause(), render(template, pause));
    },
    refusal: TemplateError,
  },
  'hub templates': {
    recipes: recipes(
      SYNTAX.map((piece) => piece.replace(/\{\{(?!hub)/, '{{hub ').replace(/(?<!hub)\}\}/, ' hub}}')),
    ),
    read(text, pause) {
      const template = compileObject({ a: text, b: ['{{hub 1 hub}}'] }, 'hub');
      return (pause(), render(template, pause));
    },
    refusal: TemplateError,
  },
  'template functions': {
    recipes: calls,
    read: (text, pause) => render(compileRaw(text), pause),
    refusal: TemplateError,
  },
  durations: {
    recipes: recipes(words('0 1 9 . - + h m s ms ns µs 1h e')),
    read: (text) => assert(Math.abs(parseDurationMs(text) ?? 0) <= 2 ** 63 / 1e6),
  },
  quantities: {
    recipes: recipes(words('0 1 9 . - + e E e999 Ki Ei m n k i')),
    read(text) {
      const amount = parseQuantity(text);
      if (amount !== undefined && amount < 10n ** 200n && amount > -(10n ** 200n)) {
        assert.equal(parseQuantity(`${amount}n`), amount);
      }
    },
  },
  selectors: {
    recipes: recipes([...words('a a.b/ , = == != ! ( ) - a, a=b,'), ' in ', ' notin ', ' in ('], 500_000),
    read: (text) => assert.equal(selectorProblem(parseSelector(text)), undefined),
  },
  globs: {
    recipes: recipes(words('a * ? [ ] ^ - *a [a-z] [:alpha:] \\pL {1000} ( .')),
    read(text) {
      const namespace = { ...KINDS.Namespace, metadata: { name: 'a'.repeat(63) } };
      selectNamespaces({ include: [text] }, [namespace]);
    },
    refusal: PolicyFault,
  },
  cron: {
    recipes: fc.array(cronField, { minLength: 5, maxLength: 5 }).map((fields) => once(fields.join(' '))),
    read(schedule) {
      const window = { schedule, timeZone: 'Australia/Lord_Howe', durationMs: 60_000 };
      if (windowProblem(window)) return;
      const nowMs = Date.UTC(2030, 0);
      assert(openingAt([window], [{ ...window }], nowMs).untilMs > nowMs);
    },
  },
  'regex sizes': {
    recipes: recipes(
      words('a . * + ? | ( ) (?: (?i) [ ] ^ - {1000} {9} {0,} {,9} \\Q \\E \\pL \\x{1ffff} [:alpha:]'),
      1000,
    ),
    read(text) {
      let regex;
      try {
        regex = compileRegex(text);
      } catch {
        return;
      }
      const actual = (regex.program as unknown as { programSize(): number }).programSize();
      assert(actual <= 2 * regex.size + 10, `${actual} instructions were taken for ${regex.size}`);
    },
  },
  files: {
    recipes: recipes(
      [
        ...words('{ } [ ] , " \' # | > ! % {} --- ... a'),
        '- ',
        'a: ',
        '? ',
        '&a ',
        '*a ',
        '<<: ',
        '\n ',
        '\n- a',
        '\nitems:\n',
        '\n---\n',
      ],
      20_000,
    ),
    read: (text) => parseManifests(text, 'fuzz.yaml'),
    refusal: ManifestError,
  },
};
