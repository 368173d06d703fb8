import { randomBytes } from 'node:crypto';
import { beforeEach, describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS, POLICY_GROUP, PRUNE_FINALIZER } from '#api';
import { KubeError } from '#kube';
import { encrypt } from '#templates';
import {
  configMap,
  crd,
  INFORM,
  message,
  mustHave,
  needs,
  object,
  painted,
  pruning,
  Scenario,
} from '../../test/scenario.js';

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start();
});

describe('an enforcing policy', () => {
  it('is enforced, and each stamp reported in one write', async () => {
    const report = await s.evaluate('once', [painted('once', 'blue')], {
      annotations: { 'change-id': 'CHG-1' },
    });
    expect(report).toMatchObject({
      compliant: 'Compliant',
      rolloutStatus: 'Succeeded',
      details: [{ objects: 1 }],
    });
    expect(report.annotations).toEqual({ 'change-id': 'CHG-1' });
    expect(report.agent.capabilities).toEqual(
      expect.arrayContaining(['removal', 'proof', 'seal', 'reservation']),
    );
    expect(report.details[0].history.map((entry) => entry.message)).toEqual([
      expect.stringContaining('found as specified'),
      expect.stringContaining('was created successfully'),
      expect.stringContaining('not found'),
    ]);
    expect(s.template('once').metadata.labels).toMatchObject({
      [LABELS.policy]: 'team.once',
      [LABELS.clusterName]: 'c1',
    });
    await s.evaluate('once', [painted('once', 'blue')]);
    await s.wait();
    expect(s.reports).toHaveLength(2);
  });

  it('repairs an edit and a deletion', async () => {
    await s.evaluate('drift', [painted('drift', 'blue')]);
    expect(await s.repairs('drift')).toBe(true);
    s.cluster.delete(KINDS.ConfigMap, { namespace: 'apps', name: 'drift' });
    await s.wait(0);
    expect(s.colour('drift')).toBe('blue');
  });

  it('is not Compliant until an entry has caught up with what a later one wrote', async () => {
    const mirror = configMap('mirror', { colour: '{{ fromConfigMap "apps" "source" "colour" }}' });
    await s.paint('source', 'red');
    const report = await s.evaluate('mirror', [mustHave('mirror', [mirror, configMap('source')])]);
    expect([report.compliant, s.colour('mirror')]).toEqual(['Compliant', 'blue']);
  });

  it('keeps to evaluationInterval until a new stamp, also across a restart', async () => {
    const templates = [painted('never', 'blue', { evaluationInterval: { compliant: 'never' } })];
    await s.evaluate('never', templates);
    expect(await s.repairs('never')).toBe(false);
    await s.restart();
    expect(await s.repairs('never')).toBe(false);
    await s.evaluate('never', templates);
    expect(s.colour('never')).toBe('blue');

    await s.evaluate('timed', [painted('timed', 'blue', { evaluationInterval: { compliant: '10s' } })]);
    await s.paint('timed', 'red');
    await s.wait(9000);
    expect(s.colour('timed')).toBe('red');
    await s.wait(1000);
    expect(s.colour('timed')).toBe('blue');
  });

  it('is evaluated when the selected namespaces change, whatever the interval', async () => {
    const spec = { evaluationInterval: { compliant: 'never' }, namespaceSelector: { include: ['picked-*'] } };
    s.cluster.put(object(KINDS.Namespace, 'picked-1'));
    await s.evaluate('picked', [mustHave('picked', [object(KINDS.ConfigMap, 'picked')], spec)]);
    s.cluster.put(object(KINDS.Namespace, 'picked-2'));
    await s.wait(0);
    expect(s.cluster.get(KINDS.ConfigMap, { namespace: 'picked-2', name: 'picked' })).toBeDefined();
  });

  it('stops writing when it is downgraded midway, and still knows what it created', async () => {
    let resume;
    const stalled = new Promise((resolve) => (resume = resolve));
    s.cluster.intercept = ({ verb, name }) => (verb === 'create' && name === 'first' ? stalled : undefined);
    const templates = [pruning('web', ['first', 'second'])];
    s.assign('web', templates);
    await s.wait(0);
    const stamp = s.assign('web', templates, { waiting: true });
    await s.wait(0);
    resume();
    expect(await s.reportOn('web', stamp)).toMatchObject({ compliant: 'NonCompliant' });
    expect([s.colour('first'), s.colour('second')]).toEqual(['blue', undefined]);
    await s.remove('web');
    expect(s.live('first')).toBeUndefined();
  });

  it('tells of a lasting server failure, and holds up no other policy', async () => {
    s.cluster.intercept = ({ kind, name }) => {
      if (kind === 'ConfigMap' && name === 'stuck') throw new KubeError('no answer', 500, 'InternalError');
    };
    const stamp = s.assign('stuck', [painted('stuck', 'blue')]);
    await s.evaluate('web', [painted('web', 'blue')]);
    expect(s.report('stuck')).toBeUndefined();
    const report = await s.reportOn('stuck', stamp);
    expect([report.rolloutStatus, report.compliant]).toEqual(['Progressing', undefined]);
    expect(message(report)).toContain('could not be evaluated');
  });

  it('counts each break under a stamp, also one that the hub never saw, across a restart', async () => {
    await s.evaluate('web', [painted('web', 'blue')]);
    const breakAndMend = async () => {
      s.forbid(({ verb, kind }) => kind === 'ConfigMap' && verb === 'update');
      await s.paint('web', 'red');
      s.forbid(() => false);
      await s.wait();
    };
    await breakAndMend();
    expect(s.report('web')).toMatchObject({ rolloutStatus: 'Succeeded', breaks: 1 });
    s.agent.cut = true;
    await breakAndMend();
    await s.restart();
    s.agent.cut = false;
    await s.wait();
    expect(s.report('web')).toMatchObject({ rolloutStatus: 'Succeeded', breaks: 2 });
    expect((await s.evaluate('web', [painted('web', 'blue')])).breaks).toBeUndefined();
  });
});

