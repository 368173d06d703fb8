import { expect, it } from 'vitest';
import { judgesHealth } from '#api';
import { healthProblem } from './settings.js';

const rule = { apiVersion: 'cert-manager.io/v1', kind: 'Certificate', current: 'self.status.ready' };
const withRule = (change) => ({ rules: [{ ...rule, ...change }] });

it.each([
  [undefined, false],
  [{}, false],
  [{ type: 'All' }, false],
  [{ type: 'All', health: { rules: [] } }, false],
  [{ type: 'All', health: { mode: 'Workloads' } }, true],
  [{ health: { rules: [rule] } }, true],
  [{ health: { watch: [{ namespace: 'shop' }] } }, true],
  [{ type: 'Progressive' }, true],
  [{ type: 'ManualPerGroup', health: { mode: 'None', rules: [rule] } }, false],
])('under %j, health counts: %s', (strategy, counts) => {
  expect(judgesHealth(strategy)).toBe(counts);
});

it.each([
  undefined,
  withRule({ failed: "self.?status.?phase.orValue('') == 'Failed'" }),
  {
    rules: [rule, { ...rule, apiVersion: 'other.io/v1' }],
    watch: [{ namespace: 'shop', labelSelector: {} }],
  },
])('accepts %j', (health) => expect(healthProblem(health)).toBeUndefined());

it.each([
  [{ mode: 'workloads' }, 'health.mode: "workloads" is not one of Workloads, None'],
  [withRule({ apiVersion: 'cert-manager.io' }), 'health.rules[0].apiVersion: "cert-manager.io" is not'],
  [withRule({ kind: 'certificates' }), 'health.rules[0].kind: "certificates" is not a kind'],
  [withRule({ current: undefined }), 'health.rules[0].current: is missing'],
  [
    withRule({ current: 'status.ready' }),
    'rules[0].current: does not compile: undeclared reference to "status"',
  ],
  [withRule({ failed: 'self.status ==' }), 'health.rules[0].failed: does not compile'],
  [withRule({ inProgress: 'self.redy()' }), 'inProgress: does not compile: undeclared function "redy"'],
  [withRule({ current: 'true || '.repeat(600) }), 'current: is longer than the limit of 4096 characters'],
  [{ rules: [rule, { ...rule, apiVersion: 'cert-manager.io/v2' }] }, 'rules[1].kind: Certificate has a rule'],
  [{ watch: Array(21).fill({ namespace: 'a' }) }, 'health.watch: has 21 entries, over the limit of 20'],
  [
    { watch: [{ namespace: 'shop-*' }] },
    'health.watch[0].namespace: "shop-*" is not the name of a namespace',
  ],
  [
    { watch: [{ namespace: 'shop', labelSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }] },
    'health.watch[0].labelSelector: operator In on "a" needs at least one value',
  ],
])('names the field of mistake %#', (health, problem) => expect(healthProblem(health)).toContain(problem));
