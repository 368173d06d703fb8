import { expect, it } from 'vitest';
import { rollout } from '../test/builders.js';
import { causeOf } from './cause.js';

const breach = 'Wave 1 of 2 (canary) has 1 failure (c-1) and tolerates none';
const halt = { message: `${breach}. c-1: NonCompliant; violation - quota: exceeded`, clusters: ['c-1'] };
const check = 'Wave 1 of 2 (canary) fails check errors: 7 is above 1';

it.each([
  ['a halt', { reason: 'Halted', halt }, 'c-1: quota: exceeded'],
  [
    'a failure before its deadline',
    { reason: 'TooManyFailures', message: halt.message },
    'c-1: quota: exceeded',
  ],
  [
    'a rollback after a halt',
    { reason: 'RolledBack', halt, rollback: { reason: 'bad' } },
    'c-1: quota: exceeded',
  ],
  ['a halt by a check', { reason: 'Halted', halt: { message: check, clusters: [] } }, check],
  [
    'a rollback that someone ordered',
    { reason: 'RolledBack', halt: { message: 'Rollback ordered by bob' }, rollback: { reason: 'slow' } },
    'Rollback ordered by bob: slow',
  ],
  [
    'a rollback that failed',
    {
      reason: 'RollbackFailed',
      halt,
      message: `Rolling back failed on c-2. c-2: denied. ${halt.message}. Fix it`,
    },
    'c-2: denied',
  ],
  ['a wait with no complaint', { reason: 'WaitingForClusters', message: 'Waits for c-1' }, undefined],
  ['a wait for approval', {}, undefined],
])('finds the cause of %s', (_, status, cause) => {
  expect(causeOf(rollout(status).status)).toBe(cause);
});
