import { expect, it } from 'vitest';
import { ANNOTATIONS, CLUSTER_CONDITIONS, findCondition, KINDS, LABELS, setCondition, TAINTS } from '#api';
import { renewLease } from '#sandbox/simulation/leases';
import { consistently, eventually, object, unique, useHub } from '../support/index.js';

const world = useHub({ audit: true, hub: { args: ['--sweep-interval', '1s'] } });
const { accepted, joined, available } = CLUSTER_CONDITIONS;

async function register(spec = {}) {
  const name = unique('c');
  await world.apply(object(KINDS.ManagedCluster, name, { spec: { hubAcceptsClient: true, ...spec } }));
  return name;
}

const read = (name, resource = KINDS.ManagedCluster) => world.client.get(resource, { name });
const conditionOf = (item, type) => findCondition(item?.status?.conditions, type);

async function health(name) {
  const cluster = await read(name);
  return [conditionOf(cluster, available)?.status, ...(cluster.spec.taints ?? []).map(({ key }) => key)];
}

const becomes = (name, ...expected) => eventually(async () => expect(await health(name)).toEqual(expected));

function report(name, status) {
  const update = { type: available, status, reason: 'Reported', message: '' };
  const conditions = setCondition([], update, Date.now());
  return world.client.patchStatus(KINDS.ManagedCluster, { name }, { status: { conditions } });
}

it('takes a cluster from accepted to available, to unreachable after five silent periods, and back', async () => {
  const name = await register({ leaseDurationSeconds: 1 });
  await eventually(async () => expect(await health(name)).toContain(TAINTS.unreachable));
  const cluster = await read(name);
  expect(await read(name, KINDS.Namespace)).toBeDefined();
  expect(cluster.metadata.labels[LABELS.clusterSet]).toBe('default');
  expect(conditionOf(cluster, accepted).status).toBe('True');
  expect(cluster.spec.taints[0].timeAdded).toMatch(/Z$/);

  const renewedAtMs = Date.now();
  await renewLease(world.client, name, 1);
  await becomes(name, 'True');
  expect(conditionOf(await read(name), joined).status).toBe('True');

  await becomes(name, 'Unknown', TAINTS.unreachable);
  expect(Date.now() - renewedAtMs).toBeGreaterThanOrEqual(5000);
  expect(conditionOf(await read(name), available).reason).toBe('ManagedClusterLeaseUpdateStopped');

  await renewLease(world.client, name, 1);
  await becomes(name, 'True');
});

it('makes no namespace for a cluster that is not accepted', async () => {
  const name = await register({ hubAcceptsClient: false });
  await becomes(name, undefined, TAINTS.unreachable);
  expect(await read(name, KINDS.Namespace)).toBeUndefined();
});

it("believes a status with no lease, and lets the agent's False stand while the lease is renewed", async () => {
  const name = await register();
  await report(name, 'True');
  await becomes(name, 'True');

  await report(name, 'False');
  await becomes(name, 'False', TAINTS.unavailable);
  await consistently(
    async () => {
      await renewLease(world.client, name, 60);
      expect(await health(name)).toEqual(['False', TAINTS.unavailable]);
    },
    { forMs: 500 },
  );
});

it("keeps a taint's time when its file is applied again, and renews it when the taint changes", async () => {
  const timeAdded = '2020-01-01T00:00:00Z';
  const taint = { key: 'gpu', value: 'a', effect: 'NoSelect' };
  const name = await register({ taints: [{ ...taint, timeAdded }] });
  await report(name, 'True');
  await becomes(name, 'True', 'gpu');
  const edit = (edited) => world.client.patch(KINDS.ManagedCluster, { name }, { spec: { taints: [edited] } });
  const time = async () => (await read(name)).spec.taints[0].timeAdded;

  await edit(taint);
  await eventually(async () => expect(await time()).toBe(timeAdded));
  await edit({ ...taint, value: 'b', timeAdded });
  await eventually(async () => expect(Date.parse(await time())).toBeGreaterThan(Date.parse(timeAdded)));
});

