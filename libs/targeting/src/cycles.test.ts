import { expect, it } from 'vitest';
import { findGroupCycle } from './cycles.js';

it.each([
  ['a chain within the set', { a: ['c'] }, undefined],
  ['a chain out of it', { a: ['b'], c: ['b'] }, undefined],
  ['a chain into it', { b: ['c'] }, undefined],
  ['a policy that depends on itself', { a: ['a'] }, undefined],
  ['a plain cycle', { a: ['b'], b: ['a'] }, ['a', 'b']],
  ['a chain that leaves and comes back', { a: ['b'], b: ['c'] }, ['a', 'b', 'set']],
])('judges %s', (_, dependencies, cycle) => {
  expect(findGroupCycle('set', ['a', 'c'], (policy) => dependencies[policy] ?? [])).toEqual(cycle);
});
