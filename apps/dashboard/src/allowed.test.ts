import { expect, it } from 'vitest';
import { mayFollow, NO_RIGHTS } from './allowed.js';

const shop = { everywhere: false, namespaces: ['shop'] };

it.each([
  ['/', {}, true],
  ['/clusters?search=a', {}, false],
  ['/clusters?search=a', { listClusters: true }, true],
  ['/clusters/edge-1', {}, true],
  ['/rollouts/shop/policy-web/changes', { openRollouts: shop }, true],
  ['/rollouts/bank/policy-web', { openRollouts: shop }, false],
  ['/rollouts/bank/policy-web', { openRolloutsByName: ['bank/policy-web'] }, true],
  ['/audit', {}, false],
  ['/audit', { listAudit: shop }, true],
  ['/audit?namespace=bank', { listAudit: shop }, false],
  ['/rules', {}, false],
  ['/rules', { listExceptions: shop }, true],
])('%s with %j may be followed: %s', (href, rights, allowed) => {
  expect(mayFollow({ ...NO_RIGHTS, ...rights }, href)).toBe(allowed);
});
