import { describe, expect, it } from 'vitest';
import { KINDS, OLM_KINDS } from '#api';
import { OfflineCluster } from '../offline/offline-cluster.js';
import { evaluateOperator, inspectOperator } from './evaluate.js';
import { operatorName } from './olm.js';

const { Subscription, OperatorGroup, InstallPlan, ClusterServiceVersion, CatalogSource, PackageManifest } =
  OLM_KINDS;
const SPEC = { name: 'db', channel: 'stable-1.9', source: 'shelf', sourceNamespace: 'olm' };
const OPTIONS = { now: () => new Date('2026-03-01T10:00:00Z') };
const labels = { 'operators.coreos.com/db.ops': '' };

const item = ({ apiVersion, kind }, name, { metadata = {}, ...body } = {}, namespace = 'ops') => ({
  apiVersion,
  kind,
  metadata: { name, namespace, ...metadata },
  ...body,
});
const subscription = (status = {}, spec = {}) =>
  item(Subscription, 'db', {
    spec: { ...SPEC, ...spec },
    status: { currentCSV: 'db.v1', installedCSV: 'db.v1', ...status },
  });
const plan = (phase, names = ['db.v2'], status = {}, generation = 2) =>
  item(InstallPlan, `install-${generation}`, {
    spec: { generation, clusterServiceVersionNames: names },
    status: { phase, ...status },
  });
const csv = (metadata = { labels }, phase = 'Succeeded') =>
  item(ClusterServiceVersion, 'db.v1', {
    metadata,
    spec: { version: '1.0.0', install: { spec: { deployments: [{ name: 'db' }] } } },
    status: { phase, reason: `Install${phase}`, message: 'as OLM says' },
  });
const catalog = (status) => item(CatalogSource, 'shelf', { status }, 'olm');
const manifest = (status = {}, namespace = 'olm') =>
  item(
    PackageManifest,
    'db',
    {
      status: {
        catalogSource: 'shelf',
        catalogSourceNamespace: 'olm',
        defaultChannel: SPEC.channel,
        channels: [{ name: SPEC.channel }],
        ...status,
      },
    },
    namespace,
  );
const failing = (message, reason = 'ConstraintsNotSatisfiable') =>
  subscription({ conditions: [{ type: 'ResolutionFailed', status: 'True', reason, message }] });
const properties = (name, requires = []) =>
  JSON.stringify({
    properties: [['olm.package', name], ...requires.map((each) => ['olm.package.required', each])].map(
      ([type, packageName]) => ({ type, value: { packageName } }),
    ),
  });

const INSTALLED = {
  group: item(OperatorGroup, 'own', { spec: { targetNamespaces: ['a', 'b'] } }),
  subscription: subscription(),
  csv: csv(),
  crd: item(KINDS.CustomResourceDefinition, 'things.example.com', { metadata: { labels } }),
  deployment: item(KINDS.Deployment, 'db'),
  catalog: catalog({ connectionState: { lastObservedState: 'READY' } }),
  manifest: manifest(),
};
const OFFERED = { subscription: subscription({ currentCSV: 'db.v2' }), plan: plan('RequiresApproval') };
const DOWN = { deployment: item(KINDS.Deployment, 'db', { status: { unavailableReplicas: 1 } }) };
const strict = (situation) => ({ complianceConfig: { [situation]: 'NonCompliant' } });
const asking = (fields) => ({ subscription: { ...SPEC, namespace: 'ops', ...fields } });
const policy = (spec) =>
  item(
    KINDS.OperatorPolicy,
    'db',
    { spec: { complianceType: 'musthave', upgradeApproval: 'Automatic', ...asking({}), ...spec } },
    'c1',
  );
const clusterOf = (changes) =>
  new OfflineCluster(Object.values({ ...INSTALLED, ...changes }).filter(Boolean));
const judge = (spec = {}, changes = {}) => inspectOperator(policy(spec), clusterOf(changes), OPTIONS);

it("words an installed operator as OCM does, in times that OCM's types can read", async () => {
  const { messages, status } = await judge({ operatorGroup: { name: 'own' } });
  expect(messages).toEqual([
    'Compliant; the policy spec is valid, the OperatorGroup matches what is required by the policy, ' +
      'the Subscription matches what is required by the policy, there are no relevant InstallPlans in the namespace, ' +
      'ClusterServiceVersion (db.v1) - as OLM says, there are CRDs present for the operator, ' +
      'all operator Deployments have their minimum availability, CatalogSource was found',
  ]);
  expect(status.conditions.filter((each) => each.status !== 'True').map(({ type }) => type)).toEqual([
    'CatalogSourcesUnhealthy',
  ]);
  expect(status.history[0].lastTimestamp).toBe('2026-03-01T10:00:00.000000Z');
});

