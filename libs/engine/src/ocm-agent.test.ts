import { describe, expect, it } from 'vitest';
import { findCondition, KINDS, stampOf } from '#api';
import { plainReplica } from '#protocol';
import { readReplica } from '#targeting';
import { binding, mustHave, object, perGroup } from '../../../test/support/builders.js';
import { beside, CONSTRAINT, DEADLINE, edited, ON_DB, onOcm } from '../test/ocm-fleet.js';
import { Stage, web } from '../test/stage.js';

const OPERATOR = {
  objectDefinition: {
    apiVersion: 'policy.open-cluster-management.io/v1beta1',
    kind: 'OperatorPolicy',
    metadata: { name: 'quay' },
    spec: { complianceType: 'musthave', upgradeApproval: 'None', subscription: { name: 'quay' } },
  },
};

describe('the token', () => {
  it('opens a gate, while the next cluster keeps what it has', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2'));
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    await canary.answer();
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it('keeps a late Compliant about the spec before from passing a bad edit', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2'));
    const aboutV2 = await canary.evaluate();
    await stage.apply(web('v3', DEADLINE));
    await canary.report(aboutV2);
    expect(stage.holds).toEqual(['Release v3', 'Release v1']);
    expect(stage.root().status.status[0].compliant).toBeUndefined();
    await canary.answer('NonCompliant');
    await stage.wait(60);
    expect(stage.record().message).toContain(
      'canary: NonCompliant; violation - configmaps [web] not found in namespace team (policy web, template web)',
    );
    expect(stage.record().reason).toBe('Halted');
  });

  it('must come from every template', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(beside(web('v2'), mustHave('more', [])));
    await canary.answer('Compliant', { more: 'Compliant; notification - of an earlier spec' });
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    expect(stage.record().message).toMatch(/has not answered for this revision.*template more/);
  });

  it('must be answered anew after a soak, whatever the klusterlet renews', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2', perGroup({ minSuccessTime: '30s' })));
    await canary.answer();
    const [first, stamp] = [await canary.evaluate(), stampOf(stage.replica('canary'))];
    await stage.wait(30);
    stage.link('canary').renew();
    await canary.report(first);
    expect(stage.record().message).toContain("waits for a second report from OCM's agent on canary");
    expect(stampOf(stage.replica('canary'))).toBe(stamp);
    await canary.answer();
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it("ends no soak by the klusterlet's renewals while the cluster is not placed", async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2', perGroup({ minSuccessTime: '3s' })));
    await canary.answer();
    const bound = stage.store.get('PlacementBinding', 'team/web');
    stage.store.delete('PlacementBinding', 'team/web');
    await stage.wait(3);
    stage.link('canary').renew();
    await stage.order({ paused: true });
    await stage.apply(binding(web(''), bound.placementRef.name));
    await stage.order({ paused: false });
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
  });

  it('does not end a soak with a NonCompliant second answer', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2', perGroup({ minSuccessTime: '30s' })));
    await canary.answer();
    await stage.wait(30);
    await canary.answer('NonCompliant');
    await canary.answer();
    expect(stage.record().reason).toBe('Soaking');
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
  });

  it("shows to no reader, and not to Tranche's agent, beside a message of the user's", async () => {
    const { stage, canary } = await onOcm();
    const root = edited(
      beside(web('v2'), OPERATOR),
      ({ spec }) => (spec.customMessage = { compliant: 'fine' }),
    );
    await stage.apply(root);
    await canary.answer();
    expect(canary.templates()[0].spec.customMessage.compliant).toMatch(/^\[tranche \w+\.0\] fine$/);
    const read = plainReplica(stage.replica('canary'));
    expect(read.status.details.map(({ history }) => history[0].message)).toEqual([
      'Compliant; fine',
      expect.stringMatching(/^Compliant; notification - configmaps/),
    ]);
    for (const { spec } of [read, stage.assignment('canary').content])
      expect(spec['policy-templates']).toEqual(root.spec['policy-templates']);
  });

  it('is left out for a controller that refuses it, which then never passes', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2'));
    await canary.report({
      web: 'NonCompliant; template-error; Failed to update policy template web: ConfigurationPolicy in version "v1" cannot be handled as a ConfigurationPolicy: strict decoding error: unknown field "spec.customMessage"',
    });
    expect(canary.templates()[0].spec.customMessage).toBeUndefined();
    await canary.answer();
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    expect(stage.record().message).toContain('Upgrade it to v0.15 or later');
    expect(stage.root().status.compliant).toBe('Compliant');
  });

  it.each([
    ['Compliant; notification - the field was dropped', 'config-policy-controller before v0.15'],
    ['Pending; Dependencies were not satisfied: 1 is still pending (Policy team.db)', 'Policy team.db'],
    ['NonCompliant; template-error; Template name must be unique', 'must be unique'],
  ])('is lacking in "%s", and a halt says why', async (message, why) => {
    const { stage, canary } = await onOcm();
    await stage.apply(web('v2', DEADLINE));
    await canary.report({ web: message });
    await stage.wait(60);
    expect(stage.record()).toMatchObject({ reason: 'Halted', message: expect.stringContaining(why) });
  });

  it('is not sent to any other agent', async () => {
    const stage = new Stage();
    await stage.rollOut(web('v1'));
    await stage.apply(web('v2'));
    expect(JSON.stringify(stage.replica('canary').spec)).not.toContain('customMessage');
  });
});

