import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import {
  cluster,
  configMap,
  copyOf,
  dataPolicy,
  mustHave,
  override,
  policy,
  secret,
} from '../test/builders.js';
import { sourceDigest } from './index.js';

const { apiVersion } = KINDS.Policy;
const READ = '{{hub fromConfigMap "" "settings" .ManagedClusterName hub}}';
const settings = (data = {}, metadata = {}) =>
  configMap('settings', { c1: 'blue', c2: 'red', ...data }, metadata);
const label = (value) => ({ op: 'add', path: '/metadata/labels', value: { value } });

// Replicas in the field carry these. If one changes, an upgrade restarts the rollout of every such policy.
describe('revisions that have been released', () => {
  const dependencies = [{ apiVersion, kind: 'Policy', name: 'db', compliance: 'Compliant' }];

  it.each([
    ['plain', dataPolicy({ colour: 'blue' }), [], 'a1966e0b5525ee98e663f7d667419f28'],
    [
      'with dependencies and a tier',
      policy([{ ...mustHave('web'), executionTier: 1, ignorePending: true }], { dependencies }),
      [],
      '17f95625327d4b0171d4fca1f5264d31',
    ],
    ['with a look-up', dataPolicy({ colour: READ }), [settings()], '5743ced44e62575511585dfefb21b632'],
    [
      'with a secret',
      dataPolicy({ token: '{{hub fromSecret "" "s" "k" hub}}' }),
      [secret('s', { k: 'v' })],
      'a0056e96d1a7b551a8ff12f6520e942b',
    ],
    [
      'with the clock',
      dataPolicy({ colour: READ, at: '{{hub now | unixEpoch hub}}' }),
      [settings()],
      '4029f3f9c5f896dc0ae979e82bcb35f4',
    ],
    [
      'with an override',
      dataPolicy({}),
      [override('o', { patch: [label('x')] })],
      '2a65c49cfd89c99940811c717864baf1',
    ],
    [
      'with a random override',
      dataPolicy({}),
      [override('o', { patch: [label('{{ uuidv4 }}')] })],
      '1edd3d67b903e1b51a205200838135b5',
    ],
    ['with a fault', dataPolicy({ colour: READ }), [], 'f90753afc5d5da76ffc6b62d635fd15b'],
  ])('%s', async (_, root, hub, revision) => {
    expect((await copyOf(root, hub)).revision).toBe(revision);
  });
});

describe("a root's revision", () => {
  const base = policy([mustHave('web', configMap('web', { a: '1', b: '2' }))]);
  const withTemplate = (fields) => policy([{ ...base.spec['policy-templates'][0], ...fields }]);
  const withSpec = (spec) => ({ ...base, spec: { ...base.spec, ...spec } });

  it.each([
    ['the order of keys', policy([mustHave('web', configMap('web', { b: '2', a: '1' }))])],
    ['defaults written out', withTemplate({ ignorePending: false, executionTier: 0, extraDependencies: [] })],
    ['more defaults written out', withSpec({ dependencies: [], copyPolicyMetadata: true })],
    ['the case of the remediation', withSpec({ remediationAction: 'Enforce' })],
    ['the strategy', withSpec({ rolloutStrategy: { type: 'Progressive' } })],
    [
      'status and versions',
      { ...base, metadata: { ...base.metadata, generation: 7 }, status: { compliant: 'Pending' } },
    ],
  ])('ignores %s', async (_, root) => {
    expect((await copyOf(root)).revision).toBe((await copyOf(base)).revision);
    expect(sourceDigest(root)).toBe(sourceDigest(base));
  });

  it.each([
    ['its UID', { ...base, metadata: { ...base.metadata, uid: 'made-again' } }],
    ['a template', policy([mustHave('web', configMap('web', { a: '1' }))])],
    ['a tier', withTemplate({ executionTier: -1 })],
    ['the remediation', withSpec({ remediationAction: 'inform' })],
    ['a dependency', withSpec({ dependencies: [{ name: 'x', compliance: 'Compliant' }] })],
  ])('follows %s', async (_, root) => {
    expect((await copyOf(root)).revision).not.toBe((await copyOf(base)).revision);
    expect(sourceDigest(root)).not.toBe(sourceDigest(base));
  });
});

