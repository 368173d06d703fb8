import { expect, it } from 'vitest';
import {
  KINDS,
  LABELS,
  POLICY_GROUP,
  PRUNE_FINALIZER,
  type ConfigMap,
  type KubeObject,
  type Policy,
} from '#api';
import { customResourceDefinitions } from '#api/schemas';
import { Informer } from '#kube';
import { markAvailable, registerCluster, type Cluster } from '#sandbox';
import { install, runPod, uninstall } from '../support/charts.js';
import { binding, consistently, eventually, kubectl, mustHave, object, perGroup } from '../support/index.js';
import { placement, policy, tranche, useWorld } from '../support/index.js';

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
async function installOlderCrds(cluster: Cluster) {
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const older = customResourceDefinitions()
    .filter(({ spec }) => spec.group !== 'tranche.dev')
    .map((crd) => ({
      ...crd,
      spec: {
        ...crd.spec,
        versions: crd.spec.versions.map((each) => ({ ...each, schema: { openAPIV3Schema: open } })),
      },
    }));
  await Promise.all(
    older.map((crd) => cluster.client.create(KINDS.CustomResourceDefinition, crd, { fieldManager: 'ocm' })),
  );
  await kubectl(cluster, ['wait', '--for=condition=Established', 'crd', '--all']);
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

it("adopts OCM's replicas and objects in turn, downgrades and prunes nothing, and can be taken off again", async () => {
  const managed = await world.managed('canary', { crds: false });
  const [created] = await Promise.all([leaveAsOcmCluster(managed, 'canary'), leaveAsOcmHub()]);
  const before = await Promise.all(CLUSTERS.map(replicaOn));
  const live = () => managed.client.get<ConfigMap>(KINDS.ConfigMap, WORKLOAD);

  await Promise.all([upgradeCrds(world.api), upgradeCrds(managed)]);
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

  await install(world.api, 'tranche-hub', { placement: 'external', redis: { mode: 'none' } });
  const hub = await runPod(world, world.api, 'tranche-hub');
  const rollout = () => world.client.get(KINDS.PolicyRollout, { namespace: 'policies', name: 'policy-web' });
  await eventually(async () =>
    expect(await rollout()).toMatchObject({ status: { reason: 'WaitingForClusters' } }),
  );
  await consistently(async () => expect(await replicaOn('prod')).toEqual(before[1]));

  const flags = ['--kubeconfig', world.api.kubeconfig(), '--cluster-kubeconfig', managed.kubeconfig()];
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

  await Promise.all([agent.service.stop(), hub.service.stop()]);
  await Promise.all([uninstall(managed, 'tranche-agent'), uninstall(world.api, 'tranche-hub')]);
  expect(await kubectl(managed, ['delete', 'crd', '--all', '--timeout=60s'])).toMatchObject({ code: 0 });
  expect((await live())?.metadata.uid).toBe(created.metadata.uid);
});
