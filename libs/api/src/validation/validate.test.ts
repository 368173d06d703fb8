import { expect, it } from 'vitest';
import { ACCEPTED, REFUSED, sample } from '../../test/refusals.js';
import { KINDS, LIMITS } from '../index.js';
import { validate } from './validate.js';

const lines = (object) => validate(object).map(({ field, message }) => `${field}: ${message}`);
const placement = (spec) => sample(KINDS.Placement, { spec });
const selecting = (labelSelector) =>
  placement({ predicates: [{ requiredClusterSelector: { labelSelector } }] });
const SELECTOR = 'spec.predicates[0].requiredClusterSelector.labelSelector';

it.each(REFUSED)('refuses %s, as an API server does', (_, object, field) => {
  expect(validate(object).map((issue) => issue.field)).toEqual([field]);
});

it.each(ACCEPTED)('accepts %s', (_, object) => {
  expect(validate(object)).toEqual([]);
});

it.each([
  [
    selecting({ matchExpressions: [{ key: 'a', operator: 'Exist' }] }),
    `${SELECTOR}.matchExpressions[0].operator: "Exist" is not a valid value; did you mean "Exists"?`,
  ],
  [
    placement({ decisionStrategy: { groupStrategy: { DecisionGroups: [] } } }),
    'spec.decisionStrategy.groupStrategy.DecisionGroups: unknown field; did you mean "decisionGroups"?',
  ],
  [
    sample(KINDS.Policy, { spec: { disabled: false, policyTemplates: [] } }),
    'spec.policyTemplates: unknown field; did you mean "policy-templates"?',
  ],
  [
    selecting({ constructor: {} }),
    `${SELECTOR}.constructor: unknown field; use one of matchLabels, matchExpressions`,
  ],
  [
    selecting({ matchLabels: { canary: true } }),
    `${SELECTOR}.matchLabels.canary: must be a string, not true; put it in quotes`,
  ],
  [placement({ clusterSets: 'global' }), 'spec.clusterSets: must be a list, not a string'],
  [sample(KINDS.Placement, {}), 'spec: is required'],
  [
    { ...placement({}), metadata: { name: 'My fleet' } },
    'metadata.name: "My fleet" cannot be a name; use up to 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end',
  ],
  [
    { ...placement({}), kind: 'Ｐｌａｃｅｍｅｎｔ' },
    'kind: "Ｐｌａｃｅｍｅｎｔ" is not a kind of cluster.open-cluster-management.io; did you mean "Placement"?',
  ],
  [
    { ...placement({}), kind: 'Placment' },
    'kind: "Placment" is not a kind of cluster.open-cluster-management.io; did you mean "Placement"?',
  ],
  [
    { ...placement({}), apiVersion: 'cluster.open-cluster-management.io/v1' },
    'apiVersion: Placement is not served as "cluster.open-cluster-management.io/v1"; use cluster.open-cluster-management.io/v1beta1',
  ],
])('says one thing, and how to mend it (%#)', (object, line) => {
  expect(lines(object)).toEqual([line]);
});

it.each([
  ['kyverno.io/v1', 'Policy'],
  ['policy.open-cluster-management.io/v1', 'IamPolicy'],
  ['v1', 'ConfigMap'],
])("leaves other projects' %s %s alone", (apiVersion, kind) => {
  expect(validate({ apiVersion, kind, anything: 1 })).toEqual([]);
});

it('takes a status as people write it or other controllers leave it', () => {
  const status = { conditions: [{ type: 'ManagedClusterConditionAvailable', status: 'True' }], newField: 1 };
  expect(validate(sample(KINDS.ManagedCluster, { status }))).toEqual([]);
});

it('refuses a policy over the size limit', () => {
  const templates = [{ objectDefinition: { data: 'x'.repeat(LIMITS.policyBytes) } }];
  const policy = sample(KINDS.Policy, { spec: { disabled: false, 'policy-templates': templates } });
  expect(lines(policy)).toEqual([expect.stringContaining('over the limit')]);
});
