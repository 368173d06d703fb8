import { expect, it } from 'vitest';
import { parseCount, resolveCount } from './count.js';
import { readStrategy } from './strategy.js';

const progressive = (block, rest = {}) => ({ type: 'Progressive', progressive: block, ...rest });
const check = { name: 'up', http: { url: 'http://probe' } };

it.each([
  [{ type: 'Canary' }, 'type'],
  [{ progressive: {} }, 'progressive'],
  [{ type: 'Progressive', all: {} }, 'all'],
  [progressive({ minSuccessTime: '5 minutes' }), 'progressive.minSuccessTime'],
  [progressive({ minSuccessTime: '-1s' }), 'progressive.minSuccessTime'],
  [progressive({ progressDeadline: '0s' }), 'progressive.progressDeadline'],
  [progressive({ maxFailures: -1 }), 'progressive.maxFailures'],
  [progressive({ maxFailures: '101%' }), 'progressive.maxFailures'],
  [progressive({ maxConcurrency: '0%' }), 'progressive.maxConcurrency'],
  [progressive({ timeout: '1m', maxFailures: 0 }), 'progressive.timeout'],
  [progressive({ mandatoryDecisionGroups: [{}] }), 'progressive.mandatoryDecisionGroups'],
  [progressive({ timeout: '1m' }, { onFailure: 'Rollback' }), 'onFailure'],
  [progressive({}, { waitingClusters: 'Keep' }), 'waitingClusters'],
  [progressive({}, { checks: [check, check] }), 'checks[1].name'],
  [progressive({}, { checks: [{ ...check, interval: '10ms' }] }), 'checks[0].interval'],
  [progressive({}, { freezes: [{ schedule: 'daily', duration: '1h' }] }), 'freezes[0].schedule'],
  [
    progressive({}, { ignoreClusterRolloutStatus: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
    'ignoreClusterRolloutStatus',
  ],
  [{ checks: [{ ...check, groups: ['canary'] }] }, 'type'],
])('refuses %j, naming %s, and never as All', (given, field) => {
  const { problem, type } = readStrategy(given);
  expect(problem).toContain(`spec.rolloutStrategy.${field}: `);
  expect(type).not.toBe('All');
});

it('takes an empty ignore selector for none, since it would open every gate', () => {
  expect(readStrategy(progressive({}, { ignoreClusterRolloutStatus: {} })).ignored).toBeUndefined();
});

it.each([
  ['7%', 100, 7],
  ['2%', 51, 2],
  ['1%', 1, 1],
  ['0%', 1000, 0],
  ['3', 2, 3],
])('takes %s of %i clusters as %i', (count, total, expected) => {
  expect(resolveCount(parseCount(count), total)).toBe(expected);
});
