import { expect, it } from 'vitest';
import { dependencyState, foreignResult } from './foreign-status.js';

const CONSTRAINT = 'constraints.gatekeeper.sh/v1beta1';
const TEMPLATE = 'templates.gatekeeper.sh/v1';
const OTHER = 'example.com/v1';
const at = (apiVersion: string, generation: number, status?: object) => ({
  apiVersion,
  kind: 'K',
  metadata: { name: 'a', generation },
  status,
});
const audited = (observedGeneration: number) => ({
  byPod: [
    { operations: ['webhook'], observedGeneration: 2 },
    { operations: ['audit'], observedGeneration },
  ],
});
const violation = {
  enforcementAction: 'warn',
  message: 'no owner',
  kind: 'Pod',
  namespace: 'apps',
  name: 'web',
};

it.each([
  ['a constraint before its first audit', at(CONSTRAINT, 1), undefined],
  [
    'a clean constraint',
    at(CONSTRAINT, 2, { ...audited(2), totalViolations: 0 }),
    'Compliant; The constraint has no violations',
  ],
  ['a constraint whose audit is behind', at(CONSTRAINT, 2, { ...audited(1), totalViolations: 0 }), undefined],
  [
    'a violated constraint',
    at(CONSTRAINT, 2, { ...audited(2), totalViolations: 1, violations: [violation] }),
    'NonCompliant; warn - no owner (on Pod apps/web)',
  ],
  [
    'a created ConstraintTemplate',
    at(TEMPLATE, 1, { created: true }),
    'Compliant; ConstraintTemplate a was created successfully',
  ],
  [
    'a ConstraintTemplate that does not compile',
    at(TEMPLATE, 1, { byPod: [{ errors: [{ message: 'bad rego' }] }] }),
    'NonCompliant; template-error; Gatekeeper refused ConstraintTemplate a: bad rego',
  ],
  [
    'a status of this generation',
    at(OTHER, 3, {
      compliant: 'Compliant',
      observedGeneration: 3,
      conditions: [{ type: 'Compliant', message: 'Compliant; installed' }],
    }),
    'Compliant; installed',
  ],
  [
    'a status of an older one',
    at(OTHER, 3, { compliant: 'Compliant', lastEvaluatedGeneration: 2 }),
    undefined,
  ],
  [
    'a status with no generation, on a new object',
    at(OTHER, 1, { compliant: 'NonCompliant' }),
    'NonCompliant; K a is NonCompliant',
  ],
  ['a status with no generation, on a changed object', at(OTHER, 2, { compliant: 'Compliant' }), undefined],
])('%s', (_, object, message) => {
  const { compliant, messages } = foreignResult(object);
  expect([compliant, messages[0]]).toEqual([message?.split(';')[0], message]);
});

it.each([
  ['an absent ConstraintTemplate', TEMPLATE, undefined, 'NonCompliant'],
  ['a present ConstraintTemplate', TEMPLATE, at(TEMPLATE, 1), 'Compliant'],
  ['a clean constraint', CONSTRAINT, at(CONSTRAINT, 1, { totalViolations: 0 }), 'Compliant'],
  ['an absent object', OTHER, undefined, undefined],
  [
    'an object whose status is behind',
    OTHER,
    at(OTHER, 2, { compliant: 'Compliant', observedGeneration: 1 }),
    undefined,
  ],
])('as a dependency, %s', (_, apiVersion, object, state) => {
  expect(dependencyState(apiVersion, object)).toBe(state);
});
