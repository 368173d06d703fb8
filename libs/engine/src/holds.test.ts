import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup, policy } from '../../../test/support/builders.js';
import { AGENT, Stage, web } from '../test/stage.js';

const FREEZE = { freezes: [{ schedule: '0 0 * * *', duration: '24h' }] };

async function deployed(spec = perGroup()) {
  const stage = new Stage();
  await stage.rollOut(web('v1', spec));
  return stage;
}

/** As a back-up tool gives it back: with a new UID, and no status. */
function restore(stage, kind, key) {
  const { status, metadata, ...saved } = stage.store.get(kind, key);
  const { name, namespace, annotations } = metadata;
  stage.store.delete(kind, key);
  stage.store.create({ ...saved, metadata: { name, namespace, annotations } });
}

const HOLDS = {
  unfinished: [async () => undefined, ['Release v2', 'Wait v2']],
  paused: [(stage) => stage.order({ paused: true }), ['Release v2', 'Wait v2']],
  'rolled back': [
    (stage) => stage.order({ rollback: { rolloutUID: stage.record().rolloutUID } }),
    ['Release v1', 'Release v1'],
  ],
};

describe.each(Object.entries(HOLDS))('a change that is %s', (_, [hold, held]) => {
  async function holding() {
    const stage = await deployed();
    await stage.apply(web('v2'));
    await hold(stage);
    expect(stage.holds).toEqual(held);
    return stage;
  }

  async function expectHeldUntilResumed(stage) {
    expect(stage.record()).toMatchObject({
      reason: 'Paused',
      message: expect.stringContaining('its record'),
    });
    await stage.order({ paused: false });
    await stage.report('canary');
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  }

  it('stays held when its PolicyRollout is deleted', async () => {
    const stage = await holding();
    stage.store.delete('PolicyRollout', 'team/policy-web');
    await stage.wait();
    await stage.report('canary');
    expect(stage.holds).toEqual(held);
    await expectHeldUntilResumed(stage);
  });

  it('stays held when the root is restored with neither its record nor its replicas', async () => {
    const stage = await holding();
    await stage.restart(() => {
      restore(stage, 'Policy', 'team/web');
      for (const cluster of ['canary', 'prod']) stage.store.delete('Policy', `${cluster}/team.web`);
    });
    expect(stage.holds).toEqual(['Wait v2', 'Wait v2']);
    await expectHeldUntilResumed(stage);
  });

  it('stays held when the root comes back from git beside its replicas', async () => {
    const stage = await holding();
    await stage.restart(() => {
      stage.store.delete('Policy', 'team/web');
      stage.put(web('v2'));
    });
    expect(stage.holds).toEqual(held);
    await expectHeldUntilResumed(stage);
  });
});

