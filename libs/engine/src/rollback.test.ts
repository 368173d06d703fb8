import { describe, expect, it } from 'vitest';
import { perGroup } from '../../../test/support/builders.js';
import { AGENT, cluster, Stage, web } from '../test/stage.js';

const timed = (more) => perGroup({ progressDeadline: '10m' }, more);
const FAILED = { compliant: 'NonCompliant', rolloutStatus: 'Failed' };
const OLD_AGENT = { agent: { ...AGENT, capabilities: [] } };

const rollBack = (stage, to) =>
  stage.order({ rollback: { rolloutUID: stage.record().rolloutUID, to, at: String(stage.clock.now()) } });

async function reportAll(stage, report) {
  for (const name of ['canary', 'prod']) await stage.report(name, report);
}

/** v1 has succeeded, and v2 fails on the canary. */
async function broken(spec = timed(), report = {}) {
  const stage = new Stage();
  await stage.rollOut(web('v1', spec), report);
  await stage.apply(web('v2', spec));
  await stage.report('canary', { ...FAILED, ...report });
  return { stage, bad: stage.assignment('canary').revision };
}

describe('a rollback', () => {
  it('is RollingBack until every cluster has reported, and history from then on', async () => {
    const { stage } = await broken();
    await rollBack(stage);
    await stage.report('canary');
    expect(stage.record()).toMatchObject({
      reason: 'RollingBack',
      message: expect.stringMatching(/waits for prod/),
    });
    await stage.report('prod');
    await stage.report('canary', FAILED);
    expect(stage.record().reason).toBe('RolledBack');
    expect(stage.record().waves.map(({ state }) => state)).toEqual(['Failed', 'Waiting']);
    expect(stage.steps.slice(-2)).toEqual(['RollingBack', 'RolledBack']);
  });

  it.each([
    ['cannot apply the old revision', (stage) => stage.report('canary', FAILED)],
    ['is silent past its deadline', (stage) => stage.wait(600)],
  ])('has failed where a cluster %s, until that recovers', async (_, trouble) => {
    const { stage } = await broken();
    await rollBack(stage);
    await stage.report('prod');
    await trouble(stage);
    expect(stage.record()).toMatchObject({
      reason: 'RollbackFailed',
      message: expect.stringMatching(/failed on canary/),
    });
    await stage.report('canary');
    expect(stage.steps.slice(-3)).toEqual(['RollingBack', 'RollbackFailed', 'RolledBack']);
  });

  it.each([
    [OLD_AGENT, 'What the change added stays on canary, whose agent cannot undo'],
    [
      { leftovers: [{ object: { kind: 'Namespace' }, reason: 'kept' }] },
      'There are leftovers on canary and prod',
    ],
  ])('says what it left behind', async (report, words) => {
    const { stage } = await broken(timed(), report);
    await rollBack(stage);
    await reportAll(stage, report);
    expect(stage.record().message).toContain(words);
  });

  it('does not claim the clusters that lost their good revision while the policy was disabled', async () => {
    const { stage } = await broken();
    await stage.apply(web('v2', { ...timed(), disabled: true }));
    await reportAll(stage, { removed: true });
    expect(stage.holds).toEqual(['nothing', 'nothing']);
    await stage.apply(web('v2', timed()));
    await rollBack(stage);
    await reportAll(stage);
    expect(stage.holds).toEqual(['Wait v1', 'Wait v1']);
    expect(stage.record().message).toContain('Not on canary and prod, where no good revision is on record');
  });
});

