import { beforeAll, describe, expect, it } from 'vitest';
import { ANNOTATIONS, CLUSTER_GROUP, KINDS, LABELS, type ManagedCluster, type Placement } from '#api';
import type { Policy, Resource, Unstructured } from '#api';
import { KubeClient, requestToken } from '#kube';
import { HUB_NAMESPACE, install, runPod, type Pod } from '../support/charts.js';
import { binding, configMapPolicy, eventually, isWaiting, object, placement } from '../support/index.js';
import { tranche, useWorld } from '../support/index.js';

const world = useWorld({ users: { viewer: [], author: [], approver: [] } });
const as = (user: string) => world.client.withToken(world.api.token(user));
const forbidden = (call: Promise<unknown>, message = /forbidden/) =>
  expect(call).rejects.toMatchObject({ status: 403, message: expect.stringMatching(message) });
const create = (client: KubeClient, item: Unstructured) =>
  client.create(KINDS[item.kind as keyof typeof KINDS], item);
const setBinding = (name: string) =>
  object(KINDS.ManagedClusterSetBinding, `team/${name}`, { spec: { clusterSet: name } });
const manual = { rolloutStrategy: { type: 'ManualPerGroup' } } as const;
const replicaOn = (cluster: string) => ({ namespace: cluster, name: 'team.web' });
const rolloutIn = (namespace: string) => ({ namespace, name: 'policy-web' });

function grant(user: string, name: string, rules?: object[]): Unstructured[] {
  const body = { roleRef: { kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name: user }] };
  return rules
    ? [object(KINDS.ClusterRole, name, { rules }), object(KINDS.ClusterRoleBinding, name, body)]
    : [object(KINDS.RoleBinding, `team/${user}`, body)];
}

let hub: Pod;
let agent: KubeClient;

beforeAll(async () => {
  const bind = { apiGroups: [CLUSTER_GROUP], resources: ['managedclustersets/bind'], verbs: ['create'] };
  await world.apply(
    ...['team', 'other'].map((name) => object(KINDS.Namespace, name)),
    ...['ours', 'theirs'].map((name) => object(KINDS.ManagedClusterSet, name, { spec: {} })),
  );
  await install(world.api, 'tranche-hub', { redis: { mode: 'none' }, policyNamespaces: ['team'] });
  await world.apply(
    ...['viewer', 'author', 'approver'].flatMap((user) => grant(user, `tranche:${user}`)),
    ...grant('author', 'bind-ours', [{ ...bind, resourceNames: ['ours'] }]),
    configMapPolicy('other/web', { colour: 'red' }, manual),
  );
  const join = (name: string, set: string) =>
    tranche([
      ...['join', name, '--kubeconfig', world.api.kubeconfig(), '--print', 'kubeconfig'],
      ...['--cluster-set', set, '-l', 'environment=prod'],
    ]);
  const [joined] = await Promise.all([join('c1', 'ours'), join('c2', 'ours'), join('c3', 'theirs')]);
  agent = world.client.withToken(/token: (\S+)/.exec(joined.stdout)![1]!);
  hub = await runPod(world, world.api, 'tranche-hub');

  const web = configMapPolicy('team/web', { colour: 'blue' }, manual);
  const tolerant = placement('team/fleet', ['prod'], { tolerations: [{ operator: 'Exists' }] });
  for (const item of [setBinding('ours'), tolerant, web, binding(web, 'fleet')])
    await create(as('author'), item);
  await eventually(async () => isWaiting(await world.client.get<Policy>(KINDS.Policy, replicaOn('c2'))));
  await eventually(async () => isWaiting(await world.client.get<Policy>(KINDS.Policy, replicaOn('c1'))));
});

