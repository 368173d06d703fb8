import { describe, expect, it } from 'vitest';
import { check, core, entry } from '../../test/builders.js';

const ONLY = { complianceType: 'mustonlyhave' };
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

describe('a named object', () => {
  // prettier-ignore
  it.each([
    ['mustonlyhave refuses another top-level key', 'Pod', ONLY, '{spec: {a: 1}}', '{spec: {a: 1}, extra: 1}', false],
    ['mustonlyhave spares status and unmentioned metadata', 'Pod', ONLY, '{}', '{status: {a: 1}, metadata: {labels: {a: b}}}', true],
    ["mustonlyhave spares an account's secrets", 'ServiceAccount', ONLY, '{}', '{secrets: [{name: a}], imagePullSecrets: [{name: b}]}', true],
    ['mustonlyhave makes mentioned labels exact', 'Pod', ONLY, '{metadata: {labels: {a: b}}}', '{metadata: {labels: {a: b, c: d}}}', false],
    ['metadataComplianceType loosens that', 'Pod', { ...ONLY, metadataComplianceType: 'musthave' }, '{metadata: {labels: {a: b}}}', '{metadata: {labels: {a: b, c: d}}}', true],
    ['metadataComplianceType tightens musthave', 'Pod', { metadataComplianceType: 'Mustonlyhave' }, '{metadata: {labels: {}}}', '{metadata: {labels: {a: b}}}', false],
    ["kubectl's annotation is ignored", 'Pod', ONLY, `{metadata: {annotations: {${LAST_APPLIED}: a}}}`, `{metadata: {annotations: {${LAST_APPLIED}: b}}}`, true],
    ["OpenShift's annotations stay on a Namespace", 'Namespace', ONLY, '{metadata: {annotations: {a: b}}}', '{metadata: {annotations: {a: b, openshift.io/sa.scc.mcs: c}}}', true],
    ['other metadata does not count', 'Pod', {}, '{metadata: {finalizers: [a]}}', '{}', true],
    ['null labels keep live ones', 'Pod', {}, '{metadata: {labels: null}}', '{metadata: {labels: {a: b}}}', true],
    ['null clears a top-level map', 'Pod', {}, '{spec: null}', '{spec: {a: 1}}', false],
    ['stringData is compared decoded', 'Secret', {}, '{stringData: {a: hi}}', '{data: {a: aGk=, b: aGk=}}', true],
    ['stringData that differs', 'Secret', {}, '{stringData: {a: ho}}', '{data: {a: aGk=}}', false],
    ['status is compared', 'Pod', {}, '{status: {phase: Running}}', '{status: {phase: Pending}}', false],
    ['an absent zero in status is a match', 'Pod', {}, '{status: {failed: 0}}', '{status: {phase: Running}}', true],
    ['mustnothave ignores the body', 'Pod', { complianceType: 'mustnothave' }, '{spec: {a: 1}}', '{spec: {a: 2}}', false],
  ])('%s', async (_, kind, fields, wanted, live, compliant) => {
    const result = await check([entry(core(kind, 'x', wanted), fields)], [core(kind, 'x', live)]);
    expect(result.compliant).toBe(compliant ? 'Compliant' : 'NonCompliant');
    expect(result.cannotBeApplied).toBe(false);
  });

  it.each([
    [
      '{labels: {a: 1.5}}',
      'invalid label, error: contains non-string value in the map under key "a": 1.5 is of the type float64, expected string',
    ],
    [
      '{annotations: null}',
      'invalid annotation, error: <nil> is of the type <nil>, expected map[string]interface{}',
    ],
  ])('cannot have the metadata %s', async (metadata, text) => {
    const { message } = await check([entry(core('Pod', 'x', `{metadata: ${metadata}}`))], [core('Pod', 'x')]);
    expect(message).toBe(`NonCompliant; violation - ${text}`);
  });
});