describe.each([
  ['steady', {}],
  ['with the clock and chance', { at: '{{hub now | unixEpoch hub}}', id: '{{hub uuidv4 hub}}' }],
])('the revision of a templated policy, %s,', (_, more) => {
  const data = {
    ...more,
    colour: READ,
    whole: '{{hub lookup "v1" "ConfigMap" "" "other" | toJson | sha256sum hub}}',
    region: '{{hub .ManagedClusterLabels.region hub}}',
    version: `{{hub (lookup "${KINDS.ManagedCluster.apiVersion}" "ManagedCluster" "" .ManagedClusterName).status.version.kubernetes hub}}`,
    change: '{{hub .PolicyMetadata.annotations.change hub}}',
  };
  const version = { kubernetes: 'v1.34.0' };
  const revisionWith = async ({ annotations, hub = [], labels, status, ...environment } = {}) => {
    const root = dataPolicy(data, {}, { annotations: { change: '1', ...annotations } });
    const on = cluster('c1', { region: 'eu', ...labels }, { version, ...status });
    const copy = await copyOf(root, [settings(), configMap('other', {}), ...hub], { on, ...environment });
    expect(copy.error).toBeUndefined();
    return copy.revision;
  };

  it.each([
    ['the time', { now: () => 0 }],
    ["another cluster's key in the ConfigMap", { hub: [settings({ c2: 'green', c3: 'pink' })] }],
    [
      'a rewrite of an object',
      { hub: [configMap('other', {}, { resourceVersion: '9', managedFields: [{}] })] },
    ],
    ['a label that is not read', { labels: { rack: '7' } }],
    ['a heartbeat', { status: { conditions: [{ type: 'Available', lastTransitionTime: 'now' }] } }],
    ['trigger-update', { annotations: { [ANNOTATIONS.triggerUpdate]: '2' } }],
    [
      'an override that matches nothing',
      { hub: [override('o', { match: [{ select: '$.nope' }], patch: [label('x')] })] },
    ],
    [
      'an override for other clusters',
      { hub: [override('o', { clusterSelector: { matchLabels: { region: 'us' } }, patch: [label('x')] })] },
    ],
  ])('ignores %s', async (_, change) => {
    expect(await revisionWith(change)).toBe(await revisionWith());
  });

  it.each([
    ['its own key in the ConfigMap', { hub: [settings({ c1: 'green' })] }],
    ['an object that it reads whole', { hub: [configMap('other', { new: 'key' })] }],
    ['a label that is read', { labels: { region: 'us' } }],
    ['a field of its ManagedCluster', { status: { version: { kubernetes: 'v1.35.0' } } }],
    ['an annotation that is read', { annotations: { change: '2' } }],
    ['disable-templates', { annotations: { [ANNOTATIONS.disableTemplates]: 'true' } }],
    ['an override that applies', { hub: [override('o', { patch: [label('x')] })] }],
  ])('follows %s', async (_, change) => {
    expect(await revisionWith(change)).not.toBe(await revisionWith());
  });
});

it('follows a value that only bears on what the clock decides', async () => {
  const root = dataPolicy({
    expired: '{{hub gt (now | unixEpoch | atoi) (fromConfigMap "" "settings" "until" | atoi) hub}}',
  });
  const [soon, late] = await Promise.all(
    ['4000000000', '5000000000'].map((until) => copyOf(root, [settings({ until })])),
  );
  expect(soon.data).toEqual(late.data);
  expect(soon.revision).not.toBe(late.revision);
});

describe("a cluster's own digest", () => {
  const root = dataPolicy({
    value:
      '{{hub if eq (fromConfigMap "" "settings" "c1") "on" hub}}{{hub .ManagedClusterLabels.region hub}}{{hub end hub}}',
  });
  const copyFor = (flag, region) => copyOf(root, [settings({ c1: flag })], { on: cluster('c1', { region }) });

  it('follows its labels', async () => {
    expect((await copyFor('on', 'eu')).clusterDigest).not.toBe((await copyFor('on', 'us')).clusterDigest);
  });

  it('stays when an edit on the hub makes a template read one more label', async () => {
    const [off, on] = [await copyFor('off', 'eu'), await copyFor('on', 'eu')];
    expect(on.revision).not.toBe(off.revision);
    expect(on.clusterDigest).toBe(off.clusterDigest);
  });
});