describe('the hub', () => {
  const asHub = () => world.client.impersonating(`system:serviceaccount:${HUB_NAMESPACE}:tranche-hub`);

  it('reads Secrets and acts as service accounts only in the namespaces listed', async () => {
    const own = world.client.withToken(await world.api.serviceAccountToken(HUB_NAMESPACE, 'tranche-hub'));
    expect(await own.list(KINDS.Secret, { namespace: 'team' })).toEqual([]);
    await forbidden(own.list(KINDS.Secret, { namespace: 'other' }));
    await forbidden(own.list(KINDS.Secret, { namespace: 'kube-system' }));
    await forbidden(
      own.impersonating('system:serviceaccount:kube-system:any').request({ path: '/version' }),
      /impersonate/,
    );
  });

  it('keeps what templates read in its own namespace alone, where it can list no Secret', async () => {
    const kept = { namespace: HUB_NAMESPACE, name: 'tranche-inputs-a' };
    await create(asHub(), object(KINDS.Secret, `${HUB_NAMESPACE}/${kept.name}`));
    expect(await asHub().get(KINDS.Secret, kept)).toBeDefined();
    await forbidden(create(asHub(), object(KINDS.Secret, `other/${kept.name}`)), /Opaque/);
    await forbidden(asHub().list(KINDS.Secret, { namespace: HUB_NAMESPACE }));
  });

  it('cannot make Secrets but its keys, write roles, or delete clusters and namespaces', async () => {
    const token = {
      type: 'kubernetes.io/service-account-token',
      metadata: { annotations: { 'kubernetes.io/service-account.name': 'any' } },
    };
    await forbidden(create(asHub(), object(KINDS.Secret, 'other/policy-encryption-key', token)), /Opaque/);
    await forbidden(create(asHub(), object(KINDS.Secret, 'other/any')), /Opaque/);
    await forbidden(
      create(asHub(), object(KINDS.ControllerRevision, 'other/any', { revision: 1, data: {} })),
      /tranche-/,
    );
    await forbidden(create(asHub(), object(KINDS.ClusterRole, 'any')));
    await forbidden(asHub().delete(KINDS.ManagedCluster, { name: 'c1' }));
    await forbidden(asHub().delete(KINDS.Namespace, { name: 'c1' }));
  });
});

describe('an audit record', () => {
  it('is written by the hub, read by a viewer, and changed by nobody else', async () => {
    const kind = KINDS.RolloutRecord;
    const record = await eventually(async () => {
      const [first] = await as('viewer').list(kind, { namespace: 'team' });
      expect(first).toBeDefined();
      return first!;
    });
    const forgery = { spec: { revision: 'another' } };
    for (const user of ['author', 'approver']) {
      await forbidden(as(user).patch(kind, record.metadata, forgery));
      await forbidden(as(user).delete(kind, record.metadata));
    }
    await world.apply(
      ...grant('clerk', 'records', [
        { apiGroups: ['tranche.dev'], resources: [kind.plural], verbs: ['patch'] },
      ]),
    );
    const clerk = world.client.impersonating('clerk');
    await eventually(() => forbidden(clerk.patch(kind, record.metadata, forgery), /only the hub/));
  });
});