it.each([
  ['leaves out', {}, 'Compliant'],
  ['leaves empty', { rules: [] }, 'Compliant'],
  ['states', { rules: [{ verbs: ['list'] }] }, 'NonCompliant'],
])('mustonlyhave on an aggregated ClusterRole that %s its rules', async (_, rules, verdict) => {
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'x' },
    aggregationRule: {},
  };
  const result = await check(
    [entry({ ...role, ...rules }, ONLY)],
    [{ ...role, rules: [{ verbs: ['get'] }] }],
  );
  expect(result.compliant).toBe(verdict);
});

describe('a search', () => {
  it.each([
    ['takes an absent empty map as a match', 'Pod', '{spec: {a: {}}}', '{spec: {}}', 'Compliant'],
    [
      "minds a Secret's extra keys",
      'Secret',
      '{stringData: {a: hi}}',
      '{data: {a: aGk=, b: aGk=}}',
      'NonCompliant',
    ],
    ['compares status', 'Pod', '{status: {phase: Running}}', '{status: {phase: Failed}}', 'NonCompliant'],
  ])('%s', async (_, kind, wanted, live, verdict) => {
    const result = await check(
      [entry(core(kind, '', wanted))],
      [core(kind, 'x', live), core(kind, 'y', live)],
    );
    expect(result.compliant).toBe(verdict);
  });
});

describe('mustnothave with no name', () => {
  const owned = '{metadata: {generateName: a-, finalizers: [a, b], ownerReferences: [{kind: Job, name: a}]}}';
  const pods = [core('Pod', 'owned', owned), core('Pod', 'other')];

  it.each([
    ['{ownerReferences: [{kind: Job}]}', ['owned']],
    ['{finalizers: [b]}', ['owned']],
    ['{generateName: a-}', ['owned']],
    ['{creationTimestamp: null}', ['other', 'owned']],
  ])('finds only what has the metadata %s', async (metadata, names) => {
    for (const selector of [{}, { objectSelector: {} }]) {
      const fields = { complianceType: 'mustnothave', ...selector };
      const { message } = await check([entry(core('Pod', '', `{metadata: ${metadata}}`), fields)], pods);
      expect(message).toContain(`pods [${names.join(', ')}] found`);
    }
  });
});

describe('a diff', () => {
  const diffOf = async (kind, wanted, live, fields = {}) => {
    const result = await check([entry(core(kind, 'x', wanted), fields)], [core(kind, 'x', live)]);
    return { diff: result.rows[0].properties.diff, logged: result.loggedDiffs };
  };

  it('is unified, with five lines of context', async () => {
    expect((await diffOf('Pod', '{spec: {a: 2}}', '{spec: {a: 1}}')).diff.split('\n')).toEqual([
      '--- default/x : existing',
      '+++ default/x : updated',
      '@@ -3,7 +3,7 @@',
      ' metadata:',
      '   name: x',
      '   namespace: default',
      '   uid: uid-x',
      ' spec:',
      '-  a: 1',
      '+  a: 2',
      ' ',
      '',
    ]);
  });

  it('is cut to 50 lines', async () => {
    const { diff } = await diffOf('Pod', JSON.stringify({ spec: [...Array(80).keys()] }), '{}');
    expect(diff).toMatch(/^# Truncated: showing 50\/91 diff lines:\n/);
    expect(diff.split('\n')).toHaveLength(54);
  });

  it('goes where recordDiff says', async () => {
    const record = (recordDiff) =>
      diffOf('ConfigMap', '{data: {a: new}}', '{data: {a: old}}', { recordDiff });
    expect((await record(undefined)).diff).toMatch(/^# The difference is redacted/);
    expect((await record('InStatus')).diff).toContain('+  a: new');
    expect(await record('Log')).toEqual({ diff: undefined, logged: [expect.stringContaining('+  a: new')] });
    expect(await record('None')).toEqual({ diff: undefined, logged: [] });
  });

  it('stays small however many objects differ', async () => {
    const pods = Array.from({ length: 600 }, (_, index) => core('Pod', `p${index}`));
    const { status } = await check(
      [entry(core('Pod', '', `{spec: ${'x'.repeat(5000)}}`), { objectSelector: {} })],
      pods,
    );
    expect(status.relatedObjects).toHaveLength(600);
    expect(JSON.stringify(status).length).toBeLessThan(500_000);
  });
});
