import { expect, it } from 'vitest';
import { matchesSelector, selectorProblem } from './selector.js';

const requiring = (key, operator, values) => ({ matchExpressions: [{ key, operator, values }] });

it.each([
  [undefined, true],
  [{ matchLabels: { env: 'prod', empty: '' } }, true],
  [{ matchLabels: { missing: '' } }, false],
  [requiring('env', 'In', ['dev', 'prod']), true],
  [requiring('env', 'NotIn', ['prod']), false],
  [requiring('missing', 'NotIn', ['prod']), true],
  [requiring('empty', 'Exists'), true],
  [requiring('constructor', 'Exists'), false],
  [requiring('missing', 'DoesNotExist'), true],
])('%j matches: %s', (selector, expected) => {
  expect(selectorProblem(selector)).toBeUndefined();
  expect(matchesSelector(selector, { env: 'prod', empty: '' })).toBe(expected);
});

it.each([
  [requiring('env', 'Exist'), 'not a valid label selector operator'],
  [requiring('env', 'NotIn', []), 'needs at least one value'],
  [requiring('env', 'Exists', ['prod']), 'takes no values'],
  [{ matchLabels: { 'a b': 'c' } }, 'not a valid label key'],
  [{ matchLabels: { 'example.com/a': 'b c' } }, 'not a valid label value'],
])('%j is malformed and matches nothing', (selector, problem) => {
  expect(selectorProblem(selector)).toContain(problem);
  expect(matchesSelector(selector, { env: 'prod' })).toBe(false);
});
