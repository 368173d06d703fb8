import { describe, expect, it } from 'vitest';
import { perGroup } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';

const CAUSE = 'template web: Deployment shop/web: ImagePullBackOff';
const health = (state) => ({ health: { state, message: state === 'Healthy' ? undefined : CAUSE } });

async function released(spec) {
  const stage = new Stage();
  await stage.apply(web('v1', spec));
  return stage;
}

describe('a canary that is Compliant', () => {
  it('holds prod until it is Healthy too', async () => {
    const stage = await released(perGroup());
    await stage.report('canary', health('Progressing'));
    expect(stage.record().message).toContain(`canary: ${CAUSE} (policy web)`);
    expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
    await stage.report('canary', health('Healthy'));
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
    expect(stage.record().health).toEqual({ healthy: 1, progressing: 0, degraded: 0 });
  });

  it('is Failed at once when Degraded, is told of once, and may recover before its deadline', async () => {
    const stage = await released(perGroup({ progressDeadline: '10m', minSuccessTime: '1h' }));
    for (const state of ['Degraded', 'Progressing', 'Degraded']) await stage.report('canary', health(state));
    expect(stage.record()).toMatchObject({ reason: 'TooManyFailures', health: { degraded: 1 } });
    expect(stage.record().timeline.filter(({ type }) => type === 'Degraded')).toMatchObject([
      { wave: 'canary', message: expect.stringContaining(CAUSE) },
    ]);
    await stage.report('canary', health('Healthy'));
    expect(stage.record().reason).toBe('Soaking');
  });

  it.each(['Progressing', 'Degraded'])(
    'halts the rollout if it is still %s at its deadline',
    async (state) => {
      const stage = await released(perGroup({ progressDeadline: '10m' }));
      await stage.report('canary', health(state));
      await stage.wait(600);
      expect(stage.record()).toMatchObject({
        reason: 'Halted',
        summary: { failed: 1 },
        message: expect.stringContaining(CAUSE),
      });
    },
  );

  it('holds prod for a new report when one edit turns health on and drops a gate', async () => {
    const stage = await released(perGroup({}, { health: { mode: 'None' }, requireApproval: ['prod'] }));
    await stage.report('canary', { health: undefined });
    await stage.apply(web('v1', perGroup()));
    expect(stage.holds[1]).toBe('Wait v1');
    await stage.report('canary');
    expect(stage.holds[1]).toBe('Release v1');
  });

  it('gets a new deadline when health is turned on long after it passed', async () => {
    const gated = (more) => perGroup({ progressDeadline: '10m' }, { requireApproval: ['prod'], ...more });
    const stage = await released(gated({ health: { mode: 'None' } }));
    await stage.report('canary', { health: undefined });
    await stage.wait(3600);
    await stage.apply(web('v1', gated({})));
    await stage.report('canary', health('Progressing'));
    await stage.wait(590);
    expect(stage.record().reason).toBe('WaitingForClusters');
    await stage.wait(20);
    expect(stage.record().reason).toBe('Halted');
  });

  it('passes whatever its health under mode None', async () => {
    const stage = await released(perGroup({}, { health: { mode: 'None' } }));
    await stage.report('canary', health('Degraded'));
    expect([stage.record().health, stage.holds[1]]).toEqual([undefined, 'Release v1']);
  });
});

it('asks for no approval while a rule does not compile, since none would help', async () => {
  const rules = [{ apiVersion: 'apps/v1', kind: 'Deployment', current: 'self.' }];
  const { reason, waves } = (await released(perGroup({}, { health: { rules } }))).record();
  expect([reason, ...waves.map(({ approval }) => approval)]).toEqual([
    'InvalidStrategy',
    undefined,
    undefined,
  ]);
});

it('names the policy and the template that is at fault', async () => {
  const stage = await released(perGroup());
  const detail = (name, compliant) => ({
    templateMeta: { name },
    compliant,
    history: [{ message: `${name} says so` }],
  });
  const details = [detail('later', 'Pending'), detail('guard', 'NonCompliant')];
  await stage.report('canary', { compliant: 'NonCompliant', details });
  expect(stage.record().message).toContain('canary: guard says so (policy web, template guard)');
});

describe('a rollout that makes no progress', () => {
  it('needs a person after 10 minutes, through a restart, until it moves again', async () => {
    const stage = await released(perGroup());
    await stage.wait(300);
    await stage.restart();
    await stage.wait(290);
    expect(stage.record().stalledSince).toBeUndefined();
    await stage.wait(3600);
    expect(stage.record()).toMatchObject({
      stalledSince: '2026-03-02T10:00:00.000Z',
      reason: 'WaitingForClusters',
    });
    expect(stage.steps.filter((type) => type === 'Stalled')).toHaveLength(1);
    await stage.report('canary');
    expect(stage.record().stalledSince).toBeUndefined();
  });

  it('needs nobody if it has a deadline, or in a long soak', async () => {
    const timed = await released(perGroup({ progressDeadline: '2h' }));
    const soaking = await released(perGroup({ minSuccessTime: '2h' }));
    await soaking.report('canary');
    for (const stage of [timed, soaking]) {
      await stage.wait(3600);
      expect(stage.steps).not.toContain('Stalled');
    }
  });

  it('needs a person if its canary keeps breaking its soak', async () => {
    const stage = await released(perGroup({ minSuccessTime: '5m' }));
    for (let breaks = 0; breaks < 5; breaks++) {
      await stage.report('canary', { breaks });
      await stage.wait(240);
    }
    expect(stage.record()).toMatchObject({ reason: 'Soaking', stalledSince: expect.any(String) });
  });
});
