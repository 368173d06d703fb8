import { expect, it, vi } from 'vitest';
import {
  CUSTOM_KINDS,
  KINDS,
  LABELS,
  POLICY_GROUP,
  PRUNE_FINALIZER,
  type ConfigMap,
  type KubeObject,
  type Policy,
} from '#api';
import { Informer } from '#kube';
import { MEMBERSHIP } from '#protocol/gateway';
import { markAvailable, registerCluster, type Cluster } from '#sandbox';
import { run, type AdoptFlags } from '../../apps/cli/src/commands/adopt/run.js';
import type { Deployment } from '../../apps/cli/src/commands/adopt/site.js';
import { install, runPod, uninstall } from '../support/charts.js';
import { binding, consistently, eventually, kubectl, mustHave, object, perGroup } from '../support/index.js';
import { placement, policy, tranche, useWorld } from '../support/index.js';
import { ADD_ON, AddOnStandIn, APPLIED_WORK, CONTROLLER, serve, WORK } from '../support/ocm-add-on.js';

// Follows docs/from-ocm.md. OCM's controllers do not run: the test writes what they would have left.

const world = useWorld({ crds: false });
const CLUSTERS = ['canary', 'prod'];
const GROUPS = [POLICY_GROUP, 'apps.open-cluster-management.io', 'tranche.dev'];
const WORKLOAD = { namespace: 'default', name: 'web' };

const workload = object(KINDS.ConfigMap, 'default/web', { data: { colour: 'blue' } });
const template = mustHave('web', [workload], { pruneObjectBehavior: 'DeleteIfCreated' });
const root = policy('policies/web', [template]);
const replicaOn = (cluster: string) =>
  world.client.get<Policy>(KINDS.Policy, { namespace: cluster, name: 'policies.web' });

function ocmLabels(cluster: string) {
  return { [LABELS.clusterName]: cluster, [LABELS.clusterNamespace]: cluster };
}

function ocmReplica(cluster: string) {
  const labels = { ...ocmLabels(cluster), [LABELS.rootPolicy]: 'policies.web' };
  return object(KINDS.Policy, `${cluster}/policies.web`, { metadata: { labels }, spec: root.spec });
}

/** The same kinds as Tranche's, under another owner and with other schemas. */
function installOlderCrds(cluster: Cluster) {
  const shared = Object.values(CUSTOM_KINDS).filter(
    ({ apiVersion }) => !apiVersion.startsWith('tranche.dev'),
  );
  return serve(cluster, [...shared, WORK, APPLIED_WORK, ADD_ON]);
}

async function leaveAsOcmHub() {
  await installOlderCrds(world.api);
  const decisionGroups = CLUSTERS.map((name, index) => ({
    decisionGroupIndex: index,
    decisionGroupName: name,
    decisions: [`fleet-decision-${index + 1}`],
    clusterCount: 1,
  }));
  await world.apply(object(KINDS.Namespace, 'policies'), root, binding(root, 'fleet'));
  const [placed] = await world.apply(placement('policies/fleet', CLUSTERS));
  const conditions = [
    {
      type: 'PlacementSatisfied',
      status: 'True',
      reason: 'AllDecisionsScheduled',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    },
  ];
  await world.client.patchStatus(KINDS.Placement, placed!.metadata, {
    status: { numberOfSelectedClusters: CLUSTERS.length, decisionGroups, conditions },
  });
  await Promise.all(
    CLUSTERS.map(async (name, index) => {
      await registerCluster(world.client, { name, labels: { environment: name } });
      await markAvailable(world.client, name);
      const labels = {
        [LABELS.placement]: 'fleet',
        [LABELS.decisionGroupIndex]: String(index),
        [LABELS.decisionGroupName]: name,
      };
      const [decision, replica] = await world.apply(
        object(KINDS.PlacementDecision, `policies/fleet-decision-${index + 1}`, { metadata: { labels } }),
        ocmReplica(name),
      );
      const decisions = [{ clusterName: name, reason: '' }];
      await world.client.patchStatus(KINDS.PlacementDecision, decision!.metadata, { status: { decisions } });
      await world.client.patchStatus(KINDS.Policy, replica!.metadata, { status: { compliant: 'Compliant' } });
    }),
  );
}

/** Resolves to the workload, as OCM's agent created and recorded it. */
async function leaveAsOcmCluster(cluster: Cluster, name: string) {
  await installOlderCrds(cluster);
  const [, created, copy] = await cluster.apply([object(KINDS.Namespace, name), workload, ocmReplica(name)]);
  const { apiVersion, kind, metadata } = copy!;
  const [local] = await cluster.apply([
    object(KINDS.ConfigurationPolicy, `${name}/web`, {
      metadata: {
        labels: { ...ocmLabels(name), [LABELS.policy]: 'policies.web' },
        finalizers: [PRUNE_FINALIZER],
        ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
      },
      spec: { ...(template.objectDefinition.spec as object), remediationAction: 'enforce' },
    }),
  ]);
  const related = {
    object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: WORKLOAD },
    compliant: 'Compliant',
    reason: 'Resource found as expected',
    properties: { createdByPolicy: true, uid: created!.metadata.uid },
  };
  await cluster.client.patchStatus(KINDS.ConfigurationPolicy, local!.metadata, {
    status: { compliant: 'Compliant', relatedObjects: [related] },
  });
  return created!;
}

