import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  ANNOTATIONS,
  KINDS,
  LABELS,
  POLICY_GROUP,
  PRUNE_FINALIZER,
  type PolicyStatus,
  type Unstructured,
} from '#api';
import { encrypt } from '#templates';
import { consistently, eventually, mustHave, object, policy, useWorld } from '../support/index.js';
import { PRUNING, Spoke, SPOKE_USERS } from '../support/spoke.js';

/** Longer than the agent waits for a hand-over before it prunes. */
const PAST_PRUNING = { forMs: 4500 };
const INFORM = { spec: { remediationAction: 'inform' } };

const world = useWorld({ users: SPOKE_USERS, audit: true });
let spoke: Spoke;

beforeAll(async () => {
  spoke = await (await Spoke.register(world)).start();
});

const painted = (name: string, colour: string, spec = {}) =>
  mustHave(name, [spoke.configMap(name, { colour })], spec);
const message = ({ details }: PolicyStatus, index = 0) => details?.[index]?.history?.[0]?.message;
const needs = (name: string, kind = 'Policy') => [
  { apiVersion: `${POLICY_GROUP}/v1`, kind, name, compliance: 'Compliant' },
];
const gone = (name: string) => eventually(async () => (await spoke.live(name)) === undefined);
const stays = (name: string, uid?: string) =>
  consistently(async () => expect(await spoke.uid(name)).toBe(uid ?? 'a UID'), PAST_PRUNING);

function crd(group: string, kind: string, labels = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions };
  const resource = { apiVersion: `${group}/v1`, kind, plural, namespaced: true };
  return {
    resource,
    definition: object(KINDS.CustomResourceDefinition, `${plural}.${group}`, { metadata: { labels }, spec }),
  };
}

