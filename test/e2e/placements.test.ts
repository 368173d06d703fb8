import { beforeAll, describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS } from '#api';
import { readDecisions } from '#placement';
import { consistently, eventually, object, placement, unique, useWorld } from '../support/index.js';

const world = useWorld({ audit: true });

const decisionsOf = ({ namespace }) => world.client.list(KINDS.PlacementDecision, { namespace });

async function decided(fleet, name = fleet.placementName) {
  return readDecisions(await fleet.get(KINDS.Placement, name), await decisionsOf(fleet), { builtin: true });
}

/** Waits for whole decisions, given as `[group, ...clusters]` for each group. */
function selects(fleet, ...expected) {
  return eventually(async () => {
    const { groups, problem } = await decided(fleet);
    expect(problem).toBeUndefined();
    expect(groups.map(({ name, clusters }) => [name, ...clusters])).toEqual(expected);
  });
}

const editCluster = (name, patch) => world.client.patch(KINDS.ManagedCluster, { name }, patch);

function editPlacement({ namespace, placementName: name }, patch) {
  return world.client.patch(KINDS.Placement, { namespace, name }, patch);
}

it('leaves clusters, sets and decisions alone under --placement external', async () => {
  await world.fleet({ prod: 1 });
  await world.apply(object(KINDS.ManagedCluster, unique('c'), { spec: { hubAcceptsClient: true } }));
  await world.startHub({ args: ['--placement', 'external'] });

  await consistently(() => {
    const written = world.api.audit.writesBy('hub').map(({ objectRef }) => objectRef.resource);
    expect(new Set(written)).toEqual(new Set(['leases']));
  });
});

