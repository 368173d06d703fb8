import { describe, expect, it } from 'vitest';
import { check, core, entry, policy, withoutNamespace } from '../../test/builders.js';

const inNamespace = (name, namespace) => core('Pod', name, `{metadata: {namespace: ${namespace}}}`);
const missingPod = { 'object-templates': [entry(core('Pod', 'x'))] };
const NOT_FOUND = 'NonCompliant; violation - pods [x] not found in namespace default';

describe('the default message', () => {
  const everywhere = (definition, fields) =>
    policy({
      namespaceSelector: { include: ['?'] },
      'object-templates': [entry(withoutNamespace(definition), fields)],
    });

  it('brackets the names that share their namespaces', async () => {
    const pods = [
      inNamespace('z', 'b'),
      inNamespace('y', 'a'),
      inNamespace('x', 'b'),
      inNamespace('x', 'a'),
      inNamespace('w', 'a'),
    ];
    expect((await check(everywhere(core('Pod', ''), { complianceType: 'mustnothave' }), pods)).message).toBe(
      'NonCompliant; violation - pods [w, y] found in namespace a; pods [x] found in namespaces: a, b; pods [z] found in namespace b',
    );
  });

  it('tells only the violations, by outcome', async () => {
    const objects = [
      inNamespace('x', 'a'),
      core('Namespace', 'b'),
      { ...inNamespace('x', 'c'), spec: { v: 1 } },
    ];
    expect((await check(everywhere(core('Pod', 'x', '{spec: {v: 1}}')), objects)).message).toBe(
      'NonCompliant; violation - pods [x] not found in namespace b; pods [x] found but not as specified in namespace a',
    );
  });

  it('is cut to 4096 bytes between characters', async () => {
    const { message } = await check([entry(core('Pod', 'é'.repeat(3000)))]);
    expect(message).toMatch(/é\.\.\.\[truncated\]$/);
    expect(Buffer.byteLength(message)).toBeOneOf([4095, 4096]);
  });

  it('says when there will be no other evaluation', async () => {
    const { message } = await check(policy({ ...missingPod, evaluationInterval: { noncompliant: 'never' } }));
    expect(message).toBe(
      `${NOT_FOUND}. This policy will not be evaluated again due to spec.evaluationInterval.noncompliant being set to "never".`,
    );
  });

  it('reports a kind that is not served, even for mustnothave', async () => {
    expect(await check([entry(core('Widget', 'x'), { complianceType: 'mustnothave' })])).toMatchObject({
      cannotBeApplied: true,
      message:
        "NonCompliant; violation - couldn't find mapping resource with kind Widget in API version v1, please check if you have CRD deployed",
    });
  });
});

describe('customMessage', () => {
  it.each([
    ['Ask the web team', 'NonCompliant; Ask the web team'],
    ['{{ .DefaultMessage }}!', `${NOT_FOUND}!`],
    ['{{ .Policy.metadata.name | upper }}', 'NonCompliant; P'],
    [
      '{{ fromSecret "a" "b" "c" }}',
      expect.stringContaining(`${NOT_FOUND} (failure processing the custom message: `),
    ],
  ])('%s', async (noncompliant, message) => {
    expect((await check(policy({ ...missingPod, customMessage: { noncompliant } }))).message).toEqual(
      message,
    );
  });

  it('sees related objects in full', async () => {
    const compliant = '{{ range .Policy.status.relatedObjects }}on {{ .object.spec.nodeName }}{{ end }}';
    const result = await check(policy({ ...missingPod, customMessage: { compliant } }), [
      core('Pod', 'x', '{spec: {nodeName: n1}}'),
    ]);
    expect(result.message).toBe('Compliant; on n1');
  });
});

describe('the status', () => {
  const later = { now: () => new Date('2026-03-02T00:00:00Z') };

  it('changes only in lastEvaluated when the result is the same', async () => {
    const { status } = await check(policy(missingPod));
    const again = await check(policy(missingPod, { status }), [], later);
    expect(again.status).toEqual({ ...status, lastEvaluated: '2026-03-02T00:00:00Z' });
  });

  it('keeps the ten newest messages', async () => {
    const history = Array.from({ length: 10 }, (_, age) => ({ lastTimestamp: 'then', message: `${age}` }));
    const { status } = await check(policy(missingPod, { status: { history } }));
    expect(status.history).toEqual([
      { lastTimestamp: '2026-03-01T10:00:00Z', message: NOT_FOUND },
      ...history.slice(0, 9),
    ]);
  });

  it('has one row for an object that two entries name, and the violation wins', async () => {
    const entries = [entry(core('Pod', 'x', '{spec: {v: 1}}')), entry(core('Pod', 'x'))];
    const { rows } = await check(entries, [core('Pod', 'x')]);
    expect(rows).toMatchObject([{ compliant: 'NonCompliant', reason: 'Resource found but does not match' }]);
  });
});
