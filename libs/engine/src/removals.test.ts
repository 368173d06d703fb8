import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, mustHave, object, perGroup, placement, policy } from '../../../test/support/builders.js';
import { AGENT, Stage, web } from '../test/stage.js';

const OLD_AGENT = { agent: undefined };
const informing = (version) => web(version, { ...perGroup(), remediationAction: 'inform' });
const onlyCanary = placement('team/fleet', ['canary'], {
  predicates: [{ requiredClusterSelector: { labelSelector: { matchLabels: { environment: 'canary' } } } }],
});

async function deployed(report = {}) {
  const stage = new Stage();
  await stage.rollOut(web('v1'), report);
  return stage;
}

async function deleteRoot(stage) {
  stage.store.delete('Policy', 'team/web');
  await stage.wait();
}

describe('a removal', () => {
  it('is stated, and the replica goes only once the agent has carried it out', async () => {
    const stage = await deployed();
    const { stamp } = stage.assignment('prod');
    await deleteRoot(stage);
    expect(stage.assignment('prod')).toMatchObject({
      order: { to: 'Remove', prune: true },
      cause: 'Deleted',
    });
    await stage.report('prod', { stamp, removed: true });
    await stage.report('canary', { rolloutStatus: 'Failed' });
    await stage.restart();
    expect(stage.holds).toEqual(['Remove v1', 'Remove v1']);
    await stage.report('prod', { removed: true });
    expect(stage.holds).toEqual(['Remove v1', 'nothing']);
  });

  it('is a deletion for an agent that knows no other, and for a cluster that is gone', async () => {
    const stage = await deployed();
    await stage.report('canary', OLD_AGENT);
    await deleteRoot(stage);
    expect(stage.holds).toEqual(['nothing', 'Remove v1']);
    stage.store.delete('ManagedCluster', 'prod');
    await stage.wait();
    expect(stage.holds).toEqual(['nothing', 'nothing']);
  });

  it('ends when an agent that was put back to an older release answers it', async () => {
    const stage = await deployed(OLD_AGENT);
    stage.link('prod').renew({ agent: AGENT });
    await stage.wait();
    await deleteRoot(stage);
    expect(stage.holds).toEqual(['nothing', 'Remove v1']);
    await stage.report('prod', OLD_AGENT);
    expect(stage.holds).toEqual(['nothing', 'nothing']);
  });

  it.each([
    ['has been delivered', (stage) => stage.apply(informing('v1'))],
    ['comes in the same instant', (stage) => stage.put(informing('v1'))],
  ])('prunes nothing after a switch to inform that %s', async (_, inform) => {
    const stage = await deployed();
    await inform(stage);
    await deleteRoot(stage);
    expect(stage.assignment('prod').order).toEqual({ to: 'Remove', prune: false });
  });

  it('prunes nothing where a cluster leaves in the apply that switches to inform', async () => {
    const stage = await deployed();
    await stage.apply(informing('v1'), onlyCanary);
    await stage.wait(10);
    expect(stage.assignment('prod')).toMatchObject({ order: { to: 'Remove', prune: false }, cause: 'Left' });
  });

  it('prunes where only the binding that is deleted made the policy enforce', async () => {
    const stage = new Stage();
    stage.put(binding(web(''), 'fleet', { bindingOverrides: { remediationAction: 'enforce' } }));
    await stage.rollOut(informing('v1'));
    stage.store.delete('PlacementBinding', 'team/web');
    await stage.wait(15);
    expect(stage.assignment('prod').order).toEqual({ to: 'Remove', prune: true });
  });

  it('prunes nothing by a replica that was edited by hand', async () => {
    const stage = await deployed();
    await stage.restart(() => {
      stage.store.update({ ...stage.replica('prod'), spec: web('edited').spec });
      stage.store.delete('Policy', 'team/web');
    });
    expect(['canary', 'prod'].map((cluster) => stage.assignment(cluster).order.prune)).toEqual([true, false]);
  });

  it('gives way when the policy returns before the agent has answered', async () => {
    const stage = await deployed();
    await stage.apply(web('v1', { ...perGroup(), disabled: true }));
    expect(stage.assignment('prod')).toMatchObject({ order: { to: 'Remove' }, cause: 'Disabled' });
    await stage.apply(web('v1'));
    expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  });
});