describe.concurrent('evaluation', () => {
  it('enforces, and reports each stamp in one write', async () => {
    const status = await spoke.evaluate('once', [painted('once', 'blue')], {
      annotations: { 'change-id': 'CHG-1' },
    });
    expect(status).toMatchObject({
      compliant: 'Compliant',
      rolloutStatus: 'Succeeded',
      details: [{ objects: 1 }],
    });
    expect(status.annotations).toEqual({ 'change-id': 'CHG-1' });
    expect(status.details?.[0]?.history?.map((entry) => entry.message)).toEqual([
      expect.stringContaining('found as specified'),
      expect.stringContaining('was created successfully'),
      expect.stringContaining('not found'),
    ]);
    expect((await spoke.template('once'))?.metadata.labels).toMatchObject({ [LABELS.policy]: 'team.once' });

    await spoke.evaluate('once', [painted('once', 'blue')]);
    const reports = () =>
      world.api.audit.writesBy('spoke').filter(({ objectRef }) => objectRef?.name === 'team.once');
    await eventually(() => reports().length >= 2);
    await consistently(() => expect(reports()).toHaveLength(2));
  });

  it('repairs an edit and a deletion', async () => {
    await spoke.evaluate('drift', [painted('drift', 'blue')]);
    await spoke.paint('drift', 'red');
    await eventually(async () => (await spoke.colour('drift')) === 'blue');
    await spoke.cluster.client.delete(KINDS.ConfigMap, { namespace: spoke.workloads, name: 'drift' });
    await eventually(async () => (await spoke.colour('drift')) === 'blue');
  });

  it('is not Compliant until an entry has caught up with what a later one wrote', async () => {
    const mirror = spoke.configMap('mirror');
    mirror.data = { colour: `{{ fromConfigMap "${mirror.metadata.namespace}" "source" "colour" }}` };
    await spoke.paint('source', 'red');
    await spoke.deliver('mirror', [
      mustHave('mirror', [mirror, spoke.configMap('source', { colour: 'blue' })]),
    ]);
    await spoke.reports('mirror', { compliant: 'Compliant' });
    expect(await spoke.colour('mirror')).toBe('blue');
  });

  it('backs off from a controller that fights it, and tells of the drift meanwhile', async () => {
    await spoke.evaluate('fight', [painted('fight', 'blue')]);
    await eventually(async () => {
      await spoke.paint('fight', 'red');
      return (await spoke.replica('fight'))?.status?.compliant === 'NonCompliant';
    });
    await eventually(async () => (await spoke.colour('fight')) === 'blue');
  });

  it('keeps to evaluationInterval until a new stamp', async () => {
    const templates = [painted('never', 'blue', { evaluationInterval: { compliant: 'never' } })];
    await spoke.evaluate('never', templates);
    await spoke.paint('never', 'red');
    await consistently(async () => (await spoke.colour('never')) === 'red');
    await spoke.evaluate('never', templates);
    expect(await spoke.colour('never')).toBe('blue');

    await spoke.evaluate('timed', [painted('timed', 'blue', { evaluationInterval: { compliant: '1s' } })]);
    await spoke.paint('timed', 'red');
    await eventually(async () => (await spoke.colour('timed')) === 'blue');
  });

  it('evaluates when the selected namespaces change, whatever the interval', async () => {
    const spec = { evaluationInterval: { compliant: 'never' }, namespaceSelector: { include: ['picked-*'] } };
    await spoke.cluster.apply([object(KINDS.Namespace, 'picked-1')]);
    await spoke.evaluate('picked', [mustHave('picked', [object(KINDS.ConfigMap, 'picked')], spec)]);
    await spoke.cluster.apply([object(KINDS.Namespace, 'picked-2')]);
    await eventually(
      async () =>
        !!(await spoke.cluster.client.get(KINDS.ConfigMap, { namespace: 'picked-2', name: 'picked' })),
    );
  });

  it('only informs under inform and informOnly', async () => {
    expect(
      await spoke.evaluate('inform', [painted('inform', 'blue', { remediationAction: 'enforce' })], INFORM),
    ).toMatchObject({
      compliant: 'NonCompliant',
      rolloutStatus: 'Succeeded',
    });
    await spoke.evaluate('only', [painted('only', 'blue', { remediationAction: 'informOnly' })]);
    expect([await spoke.live('inform'), await spoke.live('only')]).toEqual([undefined, undefined]);
  });

  it("shows a waiting replica's diffs on the hub, redacted by default", async () => {
    await spoke.paint('shown', 'red');
    await spoke.paint('hidden', 'red');
    const shown = painted('shown', 'blue');
    Object.assign((shown.objectDefinition.spec as Record<string, object[]>)['object-templates']![0]!, {
      recordDiff: 'InStatus',
    });
    const status = await spoke.evaluate('diffs', [shown, painted('hidden', 'blue')], { waiting: true });
    expect(status).toMatchObject({ compliant: 'NonCompliant', rolloutStatus: 'ToApply' });
    expect(status.details?.[0]?.diffs).toMatchObject([
      { object: { name: 'shown' }, diff: expect.stringMatching(/\+ +colour: blue/) },
    ]);
    expect(status.details?.[1]?.diffs?.[0]?.diff).toContain('redacted');
    expect(await spoke.colour('shown')).toBe('red');
  });

  it("never delivers a user's own Policy in the cluster's namespace", async () => {
    await world.apply(policy(`${spoke.name}/team.own`, [painted('own', 'blue')]));
    await spoke.evaluate('after-own', []);
    await consistently(async () =>
      expect([await spoke.live('own'), await spoke.localCopy('own')]).toEqual([undefined, undefined]),
    );
  });

  it('reports each faulty template, and applies the others', async () => {
    const status = await spoke.evaluate('faulty', [
      { objectDefinition: spoke.configMap('plain') },
      {
        objectDefinition: {
          apiVersion: 'nowhere.example/v1',
          kind: 'Nothing',
          metadata: { name: 'nothing' },
        },
      },
      mustHave('misspelt', [], { severty: 'low' }),
      { objectDefinition: { apiVersion: `${POLICY_GROUP}/v1`, kind: 'ConfigurationPolicy' } },
      painted('sound', 'blue'),
    ]);
    expect(status.rolloutStatus).toBe('Failed');
    expect(status.details?.map((_, index) => message(status, index))).toEqual([
      expect.stringContaining('template-error; policy-template kind is not supported'),
      expect.stringContaining('template-error; Mapping not found'),
      expect.stringMatching(/Failed to create policy template.*severty/),
      expect.stringContaining('[3].objectDefinition.metadata.name'),
      expect.stringContaining('found as specified'),
    ]);
  });

  it('fails only the newcomer to a template name', async () => {
    await spoke.evaluate('holder', [painted('taken', 'blue')]);
    expect(message(await spoke.evaluate('newcomer', [painted('taken', 'red')]))).toContain('must be unique');
    expect(await spoke.colour('taken')).toBe('blue');
  });

  it('runs tiers in rising order, in one pass', async () => {
    const { resource, definition } = crd('tiers.example', 'Widget');
    const status = await spoke.evaluate('tiers', [
      mustHave('widget', [object(resource, `${spoke.workloads}/first`)]),
      { ...mustHave('widget-crd', [definition]), executionTier: -1 },
    ]);
    expect(status).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Succeeded' });
  });

  it('holds a template until its dependency is met, and shows it the last released result', async () => {
    const dependent = { spec: { dependencies: needs('team.base') } };
    const status = await spoke.evaluate('dependent', [painted('dependent', 'blue')], dependent);
    expect(message(status)).toBe(
      'Pending; Dependencies were not satisfied: 1 is still pending (Policy team.base)',
    );
    expect(await spoke.template('dependent')).toBeUndefined();

    await spoke.evaluate('base', [painted('base', 'blue')]);
    await spoke.reports('dependent', { compliant: 'Compliant' });
    expect(await spoke.evaluate('base', [painted('base', 'red')], { waiting: true })).toMatchObject({
      compliant: 'NonCompliant',
    });
    const both = [
      { ...painted('dependent', 'green'), extraDependencies: needs('base', 'ConfigurationPolicy') },
    ];
    expect(await spoke.evaluate('dependent', both, dependent)).toMatchObject({ compliant: 'Compliant' });
  });

  it('meets a dependency on a later template in the same report, and honours ignorePending', async () => {
    const status = await spoke.evaluate('siblings', [
      { ...painted('second', 'blue'), extraDependencies: needs('first', 'ConfigurationPolicy') },
      { ...painted('optional', 'blue'), extraDependencies: needs('team.absent'), ignorePending: true },
      painted('first', 'blue'),
    ]);
    expect(status.compliant).toBe('Compliant');
    expect([await spoke.colour('second'), await spoke.colour('optional')]).toEqual(['blue', undefined]);
  });

  it('delivers another kind at release, and counts its status only for its generation', async () => {
    const { resource, definition } = crd('foreign.example', 'Audit', { [LABELS.policyType]: 'template' });
    await eventually(() => spoke.cluster.apply([definition, object(resource, 'default/established')]));
    const ref = { namespace: spoke.name, name: 'audit' };
    const { client } = spoke.cluster;
    const audit = (level: number) => [{ objectDefinition: object(resource, 'audit', { spec: { level } }) }];
    const judge = (observedGeneration: number) =>
      client.patchStatus(resource, ref, { status: { compliant: 'Compliant', observedGeneration } });

    expect((await spoke.evaluate('foreign', audit(1))).compliant).toBeUndefined();
    await judge(1);
    await spoke.reports('foreign', { compliant: 'Compliant' });
    await spoke.evaluate('foreign', audit(2), { waiting: true });
    expect((await client.get<Unstructured>(resource, ref))?.spec).toEqual({
      level: 1,
      remediationAction: 'enforce',
    });
    expect((await spoke.evaluate('foreign', audit(2))).compliant).toBeUndefined();
    await judge(2);
    await spoke.reports('foreign', { compliant: 'Compliant' });
    await spoke.evaluate('foreign', audit(3), {
      spec: { ...INFORM.spec, dependencies: needs('team.absent') },
    });
    expect((await client.get<Unstructured>(resource, ref))?.spec).toEqual({
      level: 2,
      remediationAction: 'inform',
    });
    await spoke.withdraw('foreign');
    await eventually(async () => (await client.get(resource, ref)) === undefined);
  });

  it('decrypts with the key from the hub, which it copies', async () => {
    const [key, iv] = [randomBytes(32), randomBytes(16)];
    const ref = { namespace: spoke.name, name: 'policy-encryption-key' };
    const data = { key: key.toString('base64') };
    await world.apply(object(KINDS.Secret, `${ref.namespace}/${ref.name}`, { data }));
    const annotations = { [ANNOTATIONS.encryptionIv]: iv.toString('base64') };
    const status = await spoke.evaluate('secret', [painted('secret', encrypt('ultraviolet', { key, iv }))], {
      annotations,
    });
    expect(await spoke.colour('secret')).toBe('ultraviolet');
    expect(JSON.stringify([status, await spoke.template('secret')]) + spoke.agent.logs()).not.toContain(
      'ultraviolet',
    );
    const plain = painted('secret', 'blue');
    plain.objectDefinition.spec['object-templates'][0].recordDiff = 'InStatus';
    const preview = await spoke.evaluate('secret', [plain], { waiting: true });
    expect(preview.details[0].diffs[0].diff).toContain('*** (before)');
    expect(JSON.stringify(preview)).not.toContain('ultraviolet');
    await eventually(async () =>
      expect(await spoke.cluster.client.get(KINDS.Secret, ref)).toMatchObject({ data }),
    );
  });

  it('evaluates a CertificatePolicy', async () => {
    const spec = { namespaceSelector: { include: [spoke.workloads] }, minimumDuration: '100h' };
    const status = await spoke.evaluate('certificates', [
      { objectDefinition: object(KINDS.CertificatePolicy, 'expiry', { spec }) },
    ]);
    expect(status.compliant).toBe('Compliant');
  });

  it('evaluates a bare ConfigurationPolicy, and prunes when it is deleted', async () => {
    const { objectDefinition } = spoke.pruning('bare', ['bare'], { remediationAction: 'enforce' });
    await spoke.evaluate('before-bare', []);
    await spoke.cluster.apply([{ ...objectDefinition, metadata: { namespace: spoke.name, name: 'bare' } }]);
    await eventually(async () =>
      expect(await spoke.template('bare')).toMatchObject({
        metadata: { finalizers: [PRUNE_FINALIZER] },
        status: { compliant: 'Compliant' },
      }),
    );
    await spoke.cluster.client.delete(KINDS.ConfigurationPolicy, { namespace: spoke.name, name: 'bare' });
    await gone('bare');
    await eventually(async () => (await spoke.template('bare')) === undefined);
  });
});

