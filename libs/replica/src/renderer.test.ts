import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS, LIMITS } from '#api';
import { cluster, configMap, copyOf, dataPolicy, mustHave, policy, rendererOf } from '../test/builders.js';
import { staticObjects } from './index.js';

describe('a plain policy', () => {
  it('gives the whole fleet one copy, at once', () => {
    const renderer = rendererOf(dataPolicy({ colour: 'blue' }));
    const [first, second] = ['c1', 'c2'].map((name) =>
      renderer.render({ cluster: cluster(name), enforce: false }),
    );
    expect(first).toBe(second);
    expect(first).toMatchObject({ clusterDigest: '', enforces: true });
  });

  it('is delivered without its strategy', async () => {
    const { content } = await copyOf(dataPolicy({}, { rolloutStrategy: { type: 'Progressive' } }));
    expect(content.spec).toEqual(dataPolicy({}).spec);
  });

  it('enforces under a binding override, as another revision', async () => {
    const root = dataPolicy({}, { remediationAction: 'inform' });
    const [plain, overridden] = [await copyOf(root), await copyOf(root, [], { enforce: true })];
    expect([plain.enforces, overridden.enforces]).toEqual([false, true]);
    expect(overridden.content.spec.remediationAction).toBe('enforce');
    expect(overridden.revision).not.toBe(plain.revision);
  });

  it.each([
    ['bytes', dataPolicy({ big: 'x'.repeat(LIMITS.policyBytes) })],
    ['templates', policy(Array.from({ length: LIMITS.templatesPerPolicy + 1 }, (_, i) => mustHave(`t${i}`)))],
  ])('is refused past the limit on %s', async (unit, root) => {
    const { error, definitions } = await copyOf(root);
    expect(error).toMatch(new RegExp(`^Policy policies/web: .* ${unit}, and at most`));
    expect(definitions[0].metadata.annotations[ANNOTATIONS.hubTemplatesError]).toBe(error);
  });

  it('is refused when the sets that it depends on stand for too many policies', async () => {
    const { apiVersion, kind } = KINDS.PolicySet;
    const dependencies = Array(5000).fill({ apiVersion, kind, name: 'base', compliance: 'Compliant' });
    const members = Array.from({ length: LIMITS.policiesPerSet }, (_, n) => `p${n}`);
    const { error, content } = await copyOf(dataPolicy({}, { dependencies }), [], {
      setMembers: () => members,
    });
    expect(error).toContain('the policy has 2500000 dependencies');
    expect(content.spec.dependencies).toHaveLength(5000);
  });
});

it('follows a label that a template asked for after thousands of others', async () => {
  const asked =
    '{{hub range until 5000 hub}}{{hub index $.ManagedClusterLabels (print "l" .) hub}}{{hub end hub}}';
  const renderer = rendererOf(dataPolicy({ asked: `x${asked}` }));
  await renderer.render({ cluster: cluster('c1', { a: '1' }), enforce: false });
  expect(renderer.isOutdatedBy(cluster('c1', { a: '2' }))).toBe(false);
  expect(renderer.isOutdatedBy(cluster('c1', { a: '1', l4999: 'x' }))).toBe(true);
});

describe("a replica's metadata", () => {
  const standards = 'policy.open-cluster-management.io/standards';
  const metadata = {
    labels: { team: 'shop', 'tranche.dev/x': '1' },
    annotations: {
      'change-id': 'CHG-1',
      [standards]: 'NIST',
      [ANNOTATIONS.lastApplied]: '{}',
      [ANNOTATIONS.triggerUpdate]: '1',
      [ANNOTATIONS.waiting]: 'true',
      [ANNOTATIONS.lastReplicated]: '2020-01-01T00:00:00.000Z',
    },
  };
  const always = { [standards]: 'NIST', [ANNOTATIONS.argoCompareOptions]: 'IgnoreExtraneous' };

  it("is the root's, less what is the hub's to set", async () => {
    const { content } = await copyOf(dataPolicy({}, {}, metadata));
    expect(content.labels).toEqual({ team: 'shop', [LABELS.rootPolicy]: 'policies.web' });
    expect(content.annotations).toEqual({ ...always, 'change-id': 'CHG-1' });
  });

  it("keeps only the policy group's keys without copyPolicyMetadata", async () => {
    const { content } = await copyOf(dataPolicy({}, { copyPolicyMetadata: false }, metadata));
    expect(content.labels).toEqual({ [LABELS.rootPolicy]: 'policies.web' });
    expect(content.annotations).toEqual(always);
  });

  it.each([
    'app.kubernetes.io/instance',
    'app.kubernetes.io/managed-by',
    'argocd.argoproj.io/tracking-id',
    'kustomize.toolkit.fluxcd.io/name',
    'helm.toolkit.fluxcd.io/name',
    'meta.helm.sh/release-name',
    'applyset.kubernetes.io/part-of',
    'config.k8s.io/owning-inventory',
    'objectset.rio.cattle.io/hash',
    'apps.open-cluster-management.io/hosting-subscription',
  ])('never has %s, by which a tool would prune the replica', async (key) => {
    const tracked = await copyOf(dataPolicy({}, {}, { labels: { [key]: 'a' }, annotations: { [key]: 'a' } }));
    const { revision, metadataDigest, content } = await copyOf(dataPolicy({}));
    expect(tracked).toMatchObject({ revision, metadataDigest });
    expect(tracked.content).toEqual(content);
  });

  it.each(['argocd.argoproj.io/sync-options', 'app.kubernetes.io/name', 'not-helm.sh/a'])(
    'keeps %s',
    async (key) => {
      const { content } = await copyOf(dataPolicy({}, {}, { annotations: { [key]: 'a' } }));
      expect(content.annotations[key]).toBe('a');
    },
  );

  it('changes its digest and not the revision', async () => {
    const [before, after] = [await copyOf(dataPolicy({})), await copyOf(dataPolicy({}, {}, metadata))];
    expect(after.revision).toBe(before.revision);
    expect(after.metadataDigest).not.toBe(before.metadataDigest);
  });
});

