import { expect, it } from 'vitest';
import { reachOf } from './reach.js';
import { policyStatus, worstHeadline } from './root-status.js';

const root = (annotations = {}) => ({ metadata: { name: 'web', generation: 4, annotations }, spec: {} });
const HEADLINE = { rolloutStatus: 'Failed', reason: 'Halted', message: 'x'.repeat(700) };
const statusOf = (rows, annotations = {}) => policyStatus(root(annotations), reachOf([]), rows, HEADLINE, 0);
const named = (index) => `${index}`.padStart(63, 'c');

it('stays under 256 KiB with 10,000 failing clusters, the longest names and many annotations', () => {
  const annotations = Object.fromEntries(
    Array.from({ length: 200 }, (_, index) => [`key-${index}`, 'v'.repeat(1000)]),
  );
  const rows = Array.from({ length: 10_000 }, (_, index) => ({
    cluster: named(index),
    status: 'Progressing',
    compliant: 'NonCompliant',
    echoed: annotations,
  }));
  const status = statusOf(rows, annotations);
  expect(JSON.stringify(status).length).toBeLessThan(256 * 1024);
  expect([status.status.length, status.summary.progressing]).toEqual([1000, 10_000]);
});

it('lists the worst clusters first where not all fit, and counts the rest', () => {
  const rows = Array.from({ length: 1500 }, (_, index) => ({
    cluster: `a${index}`,
    status: 'Succeeded',
    compliant: 'Compliant',
  }));
  rows.push(
    { cluster: 'y', status: 'Succeeded', compliant: 'NonCompliant' },
    { cluster: 'z', status: 'TimeOut' },
  );
  const { status, compliant, progress } = statusOf(rows);
  expect(status.slice(0, 3).map(({ clustername }) => clustername)).toEqual(['z', 'y', 'a0']);
  expect([compliant, progress]).toEqual(['NonCompliant', '1501/1502']);
});

it.each([
  [['Compliant', 'Pending', 'NonCompliant', undefined], 'NonCompliant'],
  [['Compliant', 'Pending', undefined], 'Pending'],
  [['Compliant', undefined], undefined],
  [['Compliant'], 'Compliant'],
  [[], undefined],
])('takes the compliance of %j as %s', (states, expected) => {
  expect(
    statusOf(states.map((compliant, index) => ({ cluster: `c${index}`, status: 'Succeeded', compliant })))
      .compliant,
  ).toBe(expected);
});

it('shows an annotation only once every placed cluster echoes its value', () => {
  const annotations = { change: '2', team: 'web' };
  const rows = [
    { cluster: 'a', status: 'Succeeded', echoed: annotations },
    { cluster: 'b', status: 'Succeeded', echoed: { change: '1', team: 'web' } },
    { cluster: 'offline', status: 'Skip' },
  ];
  expect(statusOf(rows, annotations).annotations).toEqual({ team: 'web' });
});

it('lets the rollout that is furthest from done speak for a policy', () => {
  const headlines = [
    { rolloutStatus: 'Progressing', reason: 'GovernedBySet' },
    { rolloutStatus: 'Succeeded', reason: 'Succeeded' },
  ];
  expect(worstHeadline(headlines).reason).toBe('Succeeded');
  expect(worstHeadline([...headlines, HEADLINE]).reason).toBe('Halted');
});