it('restores the default and global sets unless told not to', async () => {
  const selectorOf = async (name) => (await read(name, KINDS.ManagedClusterSet))?.spec.clusterSelector;
  const narrow = { selectorType: 'LabelSelector', labelSelector: { matchLabels: { a: 'b' } } };
  const edit = (name, metadata = {}) =>
    world.client.patch(KINDS.ManagedClusterSet, { name }, { metadata, spec: { clusterSelector: narrow } });
  const restored = () =>
    eventually(async () => {
      expect(await selectorOf('default')).toEqual({ selectorType: 'ExclusiveClusterSetLabel' });
      expect(await selectorOf('global')).toEqual({ selectorType: 'LabelSelector', labelSelector: {} });
    });

  await restored();
  await Promise.all([edit('default'), edit('global')]);
  await restored();
  await world.client.delete(KINDS.ManagedClusterSet, { name: 'default' });
  await restored();

  await edit('global', { annotations: { [ANNOTATIONS.autoUpdate]: 'false' } });
  await consistently(async () => expect(await selectorOf('global')).toEqual(narrow), { forMs: 500 });
});

it('says whether a set has members and whether a binding has its set', async () => {
  const name = await world.namespace();
  const reason = (resource, type, expected) =>
    eventually(async () => {
      const found = await world.client.get(resource, {
        name,
        namespace: resource.namespaced ? name : undefined,
      });
      expect(conditionOf(found, type)?.reason).toBe(expected);
    });

  await world.apply(
    object(KINDS.ManagedClusterSetBinding, `${name}/${name}`, { spec: { clusterSet: name } }),
  );
  await reason(KINDS.ManagedClusterSetBinding, 'Bound', 'ClusterSetNotFound');
  await world.apply(object(KINDS.ManagedClusterSet, name));
  await reason(KINDS.ManagedClusterSetBinding, 'Bound', 'ClusterSetBound');
  await reason(KINDS.ManagedClusterSet, 'ClusterSetEmpty', 'NoClusterMatched');
  await world.apply(
    object(KINDS.ManagedCluster, unique('c'), { metadata: { labels: { [LABELS.clusterSet]: name } } }),
  );
  await reason(KINDS.ManagedClusterSet, 'ClusterSetEmpty', 'ClustersSelected');
});

it('writes nothing about a healthy fleet through renewals, sweeps, a frozen API server and a restart', async () => {
  const fleet = await world.fleet({ prod: 3 }, { leaseDurationSeconds: 1 });
  await eventually(async () => {
    for (const name of fleet.all) expect(conditionOf(await read(name), joined)?.status).toBe('True');
    const set = await read(fleet.namespace, KINDS.ManagedClusterSet);
    expect(conditionOf(set, 'ClusterSetEmpty')?.message).toBe('3 ManagedClusters selected');
  });
  const versions = async () => {
    const kinds = [KINDS.ManagedCluster, KINDS.ManagedClusterSet, KINDS.Placement, KINDS.PlacementDecision];
    const all = (await Promise.all(kinds.map((kind) => world.client.list(kind)))).flat();
    const own = all.filter(({ metadata }) =>
      (metadata.namespace ?? metadata.name).startsWith(fleet.namespace),
    );
    return own.map(({ metadata }) => metadata.resourceVersion);
  };
  const before = await versions();
  const writes = () =>
    world.api.audit.writesBy('hub').filter(({ requestURI }) => requestURI.includes(fleet.namespace));

  world.api.service.signal('SIGSTOP');
  await consistently(() => expect(world.hub.service.pid).toBeDefined(), { forMs: 6000 });
  const writesBefore = writes().length;
  world.api.service.signal('SIGCONT');
  await consistently(async () => expect(await versions()).toEqual(before), { forMs: 3000 });

  await world.hub.service.restart();
  await consistently(async () => expect(await versions()).toEqual(before), { forMs: 2500 });
  expect(writes()).toHaveLength(writesBefore);
});
