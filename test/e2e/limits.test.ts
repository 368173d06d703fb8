import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LIMITS } from '#api';
import { configMapPolicy, kubectl, mustHave, object, perGroup, policy, useHub } from '../support/index.js';
import { nestDeeply } from '../support/nesting.js';
import { stage } from '../support/stage.js';

const world = useHub();
const TWO = { canary: 1, prod: 1 };

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const apply = (item) =>
  kubectl(world.api, ['apply', '--server-side', '-f', '-'], { stdin: JSON.stringify(item) });

const withTemplates = (name, count) =>
  policy(
    name,
    times(count, (index) => mustHave(`t${index}`, [object(KINDS.Namespace, `n${index}`)])),
    perGroup(),
  );

function withBytes(name, bytes, version) {
  const padded = (length) => configMapPolicy(name, { version, padding: 'x'.repeat(length) }, perGroup());
  return padded(bytes - JSON.stringify(padded(0).spec).length);
}

describe.concurrent('at a limit all is well, and past it', () => {
  it('kubectl refuses a policy with too many templates', async (context) => {
    const fleet = await stage(world, context, TWO);
    await fleet.deploy(withTemplates('web', LIMITS.templatesPerPolicy));
    await fleet.reaches('Succeeded');

    const { code, stderr } = await apply(
      withTemplates(`${fleet.namespace}/web`, LIMITS.templatesPerPolicy + 1),
    );
    expect(code).toBe(1);
    expect(stderr).toContain('spec.policy-templates: Too many: 501: must have at most 500 items');
  });

  it.each(['match', 'patch'])('kubectl refuses an override with too many rules in %s', async (field) => {
    const rule = { match: { select: '$.kind' }, patch: { op: 'add', path: '/data/colour', value: 'red' } };
    const override = (count) =>
      object(KINDS.PolicyOverride, `default/${field}`, {
        spec: { patch: [rule.patch], [field]: times(count, () => rule[field]) },
      });
    expect(await apply(override(LIMITS.rulesPerOverride))).toMatchObject({ code: 0 });

    const { code, stderr } = await apply(override(LIMITS.rulesPerOverride + 1));
    expect(code).toBe(1);
    expect(stderr).toContain(`spec.${field}: Too many: 101: must have at most 100 items`);
  });

  it('the hub fails a policy that is nested 9,000 deep, and says why', async (context) => {
    const fleet = await stage(world, context, TWO);
    await fleet.deploy(configMapPolicy(`${fleet.namespace}/web`, { version: 'v1' }, perGroup()));
    await fleet.reaches('Succeeded');

    await nestDeeply(world.api, { namespace: fleet.namespace, name: 'web' });
    const { message } = await fleet.reaches('TooManyFailures');
    expect(message).toContain('the policy is nested more than 200 levels deep');
    expect(fleet.enforced(fleet.all[1])).toEqual(['v1']);
  });

  it('the hub fails a policy that is too large, says why, and changes no cluster', async (context) => {
    const fleet = await stage(world, context, TWO);
    const name = `${fleet.namespace}/web`;
    await fleet.deploy(withBytes(name, LIMITS.policyBytes, 'v1'));
    await fleet.reaches('Succeeded');

    await fleet.deploy(withBytes(name, LIMITS.policyBytes + 1, 'v2'));
    const { message, rolloutStatus } = await fleet.reaches('TooManyFailures');
    expect(rolloutStatus).toBe('Failed');
    expect(message).toContain('the policy takes 1048577 bytes, and at most 1048576 are allowed; split it');
    const [canary, prod] = fleet.all;
    // An agent neither applies nor prunes a template that carries this mark.
    const [marked] = (await fleet.replica('web', canary)).spec['policy-templates'];
    expect(marked.objectDefinition.metadata.annotations[ANNOTATIONS.hubTemplatesError]).toContain('split it');
    expect(fleet.enforced(prod)).toEqual(['v1']);
  });
});