describe('the witness', () => {
  it('gates an OperatorPolicy by its generation and status', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(beside(web('v2'), OPERATOR));
    for (const [observedGeneration, compliant] of [
      [1, 'Compliant'],
      [2, 'NonCompliant'],
      [2, 'Compliant'],
    ]) {
      canary.statuses.quay = { observedGeneration, compliant };
      await canary.answer();
      expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    }
    await canary.answer();
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it('does not take the OperatorPolicy of the stamp before for this one', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(beside(web('v2'), OPERATOR));
    const [, before] = canary.templates();
    const status = { observedGeneration: 2, compliant: 'Compliant' };
    canary.objects = [{ ...before, metadata: { ...before.metadata, generation: 2 }, status }];
    await stage.apply(beside(web('v3'), OPERATOR));
    await canary.answer();
    await canary.answer();
    expect(stage.holds).toEqual(['Release v3', 'Release v1']);
  });

  it('spares a template that is evaluated only once a change of its spec', async () => {
    const { stage, canary } = await onOcm();
    const root = edited(web('v2'), ({ spec }) => (spec.evaluationInterval = { compliant: 'never' }));
    await stage.apply(root);
    canary.statuses.web = { lastEvaluatedGeneration: 2, compliant: 'Compliant' };
    await canary.answer();
    await canary.answer();
    expect(canary.templates()[0].spec).toEqual(root.spec['policy-templates'][0].objectDefinition.spec);
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it('lets a template with ignorePending pass only while the cluster lacks it', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(edited(web('v2'), (_, template) => (template.ignorePending = true)));
    const pending = {
      web: 'Compliant; Dependencies were not satisfied: 1 is still pending (Policy db) but ignorePending is true',
    };
    for (const [status, held] of [
      [{}, 'Release v1'],
      [undefined, 'Release v2'],
    ]) {
      canary.statuses.web = status;
      await canary.answer('Compliant', pending);
      await canary.answer('Compliant', pending);
      expect(stage.holds[1]).toBe(held);
    }
  });

  it.each([[undefined], [[{ ...ON_DB, name: 'cache' }]]])(
    'does not go Pending in a policy that ignores being so, beside the extra dependencies %j',
    async (extraDependencies) => {
      const { stage, canary } = await onOcm();
      const root = edited(web('v2', { ...perGroup(), dependencies: [ON_DB] }), (_, template) =>
        Object.assign(template, { ignorePending: true }, extraDependencies && { extraDependencies }),
      );
      await stage.apply(root);
      const {
        dependencies,
        'policy-templates': [own, witness],
      } = stage.replica('canary').spec;
      expect([dependencies, witness.extraDependencies]).toEqual([undefined, undefined]);
      const names = (list) => list?.map(({ name }) => name);
      const extra = extraDependencies && ['team.cache'];
      expect(names(own.extraDependencies)).toEqual(['team.db', ...(extra ?? [])]);
      const { spec } = stage.assignment(canary.name).content;
      expect(names(spec.dependencies)).toEqual(['team.db']);
      expect(names(spec['policy-templates'][0].extraDependencies)).toEqual(extra);
    },
  );

  it('cannot gate a constraint, and status says so', async () => {
    const { stage, canary } = await onOcm();
    await stage.apply(beside(web('v2'), CONSTRAINT));
    canary.statuses.owner = {};
    await canary.answer();
    await canary.answer();
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    expect(stage.record().message).toContain('which revision its verdict on a RequiredLabels is about');
  });

  it('shows that a policy which only informs was delivered', async () => {
    const { stage, canary, prod } = await onOcm();
    await stage.apply(beside(web('v2', { ...perGroup(), remediationAction: 'inform' }), CONSTRAINT));
    for (const cluster of [canary, prod]) {
      await cluster.answer();
      expect(stage.record().rolloutStatus).toBe('Progressing');
      cluster.statuses.owner = {};
      await cluster.answer();
    }
    expect(stage.record().rolloutStatus).toBe('Succeeded');
  });

  it('has a staged removal wait until the templates are gone', async () => {
    const { stage, canary } = await onOcm(web('v1', perGroup({}, { removal: 'Staged' })));
    await stage.apply(web('v1', { ...perGroup({}, { removal: 'Staged' }), disabled: true }));
    canary.objects = [object(KINDS.ConfigurationPolicy, 'canary/web')];
    await canary.answer();
    expect(stage.record().message).toContain('still removing');
    canary.objects = [];
    await canary.answer();
    expect(stage.holds).toEqual(['Release nothing', 'Release v1']);
    await canary.answer();
    expect(stage.holds).toEqual(['Release nothing', 'Release nothing']);
  });

  it("is heard on health though OCM's own Policy CRD drops the replica's strategy", async () => {
    const { stage, canary } = await onOcm();
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace: 'shop', name: 'web' } };
    await stage.apply(beside(web('v2'), mustHave('workload', [job])));
    canary.objects = [job];
    await canary.answer();
    await canary.answer();
    const { spec, ...replica } = stage.replica('canary');
    const pruned = { ...replica, spec: { ...spec, rolloutStrategy: undefined } };
    expect(readReplica(pruned, undefined, 0, true).outcome).toBe('NotYetHealthy');
  });

  const counts = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
  const daemons = { observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2 };
  const condition = (type, status) => ({ conditions: [{ type, status }] });
  it.each([
    ['Deployment', {}, counts, 'Healthy'],
    ['Deployment', {}, { ...counts, observedGeneration: 1 }, 'Progressing'],
    ['Deployment', {}, { ...counts, replicas: 3 }, 'Progressing'],
    ['Deployment', {}, { ...counts, updatedReplicas: 1, ...condition('Progressing', 'False') }, 'Degraded'],
    ['Deployment', {}, undefined, 'Progressing'],
    ['StatefulSet', {}, { ...counts, updatedReplicas: 1 }, 'Progressing'],
    [
      'StatefulSet',
      { updateStrategy: { rollingUpdate: { partition: 1 } } },
      { ...counts, updatedReplicas: 1 },
      'Healthy',
    ],
    ['StatefulSet', { updateStrategy: { type: 'OnDelete' } }, { ...counts, updatedReplicas: 0 }, 'Healthy'],
    ['DaemonSet', {}, { ...daemons, numberAvailable: 2 }, 'Healthy'],
    ['DaemonSet', {}, { ...daemons, numberAvailable: 1 }, 'Progressing'],
    ['Job', {}, condition('Complete', 'True'), 'Healthy'],
    ['Job', {}, condition('Failed', 'True'), 'Degraded'],
    ['Job', {}, { active: 1 }, 'Progressing'],
  ])('finds a %s with %j and %j %s, once it is asked again', async (kind, spec, status, health) => {
    const { stage, canary } = await onOcm();
    const apiVersion = kind === 'Job' ? 'batch/v1' : 'apps/v1';
    const workload = { apiVersion, kind, metadata: { namespace: 'shop', name: 'web' } };
    await stage.apply(beside(web('v2'), mustHave('workload', [workload])));
    canary.objects = [
      {
        kind,
        metadata: { name: 'web', generation: 2 },
        spec: { replicas: 2, ...spec },
        ...(status && { status }),
      },
    ];
    await canary.answer();
    expect(stage.holds[1]).toBe('Release v1');
    await canary.answer();
    expect(stage.record().health[health.toLowerCase()]).toBe(1);
    expect(stage.holds[1]).toBe(health === 'Healthy' ? 'Release v2' : 'Release v1');
    if (health !== 'Healthy') expect(stage.record().message).toContain(`canary: ${kind} shop/web`);
  });
});

it("does not give OCM's agent a copy that could not be rendered, since it would delete the templates", async () => {
  const { stage } = await onOcm();
  await stage.apply(web('{{hub fromConfigMap "" "missing" "key" hub}}'));
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  expect(stage.record().message).toMatch(/cannot write to canary: .*missing/);
});

it("says which clusters run OCM's agent, until Tranche's reports", async () => {
  const { stage } = await onOcm();
  const said = () => findCondition(stage.root().status.conditions, 'AgentsSound');
  expect(said()).toMatchObject({
    reason: 'OcmAgents',
    message: expect.stringMatching(/^OCM's agent runs on canary and prod: it/),
  });
  for (const cluster of ['canary', 'prod']) await stage.report(cluster);
  expect(said()).toBeUndefined();
});