const NOT = { complianceType: 'mustnothave' };
const copy = csv({
  labels: { 'olm.copiedFrom': 'global' },
  annotations: { 'operatorframework.io/properties': properties('db') },
});
const deprecated = {
  manifest: manifest({ channels: [{ name: SPEC.channel, entries: [{ name: 'db.v1', deprecation: {} }] }] }),
};
const later = { manifest: manifest({ channels: [{ name: SPEC.channel }, { name: 'stable-1.10' }] }) };
const unhealthy = { catalog: catalog({ connectionState: { lastObservedState: 'CONNECTING' } }) };
const failedFor = (resolving) => ({
  ...OFFERED,
  plan: plan('Failed', ['db.v2', 'mq.v2'], { plan: [{ resolving, status: 'Unknown' }] }),
});

// prettier-ignore
it.each([
  ['PreexistingOperatorGroupFound', true, {}, {}],
  ['OperatorGroupMissing', false, {}, { group: undefined }],
  ['OperatorGroupMismatch', false, { operatorGroup: { name: 'other' } }, {}],
  ['OperatorGroupMismatch', false, { operatorGroup: { name: 'own', targetNamespaces: ['a'] } }, {}],
  ['OperatorGroupMatches', true, { operatorGroup: { name: 'own', targetNamespaces: ['b', 'a'] } }, {}],
  ['TooManyOperatorGroups', false, {}, { second: item(OperatorGroup, 'second') }],
  ['SubscriptionMissing', false, {}, { subscription: undefined }],
  ['SubscriptionMismatch', false, asking({ channel: 'fast' }), {}],
  ['SubscriptionMismatch', false, asking({ config: { env: [] } }), { subscription: subscription({}, { config: { nodeSelector: { a: 'b' } } }) }],
  ['SubscriptionMatches', true, asking({ config: {}, startingCSV: '' }), { subscription: subscription({}, { config: { nodeSelector: { a: 'b' } } }) }],
  ['ConstraintsNotSatisfiable', false, {}, { subscription: failing('subscription ops/db: no') }],
  ['SubscriptionMatches', true, {}, { subscription: failing('no operators in package db-plus, subscription db-plus') }],
  ['ErrorPreventedResolution', false, {}, { subscription: failing('no catalog', 'ErrorPreventedResolution') }],
  ['InstallPlanRequiresApproval', true, {}, OFFERED],
  ['InstallPlanRequiresApproval', false, strict('upgradesAvailable'), OFFERED],
  ['InstallPlansInstalling', false, {}, { ...OFFERED, plan: plan('Installing'), twin: plan('RequiresApproval', ['db.v2'], {}, 3) }],
  ['InstallPlanFailed', false, {}, failedFor('db.v2')],
  ['NoInstallPlansRequiringApproval', true, {}, failedFor('mq.v2')],
  ['ClusterServiceVersionMissing', false, {}, { csv: undefined }],
  ['InstallFailed', false, {}, { csv: csv({ labels }, 'Failed') }],
  ['UnapprovedVersion', false, { versions: ['db.v2'] }, {}],
  ['InstallSucceeded', true, { versions: ['db.v0, db.v1 '] }, {}],
  ['InstallSucceeded', true, { versions: ['', ' '] }, {}],
  ['ExistingInstallation', true, {}, { subscription: undefined, group: undefined, csv: copy }],
  ['DeploymentsUnavailable', false, {}, DOWN],
  ['DeploymentsUnavailable', true, { complianceConfig: { deploymentsUnavailable: 'Compliant' } }, DOWN],
  ['CatalogSourcesNotFound', true, {}, { catalog: undefined }],
  ['CatalogSourcesFoundUnhealthy', true, {}, unhealthy],
  ['CatalogSourcesFoundUnhealthy', false, strict('catalogSourceUnhealthy'), unhealthy],
  ['LastObservedUnknown', false, {}, { catalog: catalog({}) }],
  ['BundleDeprecated', true, {}, deprecated],
  ['BundleDeprecated', false, strict('deprecationsPresent'), deprecated],
  ['UpgradeAvailable', true, {}, later],
  ['UpgradeAvailable', false, strict('minorChannelUpgradeAvailable'), later],
  ['Skipped', true, { ...strict('minorChannelUpgradeAvailable'), upgradeApproval: 'None' }, later],
  ['SubscriptionPresent', false, NOT, {}],
  ['ClusterServiceVersionPresent', false, NOT, { subscription: undefined }],
  ['ClusterServiceVersionDeleting', false, NOT, { subscription: undefined, csv: csv({ labels, deletionTimestamp: 'now' }) }],
  ['OperatorGroupNotPresent', true, NOT, { subscription: undefined, csv: undefined }],
  ['OperatorGroupPresent', false, { ...NOT, operatorGroup: { name: 'own' } }, { subscription: undefined, csv: undefined }],
  ['OperatorGroupKept', true, { ...NOT, operatorGroup: { name: 'own' } }, { subscription: item(Subscription, 'mq'), csv: undefined }],
])('gives %s, and compliance %s (%#)', async (reason, isCompliant, spec, changes) => {
  const { compliant, status } = await judge(spec, changes);
  expect(status.conditions.map((each) => each.reason)).toContain(reason);
  expect(compliant).toBe(isCompliant ? 'Compliant' : 'NonCompliant');
});

