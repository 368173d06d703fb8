import { expect, it } from 'vitest';
import { explainVerdicts, succeededYetNonCompliant } from './verdicts.js';

it.each([
  ['Succeeded', 'NonCompliant', false, /only informs/],
  ['Succeeded', 'NonCompliant', true, /drifted/],
  ['ToApply', 'NonCompliant', true, /still differs/],
  ['Failed', 'NonCompliant', true, /^$/],
  ['Succeeded', 'Compliant', true, /^$/],
])('explains %s beside %s, enforcing: %s', (rolloutStatus, compliant, enforces, words) => {
  expect(explainVerdicts({ rolloutStatus, compliant, enforces }) ?? '').toMatch(words);
});

it('counts only the NonCompliant clusters that have succeeded', () => {
  expect(succeededYetNonCompliant({ waves: [{ states: 'DSDWF', compliance: 'NNCNN' }] })).toBe(2);
});
