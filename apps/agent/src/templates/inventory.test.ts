import { expect, it } from 'vitest';
import { row } from '../../test/replicas.js';
import { nextInventory, pruneBehaviorOf } from './inventory.js';

const made = (name: string) => row(name, { createdByPolicy: true });

it.each([
  ['DeleteAll', ['found', 'made', 'was-found', 'was-made']],
  ['DeleteIfCreated', ['made', 'was-made']],
  ['None', ['made']],
] as const)('under %s an inventory keeps %j', (pruneObjectBehavior, names) => {
  const before = {
    pruneObjectBehavior,
    objects: [row('was-found'), made('was-made'), made('now-forbidden')],
  };
  const forbidden = row('now-forbidden', {}, { reason: 'Resource found but should not exist' });
  const { objects } = nextInventory(before, [
    row('found'),
    made('made'),
    row('missing', { uid: undefined }),
    forbidden,
  ]);
  expect(objects.map(({ object }) => object.metadata.name)).toEqual(names);
});

it.each([
  ['Enforce', 'DeleteAll', 'DeleteAll'],
  ['enforce', undefined, 'None'],
  ['inform', 'DeleteAll', 'None'],
  [undefined, 'DeleteAll', 'None'],
] as const)('%s with %s prunes as %s', (remediationAction, pruneObjectBehavior, expected) => {
  expect(pruneBehaviorOf({ remediationAction, pruneObjectBehavior })).toBe(expected);
});
