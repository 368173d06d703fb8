import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import {
  cluster,
  configMap,
  copyOf,
  dataPolicy,
  decrypted,
  KEY,
  mustHave,
  NOW_MS,
  policy,
  secret,
  template,
} from '../../test/builders.js';
import { COPY_ANNOTATIONS, staticObjects, throwawayKeys } from '../index.js';

const CLUSTERS = `"${KINDS.ManagedCluster.apiVersion}" "ManagedCluster" ""`;
const hub = [
  configMap('b', { key: 'bee' }, { labels: { tier: 'web' }, resourceVersion: '7' }),
  configMap('a', { key: 'ay' }, { labels: { tier: 'web' } }),
  configMap('c', { key: 'sea' }),
  configMap('a', { key: 'theirs' }, { namespace: 'other' }),
  cluster('c2', { region: 'us' }),
];
const valueOf = (action, spec = {}) =>
  copyOf(dataPolicy({ value: `{{hub ${action} hub}}` }, spec), hub, { on: cluster('c1', { region: 'eu' }) });

describe('a hub template', () => {
  it.each([
    ['.ManagedClusterName', 'c1'],
    ['.ManagedClusterLabels.region', 'eu'],
    ['printf "%s/%s" .PolicyMetadata.namespace .PolicyMetadata.name', 'policies/web'],
    ['fromConfigMap "" "a" "key"', 'ay'],
    ['fromConfigMap "policies" "a" "key"', 'ay'],
    [`(lookup ${CLUSTERS} "c1").metadata.labels.region`, 'eu'],
    ['(lookup "v1" "ConfigMap" "" "b").metadata.resourceVersion', '7'],
    ['lookup "v1" "ConfigMap" "" "../../other/configmaps/a" | len', '0'],
    [
      'range (lookup "v1" "ConfigMap" "" "" "tier=web").items hub}}{{hub .data.key hub}} {{hub end',
      'ay bee ',
    ],
  ])('renders %s', async (action, value) => {
    const { error, data } = await valueOf(action);
    expect({ error, data }).toEqual({ data: { value } });
  });

  it.each([
    ['fromConfigMap "other" "a" "key"', "restricted to the policy's namespace"],
    ['lookup "v1" "ConfigMap" "other" ""', "restricted to the policy's namespace"],
    [`lookup ${CLUSTERS} "c2"`, 'cluster-scoped'],
    [`lookup ${CLUSTERS} ""`, 'cluster-scoped'],
    ['lookup "v1" "Namespace" "policies" "other"', 'cluster-scoped'],
    ['lookup "../v1" "ConfigMap" "" "a"', 'does not serve'],
    ['lookup "v1" "ConfigMap" "" "" "tier in web"', 'not a label selector'],
  ])('may not %s', async (action, reason) => {
    const { error, content } = await valueOf(action);
    expect(error).toMatch(/^Policy policies\/web: template "web": /);
    expect(error).toContain(reason);
    expect(JSON.stringify(content)).not.toContain('theirs');
  });

  it('is limited only by the rights of its service account, if it has one', async () => {
    const spec = { hubTemplateOptions: { serviceAccountName: 'reader' } };
    expect((await valueOf('fromConfigMap "other" "a" "key"', spec)).data.value).toBe('theirs');
    expect((await valueOf(`(lookup ${CLUSTERS} "c2").metadata.name`, spec)).data.value).toBe('c2');
    expect((await valueOf('fromConfigMap "" "a" "key"', spec)).error).toContain(
      'must be given its namespace',
    );
  });

  it('cannot change what other clusters read', async () => {
    const { data } = await valueOf('(set (lookup "v1" "ConfigMap" "" "a").data "key" "changed").key');
    expect(data.value).toBe('changed');
    expect(hub[1].data.key).toBe('ay');
  });

  it('is left alone under disable-templates', async () => {
    const annotations = { [ANNOTATIONS.disableTemplates]: 'true' };
    expect((await copyOf(dataPolicy({ value: '{{hub nope hub}}' }, {}, { annotations }))).data.value).toBe(
      '{{hub nope hub}}',
    );
  });

  it('decides whether the copy enforces', async () => {
    const root = policy([template('web', { remediationAction: '{{hub .ManagedClusterLabels.mode hub}}' })], {
      remediationAction: undefined,
    });
    const enforcesIn = async (mode) => (await copyOf(root, [], { on: cluster('c1', { mode }) })).enforces;
    expect([await enforcesIn('inform'), await enforcesIn('enforce')]).toEqual([false, true]);
  });

  it('marks every template when one is at fault', async () => {
    const root = policy([
      mustHave('good', configMap('x', {})),
      mustHave('bad', configMap('y', { a: '{{hub if hub}}' })),
    ]);
    const { error, definitions } = await copyOf(root);
    expect(error).toContain('template "bad"');
    expect(definitions.map(({ metadata }) => metadata.annotations[ANNOTATIONS.hubTemplatesError])).toEqual([
      error,
      error,
    ]);
  });

  it('makes no copy of a transient failure', async () => {
    const objects = { ...staticObjects([]), get: () => Promise.reject(new Error('connection reset')) };
    await expect(
      copyOf(dataPolicy({ a: '{{hub fromConfigMap "" "a" "k" hub}}' }), [], { objects }),
    ).rejects.toThrow('connection reset');
  });
});

