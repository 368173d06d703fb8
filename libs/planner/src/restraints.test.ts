import { expect, it } from 'vitest';
import { findRestraints } from './restraints.js';

it('names held clusters in order, however their replicas were listed', () => {
  const heldBy = { kind: 'ChangeFreeze', name: 'sale' };
  const leavers = ['c', 'a', 'b'].map((cluster) => ({ cluster, heldBy }));
  expect(findRestraints({ waves: [], excepted: [] }, leavers).message).toBe(
    'ChangeFreeze sale holds a, b and c until it is deleted',
  );
});

it('counts those that it has no room to name', () => {
  const leavers = [...'abcde'].map((name) => ({ cluster: name, heldBy: { kind: 'ChangeFreeze', name } }));
  expect(findRestraints({ waves: [], excepted: [] }, leavers).message).toMatch(
    /holds c until it is deleted\. More freezes or exceptions apply: 2$/,
  );
});
