import { expect, it } from 'vitest';
import { run } from './run.js';

it.each([
  [{ order: 'approve', group: 'web' }, 'Name the policy and then the group'],
  [{ order: 'pause' }, 'Say whom the order is for'],
])('says what is missing from %o with no name', (order, message) => {
  expect(() => run([], order, {})).toThrow(message);
});
