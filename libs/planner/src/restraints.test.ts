import { expect, it } from 'vitest';
import { findRestraints } from './restraints.js';

it('names held clusters in order, however their replicas were listed', () => {
  const heldBy = { kind: 'ChangeFreeze', name: 'sale' };
  const leavers = ['c', 'a', 'b'].map((cluster) => ({ cluster, heldBy }));
  expect(findRestraints({ waves: [], excepted: [] }, leavers).message).toBe(
    'ChangeFreeze sale holds a, b and c until it is deleted',
  );
});
