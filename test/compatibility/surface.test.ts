import { expect, it } from 'vitest';
import { breaksBetween } from './breaks.js';
import { released } from './fixtures.js';
import { currentSurface } from './surface.js';

const surface = await currentSurface();

it.each(released('surface.json'))('keeps every kind, route and flag of %s working', (_, old) => {
  expect(breaksBetween(old, surface)).toEqual([]);
});

const spec = (changed) =>
  changed.kinds['policies.policy.open-cluster-management.io/v1'].schema.properties.spec;
const APPROVE = 'POST /api/v1/namespaces/{namespace}/rollouts/{name}/approve';

it.each([
  ['spec.disabled is gone', (changed) => delete spec(changed).properties.disabled],
  ['spec.dependencies is now required', (changed) => spec(changed).required.push('dependencies')],
  [
    'remediationAction allows fewer values',
    (changed) => spec(changed).properties.remediationAction.enum.pop(),
  ],
  ['has a lower maxItems', (changed) => spec(changed).properties['policy-templates'].maxItems--],
  ['approve reply is gone', (changed) => delete changed.routes[APPROVE].reply],
  ['tranche hub', (changed) => changed.commands.hub.pop()],
])('would notice that %s', (complaint, change) => {
  const changed = structuredClone(surface);
  change(changed);
  expect(breaksBetween(surface, changed)).toEqual([expect.stringContaining(complaint)]);
});
