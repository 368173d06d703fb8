import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { causeOf } from '#steering/cause';
import { object, perGroup } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';

const violation = (text, more = {}) => ({
  compliant: 'NonCompliant',
  details: [
    {
      templateMeta: { name: 'web' },
      compliant: 'NonCompliant',
      history: [{ message: `NonCompliant; violation - ${text}` }],
    },
  ],
  ...more,
});
const fail = (stage, text) => stage.report('canary', violation(text, { rolloutStatus: 'Failed' }));
const freeze = (stage) =>
  stage.apply(object(KINDS.ChangeFreeze, 'sale', { spec: { reason: 'The sale. ticket: 42' } }));
const rollBack = (stage, more = {}) =>
  stage.order({ rollback: { rolloutUID: stage.record().rolloutUID, at: '1', ...more } });

/** v1 has succeeded, and v2 is released to the canary. */
async function released(strategy = {}) {
  const stage = new Stage();
  const spec = perGroup({ progressDeadline: '10m' }, strategy);
  await stage.rollOut(web('v1', spec));
  await stage.apply(web('v2', spec));
  return stage;
}

const told = (stage) => [stage.record().reason, causeOf(stage.record())];
const QUOTA = 'canary: quota: exceeded (policy web, template web)';

// The cause is read out of the planner's sentences, so the real planner writes every one of these.
describe("a rollout's cause", () => {
  it("is a cluster's complaint through a wait, a failure, a halt and a rollback", async () => {
    const stage = await released();
    expect(told(stage)).toEqual(['WaitingForClusters', undefined]);
    await stage.report('canary', violation('quota: exceeded'));
    expect(told(stage)).toEqual(['WaitingForClusters', QUOTA]);
    await fail(stage, 'quota: exceeded');
    expect(told(stage)).toEqual(['TooManyFailures', QUOTA]);
    await stage.wait(600);
    expect(told(stage)).toEqual(['Halted', QUOTA]);
    await rollBack(stage, { reason: 'bad' });
    expect(told(stage)).toEqual(['RollingBack', QUOTA]);
    await fail(stage, 'denied');
    expect(told(stage)).toEqual(['RollbackFailed', 'canary: denied (policy web, template web)']);
    for (const cluster of ['canary', 'prod']) await stage.report(cluster);
    expect(told(stage)).toEqual(['RolledBack', QUOTA]);
  });

  it('is the order, after a rollback that nothing else caused', async () => {
    const stage = await released();
    await rollBack(stage, { by: 'bob', reason: 'slow' });
    expect(told(stage)).toEqual(['RollingBack', 'Rollback ordered by bob: slow']);
  });

  it("takes nothing from a freeze's reason", async () => {
    const stage = await released();
    await freeze(stage);
    expect(stage.record().message).toContain('ticket: 42');
    expect(told(stage)).toEqual(['WaitingForClusters', undefined]);
    await fail(stage, 'quota: exceeded');
    expect(told(stage)).toEqual(['TooManyFailures', QUOTA]);
  });

  it('is all that a failed check said', () => {
    const message = 'Wave 1 of 2 (canary) fails check errors: It is down. status: 503';
    expect(causeOf({ reason: 'Halted', halt: { message, clusters: [] } })).toBe(message);
  });
});
