import { expect, it } from 'vitest';
import { check, entry } from '../test/builders.js';

const deployment = (status, metadata = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace: 'default', ...metadata },
  status,
});
const live = (status, name = 'web') => deployment(status, { name, generation: 2 });
const available = (more = {}) => ({ type: 'Available', status: 'True', ...more });
const WANTED = { conditions: [available()] };
const OLD = { ...WANTED, observedGeneration: 1 };
const CURRENT = { ...WANTED, observedGeneration: 2 };

it.each([
  ['is current', WANTED, CURRENT, 'Compliant'],
  ['is old', WANTED, OLD, 'NonCompliant'],
  ['is not yet written', { unavailableReplicas: 0 }, {}, 'NonCompliant'],
  [
    'has an old condition that is asked for',
    WANTED,
    { ...CURRENT, conditions: [available({ observedGeneration: 1 })] },
    'NonCompliant',
  ],
  [
    'has another old condition',
    WANTED,
    { ...CURRENT, conditions: [available(), { type: 'Other', observedGeneration: 1 }] },
    'Compliant',
  ],
])('matches a status that %s', async (_, wanted, status, compliant) => {
  const result = await check([entry(deployment(wanted, { name: 'web' }))], [live(status)]);
  expect(result.compliant).toBe(compliant);
});

it.each([
  [[OLD, OLD], 'NonCompliant'],
  [[OLD, CURRENT], 'Compliant'],
])('counts no old status in a search among %j', async (statuses, compliant) => {
  const objects = statuses.map((status, index) => live(status, `web-${index}`));
  expect((await check([entry(deployment(WANTED))], objects)).compliant).toBe(compliant);
});