describe('an agent', () => {
  const lease = (name: string) => object(KINDS.Lease, name);
  const report = { status: { compliant: 'Compliant' } };
  const ask = (namespace: string, lifetimeSeconds: number) =>
    requestToken(agent, { account: { namespace, name: 'tranche-agent' }, lifetimeSeconds });

  it("reads its own replicas, key and cluster, and nobody else's", async () => {
    expect(await agent.list(KINDS.Policy, { namespace: 'c1' })).toHaveLength(1);
    expect(await agent.get(KINDS.Secret, { namespace: 'c1', name: 'policy-encryption-key' })).toBeUndefined();
    expect(await agent.get(KINDS.ManagedCluster, { name: 'c1' })).toBeDefined();
    await forbidden(agent.get(KINDS.Policy, replicaOn('c2')));
    await forbidden(agent.list(KINDS.Policy, { namespace: 'team' }));
    await forbidden(agent.get(KINDS.Secret, { namespace: 'c2', name: 'policy-encryption-key' }));
    await forbidden(agent.list(KINDS.Secret, { namespace: 'c1' }));
    await forbidden(agent.list(KINDS.ManagedCluster));
  });

  it("writes its own status, lease and token, and nobody else's", async () => {
    await agent.patchStatus(KINDS.Policy, replicaOn('c1'), report);
    await create(agent, lease('c1/managed-cluster-lease'));
    await ask('c1', 3600);
    await forbidden(agent.patchStatus(KINDS.Policy, replicaOn('c2'), report));
    await forbidden(agent.updateStatus(KINDS.ManagedCluster, object(KINDS.ManagedCluster, 'c2')));
    await forbidden(create(agent, lease('c2/managed-cluster-lease')));
    await forbidden(create(agent, lease('c1/another')), /no Lease but/);
    await forbidden(ask('c2', 3600));
    await forbidden(ask('c1', 365 * 86_400), /at most/);
  });

  it('cannot release itself, not through its status either', async () => {
    const release = {
      metadata: { annotations: { [ANNOTATIONS.waiting]: null } },
      spec: { remediationAction: 'enforce' },
    };
    await forbidden(agent.patch(KINDS.Policy, replicaOn('c1'), release));
    await forbidden(agent.delete(KINDS.Policy, replicaOn('c1')));
    await forbidden(agent.patch(KINDS.PolicyRollout, rolloutIn('team'), { spec: { paused: false } }));
    const stored = await agent.patchStatus<Policy>(KINDS.Policy, replicaOn('c1'), release);
    expect([isWaiting(stored), stored.spec.remediationAction]).toEqual([true, 'inform']);
  });

  it('cannot change its labels or taints, not through its status either', async () => {
    const labels = { environment: 'canary', [LABELS.clusterSet]: 'theirs' };
    await forbidden(agent.patch(KINDS.ManagedCluster, { name: 'c1' }, { metadata: { labels } }));
    const stored = await eventually(async () => {
      const cluster = (await agent.get<ManagedCluster>(KINDS.ManagedCluster, { name: 'c1' }))!;
      const spec = { taints: [{ key: 'mine', effect: 'NoSelect' as const }] };
      return agent.updateStatus(KINDS.ManagedCluster, {
        ...cluster,
        metadata: { ...cluster.metadata, labels },
        spec,
      });
    });
    expect(stored.metadata.labels).toEqual({ environment: 'prod', [LABELS.clusterSet]: 'ours' });
    expect(JSON.stringify(stored.spec)).not.toContain('mine');
  });
});

describe('an author', () => {
  it('cannot bind a set without managedclustersets/bind', async () => {
    for (const name of ['theirs', 'global']) {
      await forbidden(create(as('author'), setBinding(name)), /managedclustersets\/bind/);
    }
  });

  it('reaches no cluster of a set that is not bound', async () => {
    const spec = { clusterSets: ['theirs'], tolerations: [{ operator: 'Exists' }] };
    const { metadata } = await create(as('author'), placement('team/wider', ['prod'], spec));
    await eventually(async () => {
      const { status } = (await world.client.get<Placement>(KINDS.Placement, metadata))!;
      expect(status).toMatchObject({ numberOfSelectedClusters: 0, conditions: expect.anything() });
    });
    expect(await world.client.list(KINDS.Policy, { namespace: 'c3' })).toEqual([]);
  });

  it.each<Resource>([
    KINDS.PlacementRule,
    KINDS.PlacementDecision,
    KINDS.PolicyAutomation,
    KINDS.PolicyRollout,
  ])('cannot make a $kind', (resource) => forbidden(create(as('author'), object(resource, 'team/any'))));

  it('cannot write a status, a cluster or an order', async () => {
    const [decision] = await as('author').list(KINDS.PlacementDecision, { namespace: 'team' });
    await forbidden(as('author').patchStatus(KINDS.PlacementDecision, decision!.metadata, {}));
    await forbidden(as('author').patchStatus(KINDS.Policy, { namespace: 'team', name: 'web' }, {}));
    await forbidden(as('author').patch(KINDS.ManagedCluster, { name: 'c3' }, {}));
    await forbidden(as('author').patch(KINDS.PolicyRollout, rolloutIn('team'), {}));
  });

  it('cannot write a replica', async () => {
    const labelled = configMapPolicy('team/other.web', {});
    labelled.metadata.labels = { [LABELS.rootPolicy]: 'other.web' };
    await forbidden(create(as('author'), labelled), /marks a replica/);
    await forbidden(create(as('author'), configMapPolicy('c3/team.web', {})));
    await world.client.create(KINDS.Policy, labelled, { dryRun: true });
  });

  it('may name a service account only with the right to use it', async () => {
    const named = configMapPolicy('team/named', {}, { hubTemplateOptions: { serviceAccountName: 'reader' } });
    await forbidden(create(as('author'), named), /use or impersonate/);
    const stored = await create(world.client, named);
    await forbidden(
      as('author').patch(KINDS.Policy, stored.metadata, { spec: { 'policy-templates': [] } }),
      /use or/,
    );
    const use = {
      apiGroups: [''],
      resources: ['serviceaccounts'],
      resourceNames: ['reader'],
      verbs: ['use'],
    };
    await world.apply(...grant('author', 'use-reader', [use]));
    await eventually(() =>
      as('author').patch(KINDS.Policy, stored.metadata, { spec: { 'policy-templates': [] } }),
    );
  });
});

