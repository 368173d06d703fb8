import { expect, it } from 'vitest';
import { findCondition } from '#api';
import { perGroup } from '../../../test/support/builders.js';
import { AGENT, Stage, web } from '../test/stage.js';

const said = (stage) => findCondition(stage.root().status.conditions, 'AgentsSound');

async function renewAs(stage, ...instances) {
  for (const instance of instances) {
    stage.link('prod').renew({ agent: AGENT, instance });
    await stage.wait();
  }
}

it('says that two agents share a name until one stops, and nothing of a restart', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1'));
  await renewAs(stage, 'a', 'b', 'b', 'c');
  expect(said(stage)).toBeUndefined();
  await renewAs(stage, 'b');
  expect(said(stage)).toMatchObject({ reason: 'TwoAgents', message: expect.stringContaining('as prod') });
  await stage.wait(300);
  expect(said(stage)).toBeUndefined();
});

it('names the protections that an older agent lacks, and takes its renewals for proof', async () => {
  const stage = new Stage();
  await stage.apply(web('v1', perGroup({ minSuccessTime: '1s' })));
  await stage.report('canary', { agent: undefined });
  expect(said(stage).message).toMatch(
    /^Upgrade the agent of canary: it prunes when a replica is merely missing/,
  );
  stage.link('canary').renew();
  await stage.wait();
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  await stage.report('canary');
  expect(said(stage)).toBeUndefined();
});