describe('dependencies', () => {
  const on = ({ apiVersion, kind }, name, more = {}) => ({
    apiVersion,
    kind,
    name,
    compliance: 'Compliant',
    ...more,
  });
  const setMembers = (namespace, name) =>
    `${namespace}/${name}` === 'policies/base' ? ['a', 'b'] : undefined;

  it.each([
    ['a Policy', on(KINDS.Policy, 'db'), ['policies.db'], ['policies/db']],
    ['one elsewhere', on(KINDS.Policy, 'db.v2', { namespace: 'data' }), ['data.db.v2'], ['data/db.v2']],
    ["a replica's name", on(KINDS.Policy, 'data.db'), ['data.db'], ['data/db']],
    ['a set', on(KINDS.PolicySet, 'base'), ['policies.a', 'policies.b'], ['policies/a', 'policies/b']],
    ['a missing set', on(KINDS.PolicySet, 'gone'), ['gone'], []],
    ['a template', on(KINDS.ConfigurationPolicy, 'crds'), ['crds'], []],
  ])('on %s', async (_, dependency, names, roots) => {
    const whole = await copyOf(dataPolicy({}, { dependencies: [dependency] }), [], { setMembers });
    const extra = await copyOf(policy([{ ...mustHave('web'), extraDependencies: [dependency] }]), [], {
      setMembers,
    });
    expect(whole.content.spec.dependencies.map(({ name }) => name)).toEqual(names);
    expect(extra.content.spec['policy-templates'][0].extraDependencies).toEqual(
      whole.content.spec.dependencies,
    );
    expect([whole.dependsOn, extra.dependsOn]).toEqual([roots, roots]);
  });

  it('include the member before it in an ordered set', async () => {
    const { content, dependsOn } = await copyOf(dataPolicy({}), [], { after: 'crds' });
    expect(content.spec.dependencies).toEqual([on(KINDS.Policy, 'policies.crds')]);
    expect(dependsOn).toEqual(['policies/crds']);
  });
});

describe('sharing', () => {
  /** Each rendering looks one ConfigMap up, so look-ups count renderings. */
  async function renderFleet(value, clusters) {
    const hub = staticObjects([configMap('sizes', { eu: 'large', us: 'small' })]);
    let renderings = 0;
    const get = (...question) => (renderings++, hub.get(...question));
    const renderer = rendererOf(dataPolicy({ value }), [], { objects: { ...hub, get } });
    const values = [];
    for (const each of clusters) {
      const { spec } = await (await renderer.render({ cluster: each, enforce: false })).content();
      values.push(
        spec['policy-templates'][0].objectDefinition.spec['object-templates'][0].objectDefinition.data.value,
      );
    }
    return { renderings, values };
  }
  const fleet = ['eu', 'us', 'eu', 'us'].map((region, i) => cluster(`c${i}`, { region, id: `id${i}` }));

  it('renders once for clusters that agree on the labels that are read', async () => {
    expect(
      await renderFleet('{{hub fromConfigMap "" "sizes" .ManagedClusterLabels.region hub}}', fleet),
    ).toEqual({
      renderings: 2,
      values: ['large', 'small', 'large', 'small'],
    });
  });

  it('tells apart clusters by a label that only one branch reads', async () => {
    const value =
      '{{hub if eq .ManagedClusterLabels.region "eu" hub}}{{hub .ManagedClusterLabels.id hub}}' +
      '{{hub else hub}}{{hub fromConfigMap "" "sizes" "us" hub}}{{hub end hub}}';
    expect(await renderFleet(value, fleet)).toEqual({
      renderings: 1,
      values: ['id0', 'small', 'id2', 'small'],
    });
  });

  it('gives up on a template that runs into a limit on one cluster after another', async () => {
    const runaway =
      '{{hub fromConfigMap "" "sizes" .ManagedClusterName hub}}{{hub repeat 1000000000 "x" hub}}';
    const clusters = Array.from({ length: 20 }, (_, i) => cluster(`c${i}`));
    expect((await renderFleet(runaway, clusters)).renderings).toBe(5);
  });

  it.each([
    ['hasKey .ManagedClusterLabels "gpu"', ['false', 'true', 'false']],
    ['len .ManagedClusterLabels', ['0', '1', '1']],
    ['.ManagedClusterLabels.gpu | default "none"', ['none', 'yes', 'none']],
    ['keys .ManagedClusterLabels | join ","', ['', 'gpu', 'arm']],
    ['.ManagedClusterName', ['a', 'b', 'c']],
  ])('never lends a rendering of %s to a cluster that differs', async (action, expected) => {
    const clusters = [cluster('a'), cluster('b', { gpu: 'yes' }), cluster('c', { arm: 'yes' })];
    expect((await renderFleet(`{{hub ${action} hub}}`, clusters)).values).toEqual(expected);
  });
});