describe('a lost record', () => {
  it('needs nobody where the rollout had finished', async () => {
    const stage = await deployed();
    stage.store.delete('PolicyRollout', 'team/policy-web');
    await stage.wait();
    expect(stage.record().reason).toBe('Succeeded');
  });

  it('keeps the pause of a finished rollout', async () => {
    const stage = await deployed({});
    await stage.order({ paused: true });
    stage.store.delete('PolicyRollout', 'team/policy-web');
    await stage.wait();
    await stage.apply(web('v2', {}));
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('is not supposed for a policy made from an exported one', async () => {
    const stage = await deployed();
    await stage.apply(web('v2'));
    const copy = web('v1', perGroup(), 'copy');
    copy.metadata.annotations = stage.root().metadata.annotations;
    await stage.apply(copy, binding(copy, 'fleet'));
    expect(stage.record('copy').reason).toBe('WaitingForClusters');
  });

  it('leaves no mark on a policy that has no strategy', async () => {
    expect((await deployed({})).root().metadata.annotations).toBeUndefined();
  });
});

describe('the mark', () => {
  it('is put back when a tool replaces the root, and makes no new stamp', async () => {
    const stage = await deployed();
    await stage.apply(web('v2'));
    const [{ annotations }, replica] = [stage.root().metadata, stage.replica('canary')];
    stage.store.update(web('v2'));
    await stage.wait();
    expect([stage.root().metadata.annotations, stage.replica('canary')]).toEqual([annotations, replica]);
  });

  it('comes before any release that enforces, and never holds back a switch to inform', async () => {
    const stage = await deployed();
    stage.fault = ({ verb, kind }) => (verb === 'update' && kind === 'Policy' ? 'Refused' : undefined);
    await stage.apply(web('v2'));
    expect(stage.holds[0]).toBe('Release v1');
    expect(stage.record().message).toContain('may not mark the root');
    await stage.apply(web('v3', { ...perGroup(), remediationAction: 'inform' }));
    expect(stage.holds).toEqual(['Release v3', 'Release v3']);
  });
});

describe('a lost strategy', () => {
  it.each([
    ['waves', perGroup()],
    ['a freeze', { rolloutStrategy: { type: 'All', ...FREEZE } }],
  ])('releases nothing where there were %s, until someone says All', async (_, spec) => {
    const stage = await deployed({});
    await stage.apply(web('v1', spec));
    await stage.apply(web('v2', {}));
    expect([stage.record().reason, stage.holds.join()]).toEqual([
      'StrategyRemoved',
      expect.not.stringContaining('Release v2'),
    ]);
    await stage.apply(web('v2', { rolloutStrategy: { type: 'All' } }));
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
  });

  it('is known when the record is lost with it', async () => {
    const stage = await deployed();
    await stage.restart(() => {
      stage.store.delete('PolicyRollout', 'team/policy-web');
      stage.put(web('v2', {}));
    });
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('does not let a change that is still soaking become the last good one', async () => {
    const soaks = perGroup({ minSuccessTime: '1h' });
    const stage = new Stage();
    await stage.apply(web('v1', { rolloutStrategy: { type: 'All' } }));
    await stage.apply(web('v1', soaks));
    await stage.apply(web('v1', {}));
    for (const cluster of ['canary', 'prod']) await stage.report(cluster);
    expect(stage.record().reason).toBe('StrategyRemoved');
  });

  it('holds a policy that was dropped from its set, long after', async () => {
    const stage = new Stage();
    const set = (policies) => object(KINDS.PolicySet, 'team/shop', { spec: { policies, ...perGroup() } });
    await stage.apply(web('v1', {}), set(['web']), binding(set([]), 'fleet'));
    for (const cluster of ['canary', 'prod']) await stage.report(cluster);
    await stage.apply(set([]));
    await stage.wait(60);
    await stage.apply(web('v2', {}));
    expect([stage.record().reason, ...stage.holds]).toEqual(['StrategyRemoved', 'Release v1', 'Release v1']);
  });
});

describe('a ConstraintTemplate', () => {
  const gatekeeper = (version, remediationAction = 'inform') => {
    const definition = { apiVersion: 'templates.gatekeeper.sh/v1', kind: 'ConstraintTemplate' };
    const templates = [
      { objectDefinition: { ...definition, metadata: { name: 'rule' }, spec: { version } } },
    ];
    return policy('team/web', templates, { ...perGroup(), remediationAction });
  };

  it('waits for its turn though the policy only informs, and so does taking it away', async () => {
    const stage = new Stage();
    stage.link('prod').renew({ agent: AGENT });
    await stage.apply(gatekeeper('v1'));
    expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
    await stage.rollOut(gatekeeper('v1'));
    await stage.apply(web('v2', { ...perGroup(), remediationAction: 'inform' }));
    expect(stage.holds).toEqual(['Release v2', 'Wait v2']);
  });

  it('does not hold back a switch to inform that leaves it as it is', async () => {
    const stage = new Stage();
    await stage.rollOut(gatekeeper('v1', 'enforce'));
    await stage.order({ paused: true });
    await stage.apply(gatekeeper('v2', 'enforce'));
    await stage.apply(gatekeeper('v1'));
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });
});

it('credits a bare pause or resume to nobody', async () => {
  const stage = new Stage();
  await stage.apply(web('v1'));
  await stage.order({ paused: true, pauseOrder: { by: 'alice', reason: 'lunch' } });
  await stage.order({ paused: false });
  await stage.order({ paused: true });
  const told = stage.record().timeline.filter(({ type }) => type === 'Paused' || type === 'Resumed');
  expect(told.map(({ by, reason }) => by ?? reason)).toEqual(['alice', undefined, undefined]);
  expect(stage.record().message).not.toContain('alice');
});