describe('orders', () => {
  const rest = async (user: string, namespace: string, order?: string) => {
    const url = `${hub.url}/api/v1/namespaces/${namespace}/rollouts/policy-web${order ? `/${order}` : ''}`;
    const headers = { authorization: `Bearer ${world.api.token(user)}`, 'content-type': 'application/json' };
    return (await fetch(url, order ? { method: 'POST', headers, body: '{}' } : { headers })).status;
  };
  const order = (spec: object) => as('approver').patch(KINDS.PolicyRollout, rolloutIn('team'), { spec });

  it('a viewer reads, and changes nothing', async () => {
    expect([await rest('viewer', 'team'), await rest('viewer', 'team', 'pause')]).toEqual([200, 403]);
    await forbidden(as('viewer').patch(KINDS.Policy, { namespace: 'team', name: 'web' }, {}));
    const status = await tranche([
      'status',
      'web',
      '-n',
      'team',
      '--kubeconfig',
      world.api.kubeconfig('viewer'),
    ]);
    expect(status).toMatchObject({ code: 0, stdout: expect.stringContaining('prod') });
  });

  it.each(['viewer', 'author', 'approver'])(
    "the %s cannot see or touch another namespace's rollout",
    async (user) => {
      expect([await rest(user, 'other'), await rest(user, 'other', 'pause')]).toEqual([403, 403]);
      await forbidden(as(user).patch(KINDS.PolicyRollout, rolloutIn('other'), { spec: { paused: true } }));
    },
  );

  it('an approver releases a wave, and cannot edit the policy or the record', async () => {
    await forbidden(as('approver').patch(KINDS.Policy, { namespace: 'team', name: 'web' }, {}));
    await forbidden(as('approver').patchStatus(KINDS.PolicyRollout, rolloutIn('team'), {}));
    await forbidden(
      as('approver').patch(KINDS.PolicyRollout, rolloutIn('team'), { metadata: { ownerReferences: null } }),
      /owner/,
    );
    const flags = ['-n', 'team', '--kubeconfig', world.api.kubeconfig('approver')];
    expect(await tranche(['approve', 'web', 'prod', ...flags])).toMatchObject({ code: 0 });
    await eventually(async () => !isWaiting(await world.client.get<Policy>(KINDS.Policy, replicaOn('c1'))));
  });

  it("nobody signs in another's name, and others' signatures may stay", async () => {
    const approval = { group: 'any', rolloutUID: 'any', by: 'admin' };
    await forbidden(order({ approvals: [approval] }), /by: approver/);
    await forbidden(order({ paused: true, pauseOrder: { by: 'admin' } }), /by: approver/);
    await forbidden(order({ retry: { rolloutUID: 'any', by: 'admin' } }), /by: approver/);
    await world.client.patch(KINDS.PolicyRollout, rolloutIn('team'), {
      spec: { approvals: [approval], pauseOrder: { by: 'admin' } },
    });
    await order({ paused: true, approvals: [approval, { ...approval, by: 'approver' }] });
  });
});
