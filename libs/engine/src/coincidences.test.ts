// Accidents that are harmless apart. Each is a history of the simulation, cut down.
import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup, placement, policy } from '../../../test/support/builders.js';
import { cluster, Stage, web } from '../test/stage.js';

const onlyCanary = { requiredClusterSelector: { labelSelector: { matchLabels: { environment: 'canary' } } } };
const decisionOf = (stage, name) =>
  stage.store.list('PlacementDecision').find(({ status }) => status.decisions[0].clusterName === name);

function gatekeeperRule() {
  const definition = { apiVersion: 'templates.gatekeeper.sh/v1', kind: 'ConstraintTemplate' };
  const objectDefinition = { ...definition, metadata: { name: 'rule' }, spec: { version: 'v1' } };
  return policy('team/web', [{ objectDefinition }], { ...perGroup(), remediationAction: 'inform' });
}

/** The first of the two writes that hand the canary's decision to prod. */
async function renameDecision(stage) {
  const decision = decisionOf(stage, 'canary');
  const { labels } = decisionOf(stage, 'prod').metadata;
  stage.store.update({ ...decision, metadata: { ...decision.metadata, labels } });
  await stage.wait();
}

it('passes no wave on the clusters that a half-written decision lends it', async () => {
  const stage = new Stage();
  await stage.apply(web('v1', perGroup({}, { requireApproval: ['prod'] })));
  await stage.report('canary');
  stage.store.delete('ManagedCluster', 'prod');
  await renameDecision(stage);
  expect(stage.record().waves).toMatchObject([{ group: 'prod', state: 'Waiting' }]);
});

it('moves no replica to the group that a half-written decision names', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1', perGroup({}, { removal: 'Staged' })));
  const before = stage.replica('canary');
  await renameDecision(stage);
  expect(stage.replica('canary')).toBe(before);
});

it('does not let the grace period run while decisions are half written', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1'));
  stage.store.delete('PlacementDecision', `team/${decisionOf(stage, 'prod').metadata.name}`);
  await stage.wait(60);
  stage.store.delete('ManagedCluster', 'prod');
  await stage.apply();
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  await stage.wait(10);
  expect(stage.holds).toEqual(['Release v1', 'nothing']);
});

it('asks before a removal when the record went with the bindings', async () => {
  const stage = new Stage();
  const crd = object(KINDS.CustomResourceDefinition, 'placementbindings.policy.open-cluster-management.io');
  await stage.apply(crd);
  await stage.rollOut(web('v1'));
  await stage.restart(() => {
    stage.store.delete('PolicyRollout', 'team/policy-web');
    stage.store.delete('PlacementBinding', 'team/web');
    stage.store.delete(crd.kind, crd.metadata.name);
    stage.store.create(crd);
  });
  await stage.wait(60);
  expect([stage.record().reason, ...stage.holds]).toEqual(['RemovalHeld', 'Release v1', 'Release v1']);
});

it.each([
  ['is staged', { removal: 'Staged' }],
  ['is over maxRemovals', { maxRemovals: 1 }],
])(
  'orders no pruning by a waiting replica that took the place of a lost one, where removal %s',
  async (_, terms) => {
    const stage = new Stage();
    await stage.rollOut(web('v1', perGroup({}, terms)));
    await stage.apply(web('v2', perGroup({}, terms)));
    stage.store.delete('Policy', 'prod/team.web');
    await stage.wait();
    await stage.report('prod', { compliant: 'NonCompliant' });
    stage.store.delete('PlacementBinding', 'team/web');
    await stage.wait(15);
    expect(stage.assignment('prod').order).toEqual({ to: 'Remove', prune: false });
  },
);

it('goes on holding a removal over maxRemovals when that field is lost', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1', perGroup({}, { maxRemovals: 1 })));
  stage.store.delete('PlacementBinding', 'team/web');
  await stage.wait();
  await stage.apply(web('v1'));
  await stage.wait(60);
  expect([stage.record().reason, ...stage.holds]).toEqual(['RemovalHeld', 'Release v1', 'Release v1']);
});

it('goes on holding a removal over maxRemovals when one of its replicas is lost', async () => {
  const stage = new Stage();
  await stage.rollOut(web('v1', perGroup({}, { maxRemovals: 1 })));
  stage.store.delete('PlacementBinding', 'team/web');
  await stage.wait();
  stage.store.delete('Policy', 'canary/team.web');
  await stage.restart();
  await stage.wait(60);
  expect([stage.record().reason, ...stage.holds]).toEqual(['RemovalHeld', 'nothing', 'Release v1']);
});

it.each(['Immediate', 'Staged'])(
  'holds the %s removal from a cluster that was made again, though the cache shows the old one',
  async (removal) => {
    const stage = new Stage();
    await stage.rollOut(web('v1', perGroup({}, { removal })));
    stage.lagMs = (kind) => (kind === 'ManagedCluster' ? 30_000 : 0);
    stage.store.delete('ManagedCluster', 'prod');
    await stage.apply(object(KINDS.ManagedCluster, 'prod', { spec: { hubAcceptsClient: true } }));
    await stage.apply(placement('team/fleet', ['canary'], { predicates: [onlyCanary] }));
    await stage.wait(60);
    expect([stage.record().reason, ...stage.holds]).toEqual(['RemovalHeld', 'Release v1', 'Release v1']);
  },
);

it('has a ConstraintTemplate wait under an exception to Inform, and gives it back in turn', async () => {
  const stage = new Stage();
  await stage.rollOut(gatekeeperRule());
  const until = new Date(stage.clock.now() + 30_000).toISOString();
  const spec = { policies: ['web'], clusters: ['prod'], action: 'Inform', reason: 'a repair', until };
  await stage.apply(object(KINDS.PolicyException, 'team/repair', { spec }));
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  await stage.order({ paused: true });
  await stage.wait(30);
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  await stage.order({ paused: false });
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
});

it("stages the removal of a set's member whose replica lost its receipt to an edit by hand", async () => {
  const stage = new Stage();
  const spec = { policies: ['web'], ...perGroup({}, { removal: 'Staged' }) };
  const set = object(KINDS.PolicySet, 'team/app', { spec });
  stage.store.delete('PlacementBinding', 'team/web');
  await stage.apply(web('v1', {}), set, binding(set, 'fleet'));
  for (const name of ['canary', 'prod']) await stage.report(name);
  await stage.restart(() => {
    const replica = stage.replica('prod');
    const annotations = { ...replica.metadata.annotations, 'tranche.dev/revision': 'mine' };
    stage.store.update({ ...replica, metadata: { ...replica.metadata, annotations } });
    stage.put(web('v1', { disabled: true }));
  });
  expect(stage.holds).toEqual(['Release nothing', 'Release v1']);
});

it('gates a ConstraintTemplate on a cluster that takes over the name of one that had it', async () => {
  const stage = new Stage();
  await stage.rollOut(gatekeeperRule());
  await stage.order({ paused: true });
  stage.store.delete('ManagedCluster', 'prod');
  await stage.apply(cluster('prod'));
  await stage.wait(60);
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
});