describe('a missing root', () => {
  it.each([
    ['once', () => undefined],
    ['more than once', (stage) => stage.rollOut(web('v2'))],
  ])('removes nothing when replicas that were written %s are restored before it', async (_, more) => {
    const stage = await deployed();
    await more(stage);
    const saved = [stage.replica('canary'), stage.replica('prod')];
    const before = stage.holds;
    await stage.restart(() => {
      for (const key of ['team/web', 'canary/team.web', 'prod/team.web']) stage.store.delete('Policy', key);
    });
    for (const replica of saved) stage.store.create(replica);
    await stage.wait(60);
    await stage.restart();
    expect(stage.holds).toEqual(before);
    expect(stage.warnings).toContainEqual(expect.stringContaining('may yet be restored'));
  });

  it('removes nothing while its CRD is being deleted', async () => {
    const stage = await deployed();
    const name = 'policies.policy.open-cluster-management.io';
    await stage.apply(
      object(KINDS.CustomResourceDefinition, name, { metadata: { finalizers: ['cleanup'] } }),
    );
    stage.lagMs = (kind) => (kind === 'CustomResourceDefinition' ? 120_000 : 0);
    stage.store.delete('CustomResourceDefinition', name);
    await deleteRoot(stage);
    await stage.wait(60);
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });
});

describe('an object on its way to another policy', () => {
  const keepPrevious = { rolloutStrategy: { type: 'ManualPerGroup', waitingClusters: 'KeepPrevious' } };
  const holding = (name, objects, spec = {}) => {
    const configMaps = objects.map((each) => object(KINDS.ConfigMap, `shop/${each}`));
    return policy(`team/${name}`, [mustHave(name, configMaps, { pruneObjectBehavior: 'DeleteAll' })], spec);
  };
  const taker = holding('taker', ['own', 'moving'], keepPrevious);

  async function beforeTheMove() {
    const stage = new Stage();
    stage.put(binding(taker, 'fleet'));
    await stage.rollOut(holding('taker', ['own']));
    await stage.rollOut(holding('web', ['staying', 'moving', 'unwanted']));
    return stage;
  }

  it('is reserved, through later revisions of the policy that lets go of it', async () => {
    const stage = await beforeTheMove();
    stage.put(taker);
    await stage.rollOut(holding('web', ['staying']));
    expect(stage.assignment('prod').reserved).toEqual(['/ConfigMap/shop/moving']);
    await stage.rollOut(holding('web', ['staying', 'new']));
    expect(stage.assignment('prod').reserved).toEqual(['/ConfigMap/shop/moving']);
  });

  it("is reserved under the same stamp when the taker's edit comes second", async () => {
    const stage = await beforeTheMove();
    await stage.apply(holding('web', ['staying']));
    const { stamp, reserved } = stage.assignment('prod');
    expect(reserved).toBeUndefined();
    stage.put(taker);
    await stage.wait(0.1);
    expect(stage.assignment('prod')).toMatchObject({
      stamp,
      order: { to: 'Release' },
      reserved: ['/ConfigMap/shop/moving'],
    });
  });

  it('is reserved anew in a replica that was lost', async () => {
    const stage = await beforeTheMove();
    stage.put(taker);
    await stage.rollOut(holding('web', ['staying']));
    await stage.restart(() => stage.store.delete('Policy', 'prod/team.web'));
    expect(stage.assignment('prod')).toMatchObject({
      order: { to: 'Release' },
      reserved: ['/ConfigMap/shop/moving'],
    });
  });

  it('is reserved in a removal', async () => {
    const stage = await beforeTheMove();
    stage.put(taker);
    await deleteRoot(stage);
    expect(stage.assignment('prod')).toMatchObject({
      order: { to: 'Remove', prune: true },
      reserved: ['/ConfigMap/shop/moving'],
    });
  });
});
