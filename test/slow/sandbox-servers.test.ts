import { expect, it } from 'vitest';
import { ANNOTATIONS, CLUSTER_LEASE_NAME, KINDS, LABELS } from '#api';
import { configMapPolicy, consistently, eventually, kubectl, object, useWorld } from '../support/index.js';

const world = useWorld({ users: { alice: ['readers', 'others'], bob: [] }, audit: true });

it('gives users and service accounts only what RBAC grants them', async () => {
  const namespace = await world.namespace();
  const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list'] }];
  await world.apply(
    object(KINDS.Role, `${namespace}/read`, { rules }),
    object(KINDS.RoleBinding, `${namespace}/read`, {
      roleRef: { kind: 'Role', name: 'read' },
      subjects: [
        { kind: 'Group', name: 'readers' },
        { kind: 'ServiceAccount', name: 'robot', namespace },
      ],
    }),
  );
  const listAs = (token) => world.client.withToken(token).list(KINDS.ConfigMap, { namespace });

  expect(await eventually(() => listAs(world.api.token('alice')))).toEqual([]);
  expect(await listAs(await world.api.serviceAccountToken(namespace, 'robot'))).toEqual([]);
  await expect(listAs(world.api.token('bob'))).rejects.toMatchObject({ status: 403 });
});

it("counts a user's writes in the audit log", async () => {
  const asHub = world.client.withToken(world.api.token('hub'));
  await asHub.create(KINDS.ConfigMap, object(KINDS.ConfigMap, 'default/tried'), { dryRun: true });
  await asHub.create(KINDS.ConfigMap, object(KINDS.ConfigMap, 'default/counted'));

  await eventually(() =>
    expect(world.api.audit.writesBy('hub')).toMatchObject([
      { verb: 'create', objectRef: { name: 'counted' } },
    ]),
  );
});

it('collects what a deleted object owned, of our kinds too', async () => {
  const namespace = await world.namespace();
  const [{ apiVersion, kind, metadata }] = await world.apply(configMapPolicy(`${namespace}/owner`, {}));
  const owned = object(KINDS.ConfigMap, `${namespace}/owned`);
  owned.metadata.ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  await world.apply(owned);
  await world.client.delete(KINDS.Policy, metadata);
  await eventually(async () => !(await world.client.get(KINDS.ConfigMap, owned.metadata)));
});

it('simulates agents that echo stamps, renew leases and can fall silent', async () => {
  const fleet = await world.fleet({ prod: 1 });
  const [cluster] = fleet.all;
  const deliver = (stamp) => {
    const replica = configMapPolicy(`${cluster}/web`, {});
    const name = `${fleet.namespace}.web`;
    const annotations = { [ANNOTATIONS.lastReplicated]: stamp, ticket: 'CHG-1' };
    Object.assign(replica.metadata, { name, labels: { [LABELS.rootPolicy]: name }, annotations });
    return world.apply(replica);
  };
  const report = async () => (await fleet.replica('web', cluster)).status;

  await deliver('first');
  await eventually(async () =>
    expect(await report()).toMatchObject({ lastReplicated: 'first', compliant: 'Compliant' }),
  );
  expect((await report()).annotations).toEqual({ ticket: 'CHG-1' });
  await eventually(() => fleet.get(KINDS.Lease, CLUSTER_LEASE_NAME, cluster));

  fleet.agents.disconnect(cluster);
  await deliver('second');
  await consistently(async () => (await report()).lastReplicated === 'first', { forMs: 300 });
  fleet.agents.connect(cluster);
  await eventually(async () => (await report()).lastReplicated === 'second');
});

it('restarts an API server at its address, with its data', async () => {
  const namespace = await world.namespace();
  await world.api.service.restart();
  expect(await kubectl(world.api, ['get', 'namespace', namespace, '-o', 'name'])).toMatchObject({
    stdout: `namespace/${namespace}\n`,
  });
});
