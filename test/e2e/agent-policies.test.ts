import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS, POLICY_GROUP, PRUNE_FINALIZER, type PolicyStatus } from '#api';
import { encrypt } from '#templates';
import { consistently, eventually, mustHave, object, policy, useWorld } from '../support/index.js';
import { Spoke, SPOKE_USERS } from '../support/spoke.js';

const world = useWorld({ users: SPOKE_USERS, audit: true });
let spoke: Spoke;

beforeAll(async () => {
  spoke = await (await Spoke.register(world)).start();
});

const painted = (name: string, colour: string, spec = {}) =>
  mustHave(name, [spoke.configMap(name, { colour })], spec);
const message = ({ details }: PolicyStatus, index = 0) => details?.[index]?.history?.[0]?.message;
const gone = (name: string) => eventually(async () => (await spoke.live(name)) === undefined);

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

// Each feature once, on real servers. The rules are in apps/agent/src/scenarios.
describe.concurrent('an agent', () => {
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

  it('follows the namespaces that a policy selects', async () => {
    const spec = { namespaceSelector: { include: ['picked-*'] } };
    await spoke.cluster.apply([object(KINDS.Namespace, 'picked-1')]);
    await spoke.evaluate('picked', [mustHave('picked', [object(KINDS.ConfigMap, 'picked')], spec)]);
    await spoke.cluster.apply([object(KINDS.Namespace, 'picked-2')]);
    await eventually(
      async () =>
        !!(await spoke.cluster.client.get(KINDS.ConfigMap, { namespace: 'picked-2', name: 'picked' })),
    );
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

  it('runs tiers in rising order, in one pass', async () => {
    const { resource, definition } = crd('tiers.example', 'Widget');
    const status = await spoke.evaluate('tiers', [
      mustHave('widget', [object(resource, `${spoke.workloads}/first`)]),
      { ...mustHave('widget-crd', [definition]), executionTier: -1 },
    ]);
    expect(status).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Succeeded' });
  });

  it('delivers another kind, and counts its status only for its generation', async () => {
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
    expect((await spoke.evaluate('foreign', audit(2))).compliant).toBeUndefined();
    await judge(2);
    await spoke.reports('foreign', { compliant: 'Compliant' });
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

  it('prunes for a released spec and for a stated removal, and for nothing else', async () => {
    await spoke.paint('found', 'red');
    await spoke.evaluate('pruned', [spoke.pruning('pruned', ['made', 'dropped', 'found'])]);
    const next = [spoke.pruning('pruned', ['made', 'found'])];
    expect((await spoke.evaluate('pruned', next, { waiting: true })).preview.forecasts).toMatchObject([
      { object: { name: 'dropped' }, effect: 'Prune' },
    ]);
    expect(await spoke.colour('dropped')).toBe('blue');
    await spoke.evaluate('pruned', next);
    expect([await spoke.colour('made'), await spoke.live('dropped')]).toEqual(['blue', undefined]);
    await spoke.withdraw('pruned');
    const left = await Promise.all([spoke.live('made'), spoke.template('pruned'), spoke.localCopy('pruned')]);
    expect(left).toEqual([undefined, undefined, undefined]);
    expect(await spoke.colour('found')).toBe('blue');
  });

  it('reports a prune that the server refuses as Failed, and a slow one as Terminating', async () => {
    const guard = {
      matchConstraints: {
        resourceRules: [
          {
            apiGroups: [''],
            apiVersions: ['v1'],
            resources: ['configmaps'],
            resourceNames: ['guarded'],
            operations: ['DELETE'],
          },
        ],
      },
      validations: [{ expression: 'false', message: 'this one is guarded' }],
    };
    const apiVersion = 'admissionregistration.k8s.io/v1';
    const binding = {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      plural: 'validatingadmissionpolicybindings',
    };
    await spoke.cluster.apply([
      object({ apiVersion, kind: 'ValidatingAdmissionPolicy' }, 'guard', { spec: guard }),
      object(binding, 'guard', { spec: { policyName: 'guard', validationActions: ['Deny'] } }),
    ]);
    await spoke.evaluate('guarded', [spoke.pruning('guarded', ['guarded'])]);
    const { client } = spoke.cluster;
    const ref = { namespace: spoke.workloads, name: 'guarded' };
    const hold = (finalizers: string[]) => client.patch(KINDS.ConfigMap, ref, { metadata: { finalizers } });
    await hold(['example.com/hold']);
    await eventually(() => expect(client.delete(KINDS.ConfigMap, ref, { dryRun: true })).rejects.toThrow());

    const lastReplicated = await spoke.stateRemoval('guarded');
    const status = await spoke.reports('guarded', { lastReplicated, rolloutStatus: 'Failed' });
    expect(message(status)).toMatch(/cannot be pruned.*this one is guarded/);
    await client.delete(binding, { name: 'guard' });
    await spoke.reports('guarded', { rolloutStatus: 'Progressing' });
    expect((await spoke.template('guarded'))?.status?.compliant).toBe('Terminating');
    await hold([]);
    await spoke.reports('guarded', { removed: true });
  });

  it('does not enforce a waiting replica that is edited by hand', async () => {
    await spoke.evaluate('edited', [painted('edited', 'blue')], { waiting: true });
    const edit = (patch: object) =>
      world.client.patch(KINDS.Policy, { namespace: spoke.name, name: 'team.edited' }, patch);
    await edit({ spec: { remediationAction: 'enforce' } });
    await edit({ metadata: { annotations: { [ANNOTATIONS.waiting]: null } } });
    await eventually(() => spoke.agent.logs().includes('edited by hand'));
    await consistently(async () => expect(await spoke.live('edited')).toBeUndefined());
  });
});
