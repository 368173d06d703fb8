import { expect, it } from 'vitest';
import { arrange, matchesSearch } from './arrange.js';

const rollout = (name, reason, more = {}) => ({
  namespace: 'shop',
  name,
  reason,
  message: '',
  rolloutStatus: 'Progressing',
  summary: {},
  paused: false,
  ...more,
});

it('puts what needs a person first, failures before the rest, and then the newest', () => {
  const sections = arrange([
    rollout('done', 'Succeeded', { rolloutStatus: 'Succeeded' }),
    rollout('older', 'Soaking', { startedAt: '2026-01-01T00:00:00Z' }),
    rollout('newer', 'Soaking', { startedAt: '2026-01-02T00:00:00Z' }),
    rollout('disabled', 'Disabled'),
    rollout('asks', 'WaitingForApproval', { needsPerson: true }),
    rollout('halted', 'Halted', { needsPerson: true, rolloutStatus: 'Failed' }),
  ]);
  expect(sections.map(({ title, rollouts }) => [title, ...rollouts.map(({ name }) => name)])).toEqual([
    ['Needs a person', 'halted', 'asks'],
    ['In progress', 'newer', 'older'],
    ['At rest', 'disabled', 'done'],
  ]);
});

it.each([
  ['', true],
  [' WEB  approval ', true],
  ['edge-7', true],
  ['web halted', false],
  ['.*', false],
])('finds a rollout by %j: %s', (search, found) => {
  expect(
    matchesSearch(rollout('policy-web', 'WaitingForApproval', { message: 'edge-7 waits' }), search),
  ).toBe(found);
});

it.each([
  ['failed', { rolloutStatus: 'Failed' }],
  ['needs a person', { needsPerson: true }],
  ['paused', { paused: true }],
  ['stalled', { stalledSince: '2026-01-01T00:00:00Z' }],
  ['degraded', { health: { degraded: 1 } }],
  ['frozen', { heldBy: [{ kind: 'ChangeFreeze' }] }],
  ['timed out', { summary: { timeOut: 1 } }],
])('finds a rollout by the state %j, and no other', (search, state) => {
  expect(matchesSearch(rollout('web', 'Soaking', state), search)).toBe(true);
  expect(matchesSearch(rollout('web', 'Soaking'), search)).toBe(false);
});
