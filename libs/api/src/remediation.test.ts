import { expect, it } from 'vitest';
import { enforces } from './remediation.js';

const template = (remediationAction) => ({ objectDefinition: { spec: { remediationAction } } });
const constraint = (spec) => ({
  objectDefinition: { apiVersion: 'constraints.gatekeeper.sh/v1beta1', spec },
});
const scoped = (action) =>
  constraint({ enforcementAction: 'scoped', scopedEnforcementActions: [{ action }] });

it.each([
  ['no action anywhere', undefined, [template(undefined)], false],
  ['one template that enforces', undefined, [template('inform'), template('Enforce')], true],
  ['inform over enforce', 'Inform', [template('enforce')], false],
  ['enforce over inform', 'Enforce', [template('inform')], true],
  ['informOnly under enforce', 'enforce', [template('InformOnly')], false],
  [
    'an action that a hub template decides',
    undefined,
    [template('{{hub .ManagedClusterLabels.mode hub}}')],
    true,
  ],
  ['enforce with no templates, which prunes', 'enforce', [], true],
  ['no action and no templates', undefined, [], false],
  ['a constraint, which denies by default', undefined, [constraint(undefined)], true],
  ['a constraint that warns', undefined, [constraint({ enforcementAction: 'warn' })], false],
  ['enforce over a constraint that warns', 'enforce', [constraint({ enforcementAction: 'warn' })], true],
  ['inform over a constraint that denies', 'inform', [constraint({ enforcementAction: 'deny' })], false],
  ['a scoped constraint that denies', undefined, [scoped('deny')], true],
  ['a scoped constraint that warns', undefined, [scoped('warn')], false],
])('%s', (_, remediationAction, templates, expected) => {
  expect(enforces({ remediationAction, 'policy-templates': templates })).toBe(expected);
});