async function upgradeCrds(cluster: Cluster) {
  const { stdout } = await tranche(['crds', '--group', ...GROUPS]);
  const applied = await kubectl(cluster, ['apply', '--server-side', '--force-conflicts', '-f', '-'], {
    stdin: stdout,
  });
  expect(applied).toMatchObject({ code: 0 });
}

/** In this process, since each start of the command costs seconds. Resolves to what it prints. */
async function adopt(cluster: Cluster, flags: Partial<AdoptFlags> = {}) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const connection = { kubeconfig: world.api.kubeconfig(), clusterKubeconfig: cluster.kubeconfig() };
  try {
    await run('canary', { ...connection, timeout: '0s', ...flags });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

const timeOut = (reason: RegExp) => ({ exitCode: 3, message: expect.stringMatching(reason) });

async function stopAddOn(managed: Cluster, flags: string[]) {
  const addOn = new AddOnStandIn(world.api, managed, 'canary');
  await addOn.install();
  const replicas = async () =>
    (await managed.client.get<Deployment>(KINDS.Deployment, CONTROLLER))?.spec.replicas;

  const untouched = [await addOn.work(), await world.client.get(ADD_ON, addOn.ref)];
  await expect(adopt(world.api)).rejects.toThrow('is not canary');
  expect((await adopt(managed, { dryRun: true })).match(/^to do/gm)).toHaveLength(5);
  const [own] = await world.apply(object(APPLIED_WORK, '0a1b2c-addon-governance-policy-framework-deploy-0'));
  await expect(adopt(managed)).rejects.toThrow("Adopt the hub's own cluster first");
  await world.client.delete(APPLIED_WORK, own!.metadata);
  expect([await addOn.work(), await world.client.get(ADD_ON, addOn.ref)]).toEqual(untouched);

  await expect(adopt(managed)).rejects.toMatchObject(timeOut(/has not applied .* may be offline/));
  await addOn.reportApplied();
  await expect(adopt(managed)).rejects.toMatchObject(timeOut(/still belongs to ManifestWork/));
  expect([await addOn.work(), await replicas()]).toMatchObject([{ metadata: addOn.workRef }, 1]);

  await addOn.setOwners(null);
  expect(await tranche(['adopt', 'canary', ...flags])).toMatchObject({ code: 0 });
  expect([await addOn.work(), await replicas()]).toEqual([undefined, 0]);
  expect((await adopt(managed)).match(/^done/gm)).toHaveLength(5);
}

function reportAsKlusterlet(name: string) {
  const status = { capacity: { cpu: '8' }, clusterClaims: [{ name: 'id.k8s.io', value: 'one' }] };
  return world.client.patchStatus(
    KINDS.ManagedCluster,
    { name },
    { status },
    { fieldManager: 'registration' },
  );
}

/** OCM's agent would prune for a copy that has no replica, and could for a replica that waits. */
async function refusesToPrune(managed: Cluster) {
  const moveTo = (transport: string | null) =>
    world.client.patch(
      KINDS.ManagedCluster,
      { name: 'canary' },
      { metadata: { annotations: { [MEMBERSHIP.transport]: transport } } },
    );
  await moveTo('gateway');
  await expect(adopt(managed, { back: true })).rejects.toThrow('canary uses a gateway');
  await moveTo(null);

  const stray = policy('canary/policies.stray', []);
  stray.metadata.labels = { [LABELS.rootPolicy]: 'policies.stray' };
  stray.metadata.annotations = { 'tranche.dev/waiting': 'true' };
  await managed.apply([stray]);
  await expect(adopt(managed, { back: true })).rejects.toThrow('holds policies.stray with no replica');
  await eventually(() => world.client.create(KINDS.Policy, stray));
  await expect(adopt(managed, { back: true })).rejects.toThrow('waits at inform with policies.stray');
  for (const { client } of [world, managed]) await client.delete(KINDS.Policy, stray.metadata);
}

async function giveBack(managed: Cluster) {
  const { client } = managed;
  const local = { namespace: 'canary', name: 'web' };
  const history = [{ lastTimestamp: '2026-01-01T00:00:00Z' }];
  await client.patchStatus(KINDS.ConfigurationPolicy, local, { status: { history } });
  await refusesToPrune(managed);
  await expect(adopt(managed, { back: true })).rejects.toMatchObject(timeOut(/has no replicas/));
  const addOn = await world.client.get(ADD_ON, { namespace: 'canary', name: CONTROLLER.name });
  expect(addOn?.metadata.annotations).not.toHaveProperty('policy-addon-pause');
  expect(await client.get(KINDS.ConfigurationPolicy, local)).toMatchObject({
    status: { history: [{ lastTimestamp: '2026-01-01T00:00:00.000000Z' }] },
  });
  const lease = await world.client.get(KINDS.Lease, { namespace: 'canary', name: 'managed-cluster-lease' });
  expect(lease?.metadata.annotations).toBeUndefined();
  await client.patch(KINDS.Deployment, CONTROLLER, { spec: { replicas: 1 } });
  expect(await adopt(managed, { back: true })).toContain('have canary again');
}

it("adopts OCM's replicas and objects in turn, downgrades and prunes nothing, and can be taken off again", async () => {
  const managed = await world.managed('canary', { crds: false });
  const [created] = await Promise.all([leaveAsOcmCluster(managed, 'canary'), leaveAsOcmHub()]);
  const before = await Promise.all(CLUSTERS.map(replicaOn));
  const live = () => managed.client.get<ConfigMap>(KINDS.ConfigMap, WORKLOAD);

  const { stdout: advice } = await tranche(['doctor', '--kubeconfig', world.api.kubeconfig()]);
  expect(advice).toContain('tranche crds --group');
  expect(advice).not.toMatch(/--group.* cluster\.open-cluster/);
  await upgradeCrds(world.api);
  await eventually(async () => {
    const stored = await world.client.patch<Policy>(KINDS.Policy, root.metadata, { spec: perGroup() });
    expect(stored.spec.rolloutStrategy).toBeDefined();
  });
  const actions = new Set<unknown>();
  const watches = [
    new Informer<KubeObject>(world.client, KINDS.Policy),
    new Informer<KubeObject>(managed.client, KINDS.ConfigurationPolicy),
  ];
  for (const watch of watches) {
    watch.onChange((next) => actions.add((next as Policy | undefined)?.spec.remediationAction ?? 'deleted'));
    world.sandbox.defer(() => watch.stop());
    await watch.start().synced;
  }

  await install(world.api, 'tranche-hub', {
    placement: 'external',
    redis: { mode: 'none' },
    extraArgs: ['--propagated-metrics'],
  });
  const hub = await runPod(world, world.api, 'tranche-hub');
  const rollout = () => world.client.get(KINDS.PolicyRollout, { namespace: 'policies', name: 'policy-web' });
  await eventually(async () =>
    expect(await rollout()).toMatchObject({ status: { reason: 'WaitingForClusters' } }),
  );
  await consistently(async () => expect(await replicaOn('prod')).toEqual(before[1]));

  const flags = ['--kubeconfig', world.api.kubeconfig(), '--cluster-kubeconfig', managed.kubeconfig()];
  await stopAddOn(managed, flags);
  const facts = await reportAsKlusterlet('canary');
  expect(await tranche(['join', 'canary', ...flags])).toMatchObject({ code: 0 });
  await install(managed, 'tranche-agent', { clusterName: 'canary' });
  const agent = await runPod(world, managed, 'tranche-agent');
  await eventually(async () =>
    expect((await replicaOn('prod'))?.metadata.annotations).toHaveProperty(['tranche.dev/revision']),
  );

  const after = await Promise.all(CLUSTERS.map(replicaOn));
  expect(after.map((replica) => replica?.metadata.uid)).toEqual(
    before.map((replica) => replica?.metadata.uid),
  );
  expect([...actions]).toEqual(['enforce']);
  expect(await live()).toEqual(created);
  expect(
    await managed.client.get(KINDS.ConfigurationPolicy, { namespace: 'canary', name: 'web' }),
  ).toMatchObject({
    status: { relatedObjects: [{ properties: { createdByPolicy: true, uid: created.metadata.uid } }] },
  });
  await managed.client.patch(KINDS.ConfigMap, WORKLOAD, { data: { colour: 'drifted' } });
  await eventually(async () => (await live())?.data?.colour === 'blue');

  expect(await world.client.get(KINDS.ManagedCluster, { name: 'canary' })).toEqual(facts);
  await eventually(async () =>
    expect(await (await fetch(`${hub.url}/metrics`)).text()).toContain(
      'policy_governance_info{type="propagated",policy="web",policy_namespace="policies",cluster_namespace="canary"} 0',
    ),
  );

  await expect(adopt(managed, { back: true })).rejects.toThrow('helm uninstall');
  await Promise.all([agent.service.stop(), hub.service.stop()]);
  await Promise.all([uninstall(managed, 'tranche-agent'), uninstall(world.api, 'tranche-hub')]);
  await giveBack(managed);
  expect(await kubectl(managed, ['delete', 'crd', '--all', '--timeout=60s'])).toMatchObject({ code: 0 });
  expect((await live())?.metadata.uid).toBe(created.metadata.uid);
});
