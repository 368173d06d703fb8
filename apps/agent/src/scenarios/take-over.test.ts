import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, ENCRYPTION_KEY_SECRET, KINDS, LABELS } from '#api';
import { encrypt } from '#templates';
import { configMap, message, object, painted, Scenario } from '../../test/scenario.js';

const ONCE = { evaluationInterval: { compliant: 'never' } };
const MICROSECONDS = /:\d\d\.\d{6}Z$/;

/** A template as config-policy-controller leaves it, with the defaults of its CRD. */
function leave(s: Scenario, { objectDefinition }, { annotations = {}, status = {} } = {}) {
  const { spec } = objectDefinition;
  const found = 'configmaps [web] found as specified in namespace apps';
  s.cluster.put({
    ...objectDefinition,
    metadata: { namespace: 'c1', name: 'web', labels: { [LABELS.policy]: 'team.web' }, annotations },
    spec: {
      ...spec,
      remediationAction: 'enforce',
      pruneObjectBehavior: 'None',
      customMessage: { compliant: 'a token {{ .DefaultMessage }}' },
      'object-templates': spec['object-templates'].map((entry) => ({ ...entry, recreateOption: 'None' })),
    },
    status: {
      compliant: 'Compliant',
      compliancyDetails: [{ Compliant: 'Compliant', conditions: [{ type: 'notification', message: found }] }],
      history: [
        { lastTimestamp: '2025-12-01T00:00:00.123456Z', message: `Compliant; notification - ${found}` },
      ],
      lastEvaluated: '2025-12-01T00:00:00Z',
      lastEvaluatedGeneration: 1,
      ...status,
    },
  });
  s.cluster.put(configMap('web', { colour: 'tuned' }));
}

describe('a template that OCM was never to evaluate again', () => {
  it('is not enforced by a take-over, a new stamp or a restart, but by an edit', async () => {
    const s = new Scenario();
    leave(s, painted('web', 'blue', ONCE));
    await s.restart();
    for (const occasion of ['take-over', 'new stamp']) {
      const report = await s.evaluate('web', [painted('web', 'blue', ONCE)]);
      expect(report).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Succeeded' });
      expect(message(report)).toMatch(/^Compliant; notification - configmaps \[web\] found/);
      await s.restart();
      await s.wait();
      expect(s.colour('web'), occasion).toBe('tuned');
    }
    await s.evaluate('web', [painted('web', 'green', ONCE)]);
    expect(s.colour('web')).toBe('green');
    await s.evaluate('web', [painted('web', 'blue', ONCE)]);
    expect(s.colour('web')).toBe('blue');
  });

  it.each([
    ['OCM had yet to evaluate its spec', ONCE, { lastEvaluatedGeneration: 0 }],
    ['it is NonCompliant, and never is for Compliant', ONCE, { compliant: 'NonCompliant' }],
    ['it has no such interval', {}, {}],
  ])('is enforced if %s', async (_, spec, status) => {
    const s = new Scenario();
    leave(s, painted('web', 'blue', spec), { status });
    await s.restart();
    await s.evaluate('web', [painted('web', 'blue', spec)]);
    expect(s.colour('web')).toBe('blue');
  });

  it.each([
    ['blue', 'tuned'],
    ['green', 'green'],
  ])('with its secret encrypted anew as %s, leaves the object %s', async (colour, expected) => {
    const s = new Scenario();
    const key = Buffer.alloc(32, 1);
    const sealed = (text: string, iv: Buffer) => ({
      template: painted('web', encrypt(text, { key, iv }), ONCE),
      annotations: { [ANNOTATIONS.encryptionIv]: iv.toString('base64') },
    });
    const [before, after] = [sealed('blue', Buffer.alloc(16, 1)), sealed(colour, Buffer.alloc(16, 2))];
    s.cluster.put(
      object(KINDS.Secret, `c1/${ENCRYPTION_KEY_SECRET}`, { data: { key: key.toString('base64') } }),
    );
    leave(s, before.template, before);
    await s.restart();
    await s.evaluate('web', [after.template], { annotations: after.annotations });
    expect(s.colour('web')).toBe(expected);
  });
});

describe("times in a template's history, which OCM's controller reads only in microseconds", () => {
  it('are written so', async () => {
    const s = await Scenario.enforcing();
    expect(s.template('web').status.history[0].lastTimestamp).toMatch(MICROSECONDS);
  });

  it('are mended where 0.1.0 wrote them, even if the template is not evaluated', async () => {
    const s = new Scenario();
    leave(s, painted('web', 'blue'), { status: { history: [{ lastTimestamp: '2025-12-01T00:00:00Z' }] } });
    await s.restart();
    expect(s.template('web').status.history).toEqual([{ lastTimestamp: '2025-12-01T00:00:00.000000Z' }]);
  });
});
