import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { AGENT, cluster, Stage, web } from '../test/stage.js';

it('releases wave by wave, through a restart, and says so on the root', async () => {
  const stage = new Stage();
  await stage.apply(web('v1'));
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  const { version } = stage.store;
  await stage.restart();
  expect(
    stage.store.list('Policy').filter(({ metadata }) => Number(metadata.resourceVersion) > version),
  ).toEqual([]);
  await stage.report('canary');
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  await stage.report('prod');
  expect(stage.root().status).toMatchObject({ rolloutStatus: 'Succeeded', compliant: 'Compliant' });
  expect(stage.steps.at(-1)).toBe('Succeeded');
});

it('releases nobody before the record is stored', async () => {
  const stage = new Stage();
  await stage.apply(web('v1'));
  stage.fault = ({ verb, kind }) =>
    verb === 'updateStatus' && kind === 'PolicyRollout' ? 'Unavailable' : undefined;
  await stage.report('canary');
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  stage.fault = () => undefined;
  await stage.wait(10);
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
});

it('obeys a pause that its watch has yet to deliver', async () => {
  const stage = new Stage();
  await stage.apply(web('v1'));
  stage.lagMs = (kind) => (kind === 'PolicyRollout' ? 20_000 : 0);
  await stage.order({ paused: true });
  await stage.report('canary');
  await stage.wait(60);
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
});

it('does not send an edit everywhere while the set that came with it is not in its cache', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1', {}));
  stage.lagMs = (kind) => (kind === 'PolicySet' || kind === 'PlacementBinding' ? 10_000 : 0);
  const set = object(KINDS.PolicySet, 'team/all', { spec: { policies: ['web'], ...perGroup() } });
  await stage.apply(set, binding(set, 'fleet'), web('v2', {}));
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  await stage.wait(15);
  expect(stage.holds).toEqual(['Release v2', 'Wait v2']);
});

it('ends a soak on proof, and not on a renewal that a klusterlet or a cut-off agent makes', async () => {
  const stage = new Stage();
  const canary = stage.link('canary');
  canary.renew({ agent: AGENT, proof: '1' });
  await stage.apply(web('v1', perGroup({ minSuccessTime: '12s' })));
  await stage.report('canary');
  await stage.wait(15);
  canary.renew();
  canary.renew({ agent: AGENT, proof: '1' });
  await stage.wait();
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  canary.renew({ agent: AGENT, proof: '2' });
  await stage.wait();
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
});

it('reads in proportion to the policies that are applied to a namespace', async () => {
  async function objectsRead(policies) {
    const stage = new Stage();
    let read = 0;
    stage.latencyMs = () => 2;
    stage.fault = ({ verb, kind, key }) =>
      void (read += verb === 'list' ? stage.store.list(kind, key).length : Number(verb === 'get'));
    for (let index = 0; index < policies; index++) {
      const root = web('v1', perGroup(), `p${index}`);
      stage.store.apply(root);
      stage.store.apply(binding(root, 'fleet'));
      await stage.wait(0.02);
    }
    await stage.wait(5);
    expect(stage.link('canary').replicas()).toHaveLength(policies);
    return read;
  }
  expect(await objectsRead(300)).toBeLessThan(15 * (await objectsRead(30)));
});

it('keeps a rollout that tolerated a refused write Succeeded through a restart', async () => {
  const stage = new Stage();
  stage.fault = ({ kind, key }) => (kind === 'Replica' && key.startsWith('stuck/') ? 'Refused' : undefined);
  await stage.apply(cluster('stuck', 'prod'));
  await stage.apply(web('v1', perGroup({ progressDeadline: '1m', maxFailures: 1 })));
  for (const name of ['canary', 'prod']) await stage.report(name);
  await stage.wait(120);
  const { rolloutUID, finishedAt } = stage.record();
  await stage.restart();
  await stage.wait(600);
  expect(stage.record()).toMatchObject({ rolloutStatus: 'Succeeded', rolloutUID, finishedAt });
  expect(stage.steps.slice(stage.steps.indexOf('Succeeded'))).toEqual(['Succeeded']);
});