describe('with the built-in scheduler', () => {
  beforeAll(async () => {
    world.hub = await world.startHub();
  });

  it('follows labels, deletes surplus decisions, and cleans up after a deleted Placement', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    const { canary, prod } = fleet.clusters;
    await selects(fleet, ['canary', ...canary], ['prod', ...prod]);

    await editCluster(canary[0], { metadata: { labels: { environment: 'prod' } } });
    await selects(fleet, ['prod', ...canary, ...prod]);
    expect((await decisionsOf(fleet)).map(({ metadata }) => metadata.name)).toEqual(['fleet-decision-1']);

    await world.client.delete(KINDS.Placement, { namespace: fleet.namespace, name: fleet.placementName });
    await eventually(async () => expect(await decisionsOf(fleet)).toEqual([]));
  });

  it('repairs decisions that were edited or deleted by hand', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const [first, second] = await decisionsOf(fleet);
    await world.client.updateStatus(KINDS.PlacementDecision, { ...first, status: { decisions: [] } });
    await world.client.delete(KINDS.PlacementDecision, second.metadata);
    await selects(fleet, ['canary', ...fleet.clusters.canary], ['prod', ...fleet.clusters.prod]);
  });

  it('drops a tainted cluster when its toleration runs out', async () => {
    const tolerations = [{ key: 'maintenance', operator: 'Exists', tolerationSeconds: 3 }];
    const fleet = await world.fleet({ prod: 2 }, { placement: { tolerations } });
    const [tainted, other] = fleet.all;
    await selects(fleet, ['prod', tainted, other]);

    await editCluster(tainted, { spec: { taints: [{ key: 'maintenance', effect: 'NoSelect' }] } });
    await selects(fleet, ['prod', other]);
    const { spec } = await world.client.get(KINDS.ManagedCluster, { name: tainted });
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(spec.taints[0].timeAdded) + 3000);
  });

  it('reports a mistake and a lost binding, and recovers from both', async () => {
    const fleet = await world.fleet({ prod: 1 });
    const { namespace } = fleet;
    const hasProblem = (reason, text) =>
      eventually(async () => {
        expect((await decided(fleet)).problem).toEqual({ reason, message: expect.stringContaining(text) });
      });

    await editPlacement(fleet, { spec: { tolerations: [{ key: 'a', operator: 'Exist' }] } });
    await hasProblem('Misconfigured', 'spec.tolerations[0]');
    await editPlacement(fleet, { spec: { tolerations: null } });
    await world.client.delete(KINDS.ManagedClusterSetBinding, { namespace, name: namespace });
    await hasProblem('Unbound', 'ManagedClusterSetBinding');

    await fleet.apply(object(KINDS.ManagedClusterSetBinding, namespace, { spec: { clusterSet: namespace } }));
    await selects(fleet, ['prod', ...fleet.all]);
  });

  it('follows a CEL predicate on status, and add-on scores', async () => {
    const celExpressions = ['managedCluster.status.?version.kubernetes.orValue("") != "v1.20.0"'];
    const addOn = { resourceName: 'load', scoreName: 'free' };
    const spec = {
      numberOfClusters: 1,
      predicates: [{ requiredClusterSelector: { celSelector: { celExpressions } } }],
      prioritizerPolicy: { mode: 'Exact', configurations: [{ scoreCoordinate: { type: 'AddOn', addOn } }] },
    };
    const fleet = await world.fleet({ prod: 2 }, { placement: spec });
    const [first, second] = fleet.all;
    await selects(fleet, ['prod', first]);

    const [{ metadata }] = await world.apply(object(KINDS.AddOnPlacementScore, `${second}/load`));
    await world.client.patchStatus(KINDS.AddOnPlacementScore, metadata, {
      status: { scores: [{ name: 'free', value: 50 }] },
    });
    await selects(fleet, ['prod', second]);

    await world.client.patchStatus(
      KINDS.ManagedCluster,
      { name: second },
      { status: { version: { kubernetes: 'v1.20.0' } } },
    );
    await selects(fleet, ['prod', first]);
  });

  it('hands a Placement over to another scheduler', async () => {
    const fleet = await world.fleet({ prod: 2 });
    const [kept] = fleet.all;
    await editPlacement(fleet, { metadata: { annotations: { [ANNOTATIONS.schedulingDisabled]: 'true' } } });
    await eventually(async () => !(await fleet.get(KINDS.Placement, fleet.placementName)).status);

    const [decision] = await decisionsOf(fleet);
    const status = { decisions: [{ clusterName: kept, reason: 'by hand' }] };
    await world.client.updateStatus(KINDS.PlacementDecision, { ...decision, status });
    await consistently(() => selects(fleet, ['prod', kept]), { forMs: 500 });
  });

  it('never selects a new cluster that has no agent yet', async () => {
    const fleet = await world.fleet({ prod: 1 });
    const [before] = await decisionsOf(fleet);
    const name = unique('c');
    const labels = { [LABELS.clusterSet]: fleet.namespace, environment: 'prod' };
    await world.apply(
      object(KINDS.ManagedCluster, name, { metadata: { labels }, spec: { hubAcceptsClient: true } }),
    );
    await fleet.apply(placement('tolerant', [], { tolerations: [{ operator: 'Exists' }] }));

    await eventually(async () =>
      expect((await decided(fleet, 'tolerant')).groups[0].clusters).toContain(name),
    );
    expect(await fleet.get(KINDS.PlacementDecision, before.metadata.name)).toEqual(before);
  });

  it('keeps the decisions of a PlacementRule', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const matchLabels = { [LABELS.clusterSet]: fleet.namespace, environment: 'prod' };
    const picks = (names) =>
      eventually(async () => {
        const { status } = await fleet.get(KINDS.PlacementRule, 'old');
        expect(status.decisions).toEqual(
          names.map((name) => ({ clusterName: name, clusterNamespace: name })),
        );
      });

    await fleet.apply(object(KINDS.PlacementRule, 'old', { spec: { clusterSelector: { matchLabels } } }));
    await picks(fleet.clusters.prod);
    await editCluster(fleet.clusters.canary[0], { metadata: { labels: { environment: 'prod' } } });
    await picks(fleet.all);
  });
});