describe('the clock and chance', () => {
  const root = dataPolicy({ at: '{{hub now | unixEpoch hub}}', id: '{{hub randAlphaNum 20 hub}}' });

  it('give the same values when a later hub rewrites the same revision', async () => {
    const first = await copyOf(root);
    const replica = { ...first.content.annotations, [ANNOTATIONS.revision]: first.revision };
    const later = await copyOf(root, [], {
      now: () => NOW_MS + 5000,
      replicaAnnotations: async () => replica,
    });
    expect(first.data.at).toBe(String(NOW_MS / 1000));
    expect(later.content).toEqual(first.content);
  });

  it('give new values in a new revision', async () => {
    const replica = { [COPY_ANNOTATIONS.renderedAt]: '2020-01-01T00:00:00Z', [ANNOTATIONS.revision]: 'old' };
    expect((await copyOf(root, [], { replicaAnnotations: async () => replica })).data.at).toBe(
      String(NOW_MS / 1000),
    );
  });

  it('give each cluster its own random values', async () => {
    expect((await copyOf(root)).data.id).not.toBe((await copyOf(root, [], { on: cluster('c2') })).data.id);
  });

  it('may not choose what is read, since the revision could not cover it', async () => {
    const { definitions } = await valueOf('fromConfigMap "" "a" (randAlpha 20)');
    expect(definitions[0].metadata.annotations[ANNOTATIONS.hubTemplatesError]).toContain(
      'a random value decides',
    );
  });
});

describe('a secret', () => {
  const MARKER = 'hunter2-marker';
  const secrets = [secret('db', { password: MARKER })];
  const expectHidden = (copy) => {
    for (const form of [MARKER, btoa(MARKER)]) expect(JSON.stringify(copy)).not.toContain(form);
  };

  it.each([
    'fromSecret "" "db" "password"',
    '(lookup "v1" "Secret" "" "db").data.password',
    '(index (lookup "v1" "Secret" "" "").items 0).data.password',
    'printf "%s" (fromSecret "" "db" "password")',
  ])('is encrypted for the cluster by %s', async (action) => {
    const copy = await copyOf(dataPolicy({ value: `{{hub ${action} hub}}` }), secrets);
    expectHidden(copy);
    expect(decrypted(copy.data.value, copy.content)).toBe(btoa(MARKER));
    expect(copy.definitions[0].metadata.annotations).toEqual({
      [ANNOTATIONS.encryptionIv]: copy.content.annotations[ANNOTATIONS.encryptionIv],
    });
  });

  it.each([
    'fail (fromSecret "" "db" "password" | base64dec)',
    'fromConfigMap (fromSecret "" "db" "password" | base64dec) "a" "b"',
    'fromConfigMap "" (fromSecret "" "db" "password") "b"',
  ])('stays out of the error of %s', async (action) => {
    const copy = await copyOf(dataPolicy({ value: `{{hub ${action} hub}}` }), secrets);
    expect(copy.error).toBeDefined();
    expectHidden(copy);
  });

  it('keeps its revision and its generated value through a rotation, but is rewritten', async () => {
    const root = dataPolicy({ value: '{{hub randAlphaNum 20 | protect hub}}' });
    const key = Buffer.alloc(32, 9);
    const [before, after] = [
      await copyOf(root),
      await copyOf(root, [], { keys: throwawayKeys({ ...KEY, key }) }),
    ];
    expect(after.revision).toBe(before.revision);
    expect(after.metadataDigest).not.toBe(before.metadataDigest);
    expect(decrypted(after.data.value, after.content, key)).toBe(
      decrypted(before.data.value, before.content),
    );
  });

  it("cannot be generated again without the cluster's seed", async () => {
    const root = dataPolicy({ value: '{{hub randAlphaNum 20 | protect hub}}' });
    const [ours, theirs] = [
      await copyOf(root),
      await copyOf(root, [], { keys: throwawayKeys({ ...KEY, seed: Buffer.alloc(32) }) }),
    ];
    expect(theirs.data.value).not.toBe(ours.data.value);
  });

  it('makes a new revision when it changes', async () => {
    const root = dataPolicy({ value: '{{hub fromSecret "" "db" "password" hub}}' });
    expect((await copyOf(root, [secret('db', { password: 'new' })])).revision).not.toBe(
      (await copyOf(root, secrets)).revision,
    );
  });

  it('is the only thing that needs a key', async () => {
    const refuse = () => Promise.reject(new Error('a key was asked for'));
    const copy = await copyOf(dataPolicy({ a: '{{hub .ManagedClusterName hub}}' }), [], {
      keys: { peek: refuse, obtain: refuse },
    });
    expect(copy.data).toEqual({ a: 'c1' });
  });
});

it("bounds a policy's templates together, and gives way between them", async () => {
  const slow = (n) =>
    mustHave(`t${n}`, configMap('web', { a: '{{hub range until 60000 hub}}{{hub end hub}}' }));
  let pauses = 0;
  const { error } = await copyOf(policy(Array.from({ length: 100 }, (_, n) => slow(n))), [], {
    giveWay: () => void pauses++,
  });
  expect(error).toContain("the policy's hub templates take more than 2000000 steps together");
  expect(pauses).toBeGreaterThan(100);
});
