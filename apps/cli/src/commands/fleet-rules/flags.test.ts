import { expect, it } from 'vitest';
import { parseClusterSelector, parseTime } from './flags.js';

const NOW = Date.parse('2027-01-01T00:00:00Z');

it.each([
  ['90m', '2027-01-01T01:30:00Z'],
  ['2027-01-04T09:00:00+01:00', '2027-01-04T08:00:00Z'],
])('reads the end %s', (text, time) => expect(parseTime('--until', text, NOW)).toBe(time));

it.each([
  '',
  'Monday',
  '2027-01-04',
  '2027-01-04T08:00:00',
  '2027-02-30T00:00:00Z',
  '2026-01-04T08:00:00Z',
  '-1h',
])('refuses the end "%s"', (text) => expect(() => parseTime('--until', text, NOW)).toThrow(/^--until: /));

it.each(['', ' ', 'env in prod'])('refuses the selector "%s"', (text) =>
  expect(() => parseClusterSelector(text)).toThrow(/not a label selector/),
);