describe('a cluster is told to undo', () => {
  const told = (stage) => ['canary', 'prod'].map((name) => stage.assignment(name).undo?.abandoned);

  it('every revision that it was tried with, at a rollback', async () => {
    const { stage, bad } = await broken();
    await stage.apply(web('v3', timed()));
    const worse = stage.assignment('canary').revision;
    await rollBack(stage);
    expect(told(stage)).toEqual([[bad, worse], []]);
  });

  it('a failed revision when a fix is released, and nothing while it waits', async () => {
    const { stage, bad } = await broken();
    await stage.order({ paused: true });
    await stage.apply(web('v3', timed()));
    expect(told(stage)).toEqual([undefined, undefined]);
    await stage.order({ paused: false });
    expect(told(stage)).toEqual([[bad], undefined]);
  });

  it.each([
    ['failed', async () => {}],
    ['was rolled back', (stage) => rollBack(stage)],
  ])('the first half of a fix that comes in two edits, after a change that %s', async (_, end) => {
    const { stage } = await broken();
    await end(stage);
    await stage.apply(web('v3', timed()));
    const half = stage.assignment('canary').revision;
    await stage.apply(web('v4', timed()));
    expect(told(stage)[0]).toContain(half);
  });

  it('no fix that has passed a wave', async () => {
    const { stage, bad } = await broken();
    await stage.apply(web('v3', timed()));
    await stage.report('canary');
    await stage.apply(web('v4', timed()));
    expect(told(stage)[0]).toEqual([bad]);
  });

  it('no revision that was merely superseded', async () => {
    const stage = new Stage();
    await stage.rollOut(web('v1'));
    await stage.apply(web('v2'));
    await stage.apply(web('v3'));
    expect(told(stage)[0]).toEqual([]);
  });

  it.each([
    ['under undo: None', () => web('v3', timed({ undo: 'None' }))],
    ['by a switch to inform', () => web('v2', { ...timed(), remediationAction: 'inform' })],
    ['by an edit with no waves', () => web('v3', { rolloutStrategy: { type: 'All' } })],
  ])('nothing %s', async (_, edit) => {
    const { stage } = await broken();
    await stage.apply(edit());
    expect(told(stage)).toEqual([undefined, undefined]);
  });

  it('a first rollout, which then only informs', async () => {
    const stage = new Stage();
    await stage.apply(web('v1', timed({ onFailure: 'Rollback' })));
    await stage.report('canary', FAILED);
    await stage.wait(600);
    expect([stage.holds, stage.record().reason]).toEqual([['Wait v1', 'Wait v1'], 'RollingBack']);
    expect(told(stage)).toEqual([[stage.assignment('canary').revision], undefined]);
    await stage.report('canary', { compliant: 'NonCompliant' });
    expect(stage.record().message).toMatch(/^Rolled back the first rollout/);
  });

  it('no first rollout where its agent keeps no journal', async () => {
    const stage = new Stage();
    await stage.apply(web('v1', timed()));
    await stage.report('canary', { ...FAILED, ...OLD_AGENT });
    await rollBack(stage);
    expect([stage.holds[0], stage.record().reason]).toEqual(['Release v1', 'Halted']);
  });

  it('no good revision that a new record has only adopted', async () => {
    const stage = new Stage();
    await stage.rollOut(web('v1', timed()));
    await stage.report('canary', FAILED);
    stage.store.delete('PolicyRollout', 'team/policy-web');
    await stage.wait();
    await rollBack(stage);
    expect([stage.holds, told(stage)]).toEqual([
      ['Release v1', 'Release v1'],
      [undefined, undefined],
    ]);
  });
});

describe('a rollback to a chosen revision', () => {
  async function succeeded(...versions) {
    const stage = new Stage();
    for (const version of versions) await stage.rollOut(web(version, timed()));
    return stage;
  }

  it('works after success, at once and through a restart, and is safe to repeat', async () => {
    const stage = await succeeded('v1', 'v2', 'v3');
    await rollBack(stage, 'previous');
    await stage.restart();
    await reportAll(stage);
    await rollBack(stage, 'previous');
    expect([stage.holds, stage.record().reason]).toEqual([['Release v2', 'Release v2'], 'RolledBack']);
    await rollBack(stage, stage.record().revisions[2].revision.slice(0, 8));
    expect([stage.holds, stage.record().reason]).toEqual([['Release v1', 'Release v1'], 'RollingBack']);
    expect(stage.record().waves.map(({ state }) => state)).toEqual(['Passed', 'Passed']);
  });

  it('makes that the last good one, so that a retry goes in waves and fails back to it', async () => {
    const stage = await succeeded('v1', 'v2');
    await rollBack(stage, 'previous');
    await reportAll(stage);
    await stage.order({ retry: { rolloutUID: stage.record().rolloutUID } });
    expect(stage.holds).toEqual(['Release v2', 'Wait v2']);
    await rollBack(stage);
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('leaves a cluster that never had it as it is, and says so', async () => {
    const stage = await succeeded('v1', 'v2');
    await stage.apply(cluster('late', 'prod'));
    await stage.report('late');
    const { stamp } = stage.assignment('late');
    await rollBack(stage, 'previous');
    await reportAll(stage);
    expect(stage.assignment('late').stamp).toBe(stamp);
    expect(stage.record().message).toContain('Not on late, which never had that revision');
  });

  it('changes nothing if no such revision is kept', async () => {
    const stage = await succeeded('v1');
    await rollBack(stage, 'previous');
    expect([stage.record().reason, stage.steps.at(-1)]).toEqual(['Succeeded', 'RollbackFailed']);
  });
});
