import { describe, expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import { replica, template, WAITING } from '../../test/replicas.js';
import { unmetTiers } from '../policies/dependencies.js';
import { plansOf } from './plan.js';
import { versionOf } from './version.js';

describe('remediation', () => {
  it.each([
    ['the policy raises the template', 'Enforce', 'inform', {}, 'enforce'],
    ['the policy lowers the template', 'inform', 'enforce', {}, 'inform'],
    ['the template stands alone', undefined, 'enforce', {}, 'enforce'],
    ['informOnly beats the policy', 'enforce', 'InformOnly', {}, 'inform'],
    ['waiting beats everything', 'enforce', 'enforce', WAITING, 'inform'],
  ])('%s', (_, remediationAction, own, annotations, expected) => {
    const [plan] = plansOf(
      replica([template('a', { remediationAction: own })], { remediationAction }, annotations),
    );
    expect(plan).toMatchObject({
      enforce: expected === 'enforce',
      definition: { spec: { remediationAction: expected } },
    });
  });

  it.each([
    ['constraints.gatekeeper.sh/v1beta1', 'enforce', { enforcementAction: 'deny' }],
    ['constraints.gatekeeper.sh/v1beta1', 'inform', { enforcementAction: 'warn' }],
    ['constraints.gatekeeper.sh/v1beta1', undefined, { enforcementAction: 'dryrun' }],
    ['templates.gatekeeper.sh/v1', 'enforce', { enforcementAction: 'dryrun' }],
  ])('of %s under %s', (apiVersion, remediationAction, spec) => {
    const objectDefinition = {
      apiVersion,
      kind: 'K',
      metadata: { name: 'a' },
      spec: { enforcementAction: 'dryrun' },
    };
    expect(plansOf(replica([{ objectDefinition }], { remediationAction }))[0]?.definition.spec).toEqual(spec);
  });
});

describe('faults', () => {
  const on = (compliance: string) => ({ kind: 'Policy', name: 'team.base', compliance });
  const unrendered = {
    objectDefinition: { metadata: { name: 'b', annotations: { [ANNOTATIONS.hubTemplatesError]: 'no key' } } },
  };
  const fault = (text: string) => expect.stringContaining(text);

  it.each([
    [
      'a repeated name stops every template',
      [template('a'), template('b'), template('a')],
      {},
      Array(3).fill(fault('duplicate names')),
    ],
    ['so does an error on the hub', [template('a'), unrendered], {}, ['no key', 'no key']],
    [
      'a missing kind stops only its own',
      [{ objectDefinition: {} }, template('b')],
      {},
      [fault('needs an apiVersion'), undefined],
    ],
    [
      'a template may not contradict the policy',
      [template('a', {}, { extraDependencies: [on('Pending')] })],
      { dependencies: [on('Compliant')] },
      [fault('conflicting')],
    ],
    [
      'within the policy the first word stands',
      [template('a')],
      { dependencies: [on('Compliant'), on('Pending')] },
      [undefined],
    ],
  ])('%s', (_, templates, spec, faults) => {
    expect(plansOf(replica(templates, spec)).map((plan) => plan.fault)).toEqual(faults);
  });
});

it('drops the status, finalizers and identity of a pasted template', () => {
  const metadata = { name: 'a', namespace: 'x', uid: '1', resourceVersion: '2', finalizers: ['f'] };
  const [plan] = plansOf(
    replica([{ objectDefinition: { ...template('a').objectDefinition, metadata, status: {} } }]),
  );
  expect(Object.keys(plan!.definition.metadata)).toEqual(['name', 'labels', 'annotations']);
  expect(plan!.definition).not.toHaveProperty('status');
});

it('starts a tier once every lower one is Compliant', () => {
  const plans = plansOf(
    replica([
      template('crd', {}, { executionTier: -1 }),
      template('operator'),
      template('config', {}, { executionTier: 5 }),
    ]),
  );
  const results = new Map([[plans[0]!, { compliant: 'Compliant' as const, messages: [] }]]);
  expect(plans.map((plan) => unmetTiers(plan, { plans, results })?.messages)).toEqual([
    undefined,
    undefined,
    ['Pending; Execution tier 0 is not yet Compliant (operator)'],
  ]);
});

it.each([
  ['a stamp', replica([], {}, { [ANNOTATIONS.lastReplicated]: 'later' }), true],
  ['a wait', replica([], {}, WAITING), true],
  ['a template', replica([template('a')]), true],
  ['an annotation', replica([], {}, { 'change-id': '1' }), false],
  ['a strategy', replica([], { rolloutStrategy: { type: 'All' } }), false],
])('a change of %s makes a new version: $2', (_, changed, isNew) => {
  expect(versionOf(changed) !== versionOf(replica([]))).toBe(isNew);
});