it('only informs under inform and informOnly', async () => {
  const report = await s.evaluate(
    'inform',
    [painted('inform', 'blue', { remediationAction: 'enforce' })],
    INFORM,
  );
  expect(report).toMatchObject({ compliant: 'NonCompliant', rolloutStatus: 'Succeeded' });
  await s.evaluate('only', [painted('only', 'blue', { remediationAction: 'informOnly' })]);
  expect([s.live('inform'), s.live('only')]).toEqual([undefined, undefined]);
});

describe('templates', () => {
  it('that are faulty are each reported, and the others applied', async () => {
    const report = await s.evaluate('faulty', [
      { objectDefinition: configMap('plain') },
      { objectDefinition: object({ apiVersion: 'nowhere.example/v1', kind: 'Nothing' }, 'nothing') },
      { objectDefinition: { apiVersion: `${POLICY_GROUP}/v1`, kind: 'ConfigurationPolicy' } },
      painted('sound', 'blue'),
    ]);
    expect(report.rolloutStatus).toBe('Failed');
    expect(report.details.map((_, index) => message(report, index))).toEqual([
      expect.stringContaining('template-error; policy-template kind is not supported'),
      expect.stringContaining('template-error; Mapping not found'),
      expect.stringContaining('[2].objectDefinition.metadata.name'),
      expect.stringContaining('found as specified'),
    ]);
  });

  it('of one name fail only the newcomer', async () => {
    await s.evaluate('holder', [painted('taken', 'blue')]);
    expect(message(await s.evaluate('newcomer', [painted('taken', 'red')]))).toContain('must be unique');
    expect(s.colour('taken')).toBe('blue');
  });

  it('run by tier in rising order, in one pass', async () => {
    const { resource, definition } = crd('tiers.example', 'Widget');
    const report = await s.evaluate('tiers', [
      mustHave('widget', [object(resource, 'apps/first')]),
      { ...mustHave('widget-crd', [definition]), executionTier: -1 },
    ]);
    expect(report).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Succeeded' });
    expect(s.reports).toHaveLength(1);
  });

  it('are held until a dependency is met, and see its last released result', async () => {
    const dependent = { spec: { dependencies: needs('team.base') } };
    expect(message(await s.evaluate('dependent', [painted('dependent', 'blue')], dependent))).toBe(
      'Pending; Dependencies were not satisfied: 1 is still pending (Policy team.base)',
    );
    expect(s.template('dependent')).toBeUndefined();

    await s.evaluate('base', [painted('base', 'blue')]);
    expect(s.report('dependent').compliant).toBe('Compliant');
    expect((await s.evaluate('base', [painted('base', 'red')], { waiting: true })).compliant).toBe(
      'NonCompliant',
    );
    const both = [
      { ...painted('dependent', 'green'), extraDependencies: needs('base', 'ConfigurationPolicy') },
    ];
    expect((await s.evaluate('dependent', both, dependent)).compliant).toBe('Compliant');
  });

  it('meet a dependency on a later one in the same report, and honour ignorePending', async () => {
    const report = await s.evaluate('siblings', [
      { ...painted('second', 'blue'), extraDependencies: needs('first', 'ConfigurationPolicy') },
      { ...painted('optional', 'blue'), extraDependencies: needs('team.absent'), ignorePending: true },
      painted('first', 'blue'),
    ]);
    expect([report.compliant, s.colour('second'), s.colour('optional')]).toEqual([
      'Compliant',
      'blue',
      undefined,
    ]);
  });

  it('of another kind are delivered at release, and their status counts only for its generation', async () => {
    const { resource, definition } = crd('foreign.example', 'Audit', { [LABELS.policyType]: 'template' });
    s.cluster.put(definition);
    const ref = { namespace: 'c1', name: 'audit' };
    const audit = (level) => [{ objectDefinition: object(resource, 'audit', { spec: { level } }) }];
    const judge = async (observedGeneration) => {
      s.cluster.setStatus(resource, ref, { compliant: 'Compliant', observedGeneration });
      await s.wait(0);
      return s.report('foreign').compliant;
    };

    expect((await s.evaluate('foreign', audit(1))).compliant).toBeUndefined();
    expect(await judge(1)).toBe('Compliant');
    await s.evaluate('foreign', audit(2), { waiting: true });
    expect(s.cluster.get(resource, ref).spec).toEqual({ level: 1, remediationAction: 'enforce' });
    expect((await s.evaluate('foreign', audit(2))).compliant).toBeUndefined();
    expect(await judge(2)).toBe('Compliant');
    await s.evaluate('foreign', audit(3), { spec: { ...INFORM.spec, dependencies: needs('team.absent') } });
    expect(s.cluster.get(resource, ref).spec).toEqual({ level: 2, remediationAction: 'inform' });
    await s.remove('foreign');
    expect(s.cluster.get(resource, ref)).toBeUndefined();
  });

  it.each(['enforce', 'inform'])(
    'that hold Gatekeeper code wait under %s, and succeed only once Gatekeeper has taken it',
    async (remediationAction) => {
      const { resource, definition } = crd('templates.gatekeeper.sh', 'ConstraintTemplate', {}, 'Cluster');
      s.cluster.put(definition);
      const code = (rego) => [{ objectDefinition: object(resource, 'labels', { spec: { rego } }) }];
      const rego = () => s.cluster.get(resource, { name: 'labels' })?.spec.rego;
      const spec = { remediationAction };

      await s.evaluate('gate', code('v1'), { waiting: true });
      expect(rego()).toBeUndefined();
      expect((await s.evaluate('gate', code('v1'), { spec })).rolloutStatus).toBe('Progressing');
      s.cluster.setStatus(resource, { name: 'labels' }, { created: true });
      await s.wait(0);
      expect(s.report('gate').rolloutStatus).toBe('Succeeded');
      await s.evaluate('gate', code('v2'), { waiting: true });
      await s.restart();
      await s.evaluate('gate', [], { waiting: true });
      await s.wait();
      expect(rego()).toBe('v1');
    },
  );
});

