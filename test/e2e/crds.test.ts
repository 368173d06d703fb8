import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { withDefaults } from '#api/schemas';
import { ACCEPTED, REFUSED } from '../../libs/api/test/refusals.js';
import { eventually, kubectl, object, policy, tranche, useWorld } from '../support/index.js';

const world = useWorld();

const tryOut = (item) =>
  world.client.create(KINDS[item.kind], item, { dryRun: true, fieldValidation: 'Strict' });

it.each(REFUSED)('refuses %s, naming the field', async (_, item, field) => {
  const error = await tryOut(item).catch((refusal) => refusal);
  expect(error.reason).toBe('Invalid');
  expect(error.details.causes.map((cause) => cause.field.replace('<nil>', ''))).toContain(field);
});

it.each(ACCEPTED)('accepts %s, and stores what withDefaults predicts', async (_, item) => {
  expect((await tryOut(item)).spec).toEqual(withDefaults(item).spec);
});

it('prints CRDs that plain kubectl apply takes, with short names, columns and descriptions', async () => {
  const { stdout: stdin } = await tranche(['crds']);
  expect(await kubectl(world.api, ['apply', '-f', '-'], { stdin })).toMatchObject({ code: 0 });

  const [{ metadata }] = await world.apply(
    policy('default/web', []),
    object(KINDS.PolicyRollout, 'default/policy-web'),
  );
  await world.client.patchStatus(KINDS.Policy, metadata, {
    status: { rolloutStatus: 'Progressing', progress: '1/3' },
  });
  const listed = await kubectl(world.api, ['get', 'plc,pro', '-n', 'default']);
  expect(listed.stdout).toMatch(/ROLLOUT +PROGRESS.*\n.*web +enforce +Progressing +1\/3/);

  await eventually(async () => {
    const { stdout } = await kubectl(world.api, [
      'explain',
      'policy.spec.rolloutStrategy.progressivePerGroup',
    ]);
    expect(stdout).toContain('The soak');
  });
});
