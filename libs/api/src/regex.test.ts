import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, it, vi } from 'vitest';
import { compileRegex, regexSize, RegexTooLargeError } from './regex.js';

it.each([
  ['long repetitions', 'a{1000}'.repeat(145)],
  ['a repeated group', `(${'a'.repeat(50)}){1000}`],
  ['a repeated group behind flags', `(${'a'.repeat(50)})(?i){1000}`],
  ['a bracket that is only text', `(${'a'.repeat(50)}[)(]\\(\\Q(\\E){1000}`],
  ['folded ranges', `(?i)${'[B-\uffff]'.repeat(200)}`],
  ['Unicode classes', '\\pL'.repeat(600)],
  ['great length', 'a'.repeat(3000)],
])('refuses %s before it spends anything', (_, pattern) => {
  const spend = vi.fn();
  expect(() => compileRegex(pattern, spend)).toThrow(RegexTooLargeError);
  expect(spend).not.toHaveBeenCalled();
});

it.each([
  '^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?){0,10}$',
  '(?i)^[\\pL\\pN а-я]{1,1000}$',
  '^sha256:[[:xdigit:]]{64}$',
])('takes %s, and charges the same each time', (pattern) => {
  const spent = [];
  for (let turn = 0; turn < 2; turn++) compileRegex(pattern, (size) => spent.push(size));
  expect(spent).toEqual([regexSize(pattern) + 2, regexSize(pattern) + 2]);
});

it('never puts a program at under half its size', () => {
  const pieces = String.raw`a bc . ( ( (?: (?i) (?P<n> ) ) ) | * ? {9} {2,7} {5,} {0} {09} [ ] [^ [:alpha:] \( \Q \E \pL \x{41} ^`;
  let compared = 0;
  const property = fc.property(
    fc.array(fc.constantFrom(...pieces.split(' ')), { size: 'small' }),
    (parts) => {
      const pattern = parts.join('');
      let actual;
      try {
        actual = RE2JS.compile(pattern).programSize();
      } catch {
        return;
      }
      compared++;
      expect(2 * (regexSize(pattern) + 2)).toBeGreaterThanOrEqual(actual);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(compared).toBeGreaterThan(500);
});
