import { expect, it } from 'vitest';
import { APPS_GROUP, KINDS } from '#api';
import { hubObjectsFrom, Targeting } from '#targeting';
import { managedCluster, replica } from '../test/builders.js';
import { clusterPolicy, placingsOn } from './cluster-views.js';

const object = ({ apiVersion, kind }, name, body = {}) => ({
  apiVersion,
  kind,
  metadata: { namespace: 'policies', name },
  ...body,
});
const template = (remediationAction?) => ({ objectDefinition: { spec: { remediationAction } } });
const web = (remediationAction, own?) =>
  object(KINDS.Policy, 'web', {
    spec: { disabled: false, remediationAction, 'policy-templates': [template(own)] },
  });
const binding = (name, body = {}) =>
  object(KINDS.PlacementBinding, name, {
    placementRef: { apiGroup: APPS_GROUP, kind: 'PlacementRule', name: 'fleet' },
    subjects: [{ kind: 'Policy', name: 'web' }],
    ...body,
  });
const override = binding('force', {
  subFilter: 'restricted',
  bindingOverrides: { remediationAction: 'enforce' },
});

const until = '2027-01-02T00:00:00Z';
const freeze = object(KINDS.ChangeFreeze, 'sale', { spec: { until, reason: 'The sale' } });
const exception = (action) =>
  object(KINDS.PolicyException, 'repair', {
    spec: { policies: ['web'], clusters: ['c1'], action, until, reason: 'A disk' },
  });

function holding(remediationAction, waiting = false) {
  const held = replica('c1', { compliant: 'Compliant' }, { waiting });
  return { ...held, spec: { ...held.spec, remediationAction } };
}

function explain(objects, held?, position = {}, available = 'True') {
  const rule = object(KINDS.PlacementRule, 'fleet', {
    spec: {},
    status: { decisions: [{ clusterName: 'c1' }] },
  });
  const targeting = new Targeting(
    hubObjectsFrom([rule, managedCluster('c1', available), ...objects]),
    'policies',
  );
  return placingsOn('c1', targeting, ['web'], held ? [held] : []).map((placing) =>
    clusterPolicy(placing, position, Date.parse('2027-01-01T00:00:00Z')),
  );
}

it.each(
  [
    [
      [web('enforce')],
      holding('enforce'),
      {},
      "It enforces, because the policy's remediationAction is enforce.",
    ],
    [
      [web(undefined, 'enforce')],
      holding('enforce'),
      {},
      'It enforces, because a template of its own enforces.',
    ],
    [
      [web('inform'), override],
      holding('enforce'),
      {},
      'It enforces, because it is overridden to enforce by binding force.',
    ],
    [
      [web('inform', 'enforce')],
      holding('inform'),
      {},
      "It informs, because the policy's remediationAction is inform.",
    ],
    [
      [web(undefined, 'inform')],
      holding('inform'),
      {},
      'It informs, because no template of its own enforces.',
    ],
    [
      [web('inform', 'informOnly'), override],
      holding('inform'),
      {},
      'It informs, because every template is informOnly.',
    ],
    [
      [web('enforce')],
      holding('inform', true),
      { wave: 'prod' },
      'It is held at inform until wave prod is released. Then it will enforce',
    ],
    [
      [web('enforce')],
      holding('enforce'),
      { rolloutStatus: 'ToApply' },
      'It keeps an earlier revision for now.',
    ],
    [
      [web('enforce'), exception('Inform')],
      holding('inform', true),
      { wave: 'prod' },
      `PolicyException repair has c1 only inform until ${until} (A disk). Then it rejoins as a newcomer.`,
    ],
    [[web('enforce'), exception('Hold')], holding('enforce'), {}, 'PolicyException repair holds c1 until'],
    [
      [web('enforce'), freeze],
      holding('enforce'),
      { rolloutStatus: 'ToApply' },
      `enforce. ChangeFreeze sale holds c1 until ${until} (The sale).`,
    ],
    [[web('enforce')], undefined, {}, 'It has no replica here yet. It is to enforce'],
  ].map(([objects, held, position, why]) => ({ objects, held, position, why })),
)('says: $why', ({ objects, held, position, why }) => {
  expect(explain([...objects, binding('web')], held, position)[0].whyRemediation).toContain(why);
});

it('names the binding, set and placement, and the rollout of the set that governs', () => {
  const set = object(KINDS.PolicySet, 'base', {
    spec: { policies: ['web'], rolloutStrategy: { type: 'Progressive' } },
  });
  const throughSet = binding('base', { subjects: [{ kind: 'PolicySet', name: 'base' }] });
  expect(explain([web('inform'), set, throughSet, override])).toMatchObject([
    {
      rollout: 'policyset-base',
      whyPlaced: 'Binding base binds PolicySet base to PlacementRule fleet.',
      routes: [
        { binding: 'base', policySet: 'base', placement: 'fleet', enforces: false },
        { binding: 'force', placement: 'fleet', enforces: true },
      ],
    },
  ]);
});

it('shows an unplaced policy only while the cluster still holds it', () => {
  expect(explain([web('enforce'), override])).toEqual([]);
  expect(explain([web('enforce')], holding('enforce'))[0].whyPlaced).toMatch(
    /^No binding places it here any more/,
  );
});

it('marks the report of an offline cluster as old, and does not say that it enforces', () => {
  expect(explain([web('enforce'), binding('web')], holding('enforce'), {}, 'Unknown')).toMatchObject([
    {
      old: true,
      compliant: 'Compliant',
      whyRemediation: expect.stringMatching(/^It was last told to enforce/),
    },
  ]);
});

it('shows no verdict from a stale report', () => {
  const stale = replica(
    'c1',
    { compliant: 'Compliant', history: [{ message: 'fine' }] },
    { reportOn: 'earlier' },
  );
  const [{ compliant, templates }] = explain([web('enforce'), binding('web')], stale);
  expect({ compliant, templates }).toEqual({
    templates: [{ name: 'config', history: [{ message: 'fine' }], diffs: [] }],
  });
});
