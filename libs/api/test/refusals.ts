import { KINDS, LIMITS } from '../src/index.js';

export function sample({ apiVersion, kind, namespaced }, body, name = 'sample') {
  return { apiVersion, kind, metadata: { name, ...(namespaced && { namespace: 'default' }) }, ...body };
}

const policy = (spec) => sample(KINDS.Policy, { spec: { disabled: false, 'policy-templates': [], ...spec } });
const strategy = (rolloutStrategy) => policy({ rolloutStrategy });
const perGroup = (progressivePerGroup, rest = {}) =>
  strategy({ type: 'ProgressivePerGroup', progressivePerGroup, ...rest });
const set = (spec) => sample(KINDS.PolicySet, { spec: { policies: ['a'], ...spec } });
const groups = (groupStrategy) => sample(KINDS.Placement, { spec: { decisionStrategy: { groupStrategy } } });
const configuration = (spec) => sample(KINDS.ConfigurationPolicy, { spec });
const automation = (spec) =>
  sample(KINDS.PolicyAutomation, { spec: { policyRef: 'a', webhook: { secretName: 'a' }, ...spec } });
const entry = { complianceType: 'musthave', objectDefinition: { kind: 'Pod' } };
const exclusion = { policyName: 'a', clusterNames: ['c'] };

const STRATEGY = 'spec.rolloutStrategy';
const BLOCK = `${STRATEGY}.progressivePerGroup`;
const GROUPS = 'spec.decisionStrategy.groupStrategy';

/** Mistakes that an API server and `validate` must both refuse, with the field that both must name. */
export const REFUSED = [
  ['a duration with no unit', perGroup({ minSuccessTime: '5' }), `${BLOCK}.minSuccessTime`],
  ['a duration in days', perGroup({ progressDeadline: '1d' }), `${BLOCK}.progressDeadline`],
  ['a negative duration', perGroup({ minSuccessTime: '-5m' }), `${BLOCK}.minSuccessTime`],
  ['a deadline of zero', perGroup({ progressDeadline: '0s' }), `${BLOCK}.progressDeadline`],
  ['a negative count', perGroup({ maxFailures: -1 }), `${BLOCK}.maxFailures`],
  ['over 100%', perGroup({ maxFailures: '101%' }), `${BLOCK}.maxFailures`],
  [
    'no concurrency',
    strategy({ type: 'Progressive', progressive: { maxConcurrency: 0 } }),
    `${STRATEGY}.progressive.maxConcurrency`,
  ],
  ['an unknown type', strategy({ type: 'Canary' }), `${STRATEGY}.type`],
  ["another type's block", strategy({ type: 'Progressive', progressivePerGroup: {} }), BLOCK],
  ['a block with no type', strategy({ progressivePerGroup: {} }), BLOCK],
  [
    'timeout beside progressDeadline',
    perGroup({ timeout: '1m', progressDeadline: '1m' }),
    `${BLOCK}.timeout`,
  ],
  ['timeout beside maxFailures', perGroup({ timeout: '1m', maxFailures: 1 }), `${BLOCK}.timeout`],
  ['Rollback with no deadline', perGroup({}, { onFailure: 'Rollback' }), `${STRATEGY}.onFailure`],
  [
    'Rollback with deadline None',
    perGroup({ progressDeadline: 'None' }, { onFailure: 'Rollback' }),
    `${STRATEGY}.onFailure`,
  ],
  [
    'a mandatory group with no name',
    perGroup({ mandatoryDecisionGroups: [{}] }),
    `${BLOCK}.mandatoryDecisionGroups[0]`,
  ],
  [
    "a set's bad strategy",
    set({ rolloutStrategy: { type: 'All', progressive: {} } }),
    `${STRATEGY}.progressive`,
  ],
  [
    'too many templates',
    policy({ 'policy-templates': Array(LIMITS.templatesPerPolicy + 1).fill({ objectDefinition: {} }) }),
    'spec.policy-templates',
  ],
  ['an exclusion of a stranger', set({ policies: ['b'], exclusions: [exclusion] }), 'spec.exclusions'],
  ['two exclusions of one member', set({ exclusions: [exclusion, exclusion] }), 'spec.exclusions[1]'],
  [
    'a binding named unlike its set',
    sample(KINDS.ManagedClusterSetBinding, { spec: { clusterSet: 'other' } }),
    'spec.clusterSet',
  ],
  [
    'a group with no selector',
    groups({ decisionGroups: [{ groupName: 'a' }] }),
    `${GROUPS}.decisionGroups[0].groupClusterSelector`,
  ],
  ['groups of no clusters', groups({ clustersPerDecisionGroup: 0 }), `${GROUPS}.clustersPerDecisionGroup`],
  [
    'both forms of object templates',
    configuration({ 'object-templates': [], 'object-templates-raw': '' }),
    'spec',
  ],
  [
    'two selectors on one entry',
    configuration({ 'object-templates': [{ ...entry, objectSelector: {}, serviceAccountSelector: {} }] }),
    'spec.object-templates[0].serviceAccountSelector',
  ],
  [
    'an automation with no action',
    sample(KINDS.PolicyAutomation, { spec: { policyRef: 'a', mode: 'once' } }),
    'spec',
  ],
  ['an automation for both a Policy and a set', automation({ policySetRef: 'a', mode: 'once' }), 'spec'],
  [
    'an automation for both a Policy and a selector',
    automation({ policySelector: {}, mode: 'once' }),
    'spec',
  ],
  ['an automation with no mode and no events', automation({}), 'spec'],
  ['a webhook with no URL', automation({ mode: 'once', webhook: {} }), 'spec.webhook'],
  [
    'events that mode once would cut off',
    automation({ mode: 'once', webhook: { secretName: 'a', events: ['Halted'] } }),
    'spec',
  ],
  ['a cluster name that no namespace can have', sample(KINDS.ManagedCluster, {}, 'a.b'), ''],
] as const;

export const ACCEPTED = [
  ['a subscription with no mode', automation({ webhook: { secretName: 'a', events: ['Halted'] } })],
  ['a strategy with nothing but its type', strategy({ type: 'ManualPerGroup' })],
  ['timeout None', perGroup({ timeout: 'None' })],
  [
    'a full strategy',
    perGroup(
      {
        mandatoryDecisionGroups: [{ groupIndex: 0 }],
        minSuccessTime: '1h30m',
        progressDeadline: '2h',
        maxFailures: '2%',
      },
      {
        onFailure: 'Rollback',
        waitingClusters: 'KeepPrevious',
        ignoreClusterRolloutStatus: { matchLabels: { a: 'b' } },
      },
    ),
  ],
  ['a field left empty', policy({ dependencies: null })],
  [
    'the other spelling of a group selector',
    groups({ decisionGroups: [{ groupName: 'a', clusterSelector: {} }] }),
  ],
  ['an exclusion of a member', set({ exclusions: [exclusion], orderPolicies: true })],
  ['a set with no spec', sample(KINDS.ManagedClusterSet, {})],
  [
    'raw object templates',
    configuration({ 'object-templates-raw': '', evaluationInterval: { compliant: 'never' } }),
  ],
  [
    'patch values of any type',
    sample(KINDS.PolicyOverride, {
      spec: { patch: [1, 'a', null, [{ b: 2 }]].map((value) => ({ op: 'add', path: '/a', value })) },
    }),
  ],
] as const;