it.each([
  [asking({ name: undefined }), 'name is required in spec.subscription'],
  [asking({ name: 'DB' }), "the name 'DB' used for the subscription is invalid"],
  [asking({ namespace: '{{ "" }}' }), "the namespace '' used for the subscription is not a valid"],
  [asking({ namespace: undefined }), 'namespace is required in spec.subscription'],
  [asking({ chanel: 'fast' }), 'spec.subscription is invalid: json: unknown field "chanel"'],
  [asking({ channel: 4.1 }), 'spec.subscription is invalid: channel must be text'],
  [asking({ installPlanApproval: 'Manual' }), 'installPlanApproval is prohibited'],
  [asking({ channel: '{{ nonsense }}' }), 'failed to resolve the template spec.subscription'],
  [{ versions: ['{{ skipObject }}'] }, 'skipObject'],
  [{ operatorGroup: {} }, 'name is required in spec.operatorGroup'],
  [{ operatorGroup: { name: 'own', namespace: 'else' } }, "spec.operatorGroup ('else') must match"],
])('cannot apply a faulty policy (%#)', async (spec, text) => {
  expect(await judge(spec)).toMatchObject({
    cannotBeApplied: true,
    messages: [expect.stringContaining(text)],
  });
});

describe('what the policy leaves out', () => {
  const bare = { subscription: { name: 'db' } };
  const suggesting = {
    name: SPEC.channel,
    currentCSVDesc: { annotations: { 'operatorframework.io/suggested-namespace': 'ops' } },
  };

  it('comes from the PackageManifest', async () => {
    expect(await judge(bare, { manifest: manifest({ channels: [suggesting] }, 'default') })).toMatchObject({
      compliant: 'Compliant',
    });
  });

  it("or from OpenShift's namespace for operators, or the Subscription that is there", async () => {
    const home = item(KINDS.Namespace, 'openshift-operators');
    const { status } = await judge(bare, { manifest: manifest({}, 'default'), home });
    expect(status.resolvedSubscriptionLabel).toBe('db.openshift-operators');
    expect(await judge(asking({ channel: undefined }), { manifest: undefined })).toMatchObject({
      compliant: 'Compliant',
    });
  });

  it('is waited for while the catalog lacks the package', async () => {
    const messages = [expect.stringContaining('the PackageManifest was not found')];
    expect(await judge(bare, { manifest: undefined })).toMatchObject({ cannotBeApplied: false, messages });
  });
});

it.each([
  ['what it requires, however indirectly', ['mq'], true],
  ['nothing else', [], false],
])('approves, along with a version, %s', async (_, requires, isApproved) => {
  const bundleLookups = [
    ['db', requires],
    ['mq', ['log']],
    ['log', ['mq']],
  ].map(([name, needs]) => ({
    identifier: `${name}.v2`,
    properties: properties(name, needs),
  }));
  const cluster = clusterOf({
    ...OFFERED,
    plan: plan('RequiresApproval', ['db.v2', 'mq.v2', 'log.v2'], { bundleLookups }),
  });
  const port = Object.assign(cluster, {
    update: async (resource, object) =>
      Object.assign(await cluster.get(resource, object.metadata.name, 'ops'), object),
  });
  const { writes } = await evaluateOperator(
    policy({ remediationAction: 'enforce', versions: ['db.v1', 'db.v2'] }),
    port,
    OPTIONS,
  );
  expect(writes.some(({ object }) => object.kind === 'InstallPlan')).toBe(isApproved);
});

it("cuts an operator's name as OLM cuts its label", () => {
  expect(operatorName({ name: 'a'.repeat(62), namespace: 'ops' })).toBe('a'.repeat(62));
});