it('decrypts with the key from the hub, which it copies for a restart while cut off', async () => {
  const [key, iv] = [randomBytes(32), randomBytes(16)];
  s.hub.keys = { key: key.toString('base64') };
  const annotations = { [ANNOTATIONS.encryptionIv]: iv.toString('base64') };
  const report = await s.evaluate('secret', [painted('secret', encrypt('ultraviolet', { key, iv }))], {
    annotations,
  });
  expect(s.colour('secret')).toBe('ultraviolet');
  expect(JSON.stringify([report, s.template('secret'), s.logs])).not.toContain('ultraviolet');

  s.agent.cut = true;
  await s.restart();
  await s.repairs('secret');
  expect(s.colour('secret')).toBe('ultraviolet');
  s.agent.cut = false;

  const plain = painted('secret', 'blue', {}, { recordDiff: 'InStatus' });
  const preview = await s.evaluate('secret', [plain], { waiting: true });
  expect(preview.details[0].diffs[0].diff).toContain('*** (before)');
  expect(JSON.stringify(preview)).not.toContain('ultraviolet');
});

it('evaluates a CertificatePolicy', async () => {
  const spec = { namespaceSelector: { include: ['apps'] }, minimumDuration: '100h' };
  const templates = [{ objectDefinition: object(KINDS.CertificatePolicy, 'expiry', { spec }) }];
  expect((await s.evaluate('certificates', templates)).compliant).toBe('Compliant');
});

it('evaluates a bare ConfigurationPolicy, and prunes when it is deleted', async () => {
  const metadata = { namespace: 'c1', name: 'bare' };
  s.cluster.put({
    ...pruning('bare', ['bare'], { remediationAction: 'enforce' }).objectDefinition,
    metadata,
  });
  await s.wait(0);
  expect(s.template('bare')).toMatchObject({
    metadata: { finalizers: [PRUNE_FINALIZER] },
    status: { compliant: 'Compliant' },
  });
  s.cluster.delete(KINDS.ConfigurationPolicy, metadata);
  await s.wait();
  expect([s.live('bare'), s.template('bare')]).toEqual([undefined, undefined]);
});