describe.concurrent('pruning', () => {
  it('removes what a deleted policy created, its template and its copy, and nothing else', async () => {
    await spoke.paint('found', 'red');
    await spoke.evaluate('deleted', [spoke.pruning('deleted', ['made', 'found'])]);
    await spoke.withdraw('deleted');
    await eventually(async () => (await spoke.localCopy('deleted')) === undefined);
    expect([await spoke.live('made'), await spoke.template('deleted')]).toEqual([undefined, undefined]);
    expect(await spoke.colour('found')).toBe('blue');
  });

  it('waits for release to prune a dropped object or a renamed template', async () => {
    await spoke.evaluate('wait', [
      spoke.pruning('wait-a', ['a1', 'a2']),
      spoke.pruning('wait-b', ['b1', 'b2']),
    ]);
    const [a2, b1, b2] = await Promise.all(['a2', 'b1', 'b2'].map((name) => spoke.uid(name)));
    const next = [spoke.pruning('wait-a', ['a1']), spoke.pruning('wait-renamed', ['b1'])];
    await spoke.evaluate('wait', next, { waiting: true });
    await spoke.paint('b1', 'red');
    await Promise.all([stays('a2', a2), stays('b2', b2)]);
    expect(await spoke.colour('b1')).toBe('red');

    await spoke.evaluate('wait', next);
    expect(await Promise.all(['a2', 'b1', 'b2'].map((name) => spoke.uid(name)))).toEqual([
      undefined,
      b1,
      undefined,
    ]);
    await spoke.withdraw('wait');
    await gone('b1');
  });

  it('prunes a deleted waiting policy as its last released spec would, and not by its preview', async () => {
    await spoke.paint('previewed', 'blue');
    await spoke.evaluate('held', [spoke.pruning('held', ['released'], { pruneObjectBehavior: 'DeleteAll' })]);
    await spoke.evaluate(
      'held',
      [spoke.pruning('held', ['previewed'], { pruneObjectBehavior: 'DeleteAll' })],
      { waiting: true },
    );
    await spoke.withdraw('held');
    await eventually(async () => (await spoke.localCopy('held')) === undefined);
    expect([await spoke.colour('released'), await spoke.colour('previewed')]).toEqual([undefined, 'blue']);
  });

  it('prunes nothing for an inform policy, renamed or deleted', async () => {
    await spoke.evaluate('lowered', [
      spoke.pruning('lowered', ['lowered-1']),
      spoke.pruning('lowered-old', ['lowered-2']),
    ]);
    await spoke.evaluate('lowered', [spoke.pruning('lowered', ['lowered-1'])], INFORM);
    await spoke.withdraw('lowered');
    await eventually(async () => (await spoke.localCopy('lowered')) === undefined);
    expect([await spoke.colour('lowered-1'), await spoke.colour('lowered-2')]).toEqual(['blue', 'blue']);
  });

  it.each([
    ['pending', { spec: { dependencies: needs('team.absent') } }, {}, 'Progressing'],
    ['broken', {}, { [ANNOTATIONS.hubTemplatesError]: 'no such ConfigMap' }, 'Failed'],
  ])('neither prunes nor enforces while %s', async (name, options, annotations, rolloutStatus) => {
    await spoke.evaluate(name, [spoke.pruning(name, [name])]);
    const renamed = spoke.pruning(`${name}-renamed`, []);
    renamed.objectDefinition.metadata.annotations = annotations;
    expect(await spoke.evaluate(name, [renamed], options)).toMatchObject({ rolloutStatus });
    await spoke.paint(name, 'red');
    await consistently(async () => (await spoke.colour(name)) === 'red', PAST_PRUNING);
  });

  it.each(['giver', 'taker'])(
    'keeps an object through a hand-over when the %s changes first',
    async (first) => {
      await spoke.evaluate(`${first}-from`, [spoke.pruning(`${first}-from`, [first])]);
      const uid = await spoke.uid(first);
      const steps = [
        () => spoke.deliver(`${first}-from`, [spoke.pruning(`${first}-from`, [])]),
        () => spoke.deliver(`${first}-to`, [spoke.pruning(`${first}-to`, [first])], { waiting: true }),
      ];
      for (const step of first === 'giver' ? steps : steps.reverse()) await step();
      await stays(first, uid);
    },
  );

  it('hands the templates of a renamed policy to its successor', async () => {
    const raw = JSON.stringify([
      { complianceType: 'musthave', objectDefinition: spoke.configMap('inherited') },
    ]);
    const templates = [
      mustHave('inherited', [], { ...PRUNING, 'object-templates': undefined, 'object-templates-raw': raw }),
    ];
    await spoke.evaluate('old-name', templates);
    const uid = await spoke.uid('inherited');
    await spoke.withdraw('old-name');
    await spoke.deliver('new-name', templates);
    await spoke.reports('new-name', { compliant: 'Compliant' });
    expect(await spoke.uid('inherited')).toBe(uid);
    await spoke.withdraw('new-name');
    await gone('inherited');
  });

  it('gives a namesake no right to prune what a template that never pruned has made', async () => {
    await spoke.evaluate('keeper', [mustHave('namesake', [spoke.configMap('heirloom')])]);
    const uid = await spoke.uid('heirloom');
    await spoke.evaluate('stranger', [spoke.pruning('namesake', ['own'])]);
    await spoke.withdraw('keeper');
    await spoke.reports('stranger', { compliant: 'Compliant' });
    await stays('heirloom', uid);
  });

  it('prunes nothing for a renamed template that ignores being Pending', async () => {
    await spoke.evaluate('ignoring', [spoke.pruning('ignoring', ['ignoring'])]);
    const uid = await spoke.uid('ignoring');
    const held = {
      ...spoke.pruning('ignoring-renamed', []),
      extraDependencies: needs('team.absent'),
      ignorePending: true,
    };
    await spoke.evaluate('ignoring', [held]);
    await stays('ignoring', uid);
  });

  it('keeps the objects of a replica that is deleted by hand and put back', async () => {
    await spoke.evaluate('restored', [spoke.pruning('restored', ['restored'])]);
    const uid = await spoke.uid('restored');
    await spoke.withdraw('restored');
    await spoke.evaluate('restored', [spoke.pruning('restored', ['restored'])]);
    await stays('restored', uid);
  });

  it('shows Terminating until a slow deletion ends', async () => {
    await spoke.evaluate('slow', [spoke.pruning('slow', ['slow'])]);
    const hold = (finalizers: string[]) =>
      spoke.cluster.client.patch(
        KINDS.ConfigMap,
        { namespace: spoke.workloads, name: 'slow' },
        { metadata: { finalizers } },
      );
    await hold(['example.com/hold']);
    await spoke.withdraw('slow');
    await eventually(async () => (await spoke.template('slow'))?.status?.compliant === 'Terminating');
    await hold([]);
    await eventually(async () => (await spoke.template('slow')) === undefined);
  });
});
