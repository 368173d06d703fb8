import { beforeAll, describe, expect, it } from 'vitest';
import { findCondition, isWaiting, KINDS, stampOf, type ConfigMap } from '#api';
import { readAssignment } from '#protocol';
import { startAgent, startCluster, startHub, type Cluster } from '#sandbox';
import { Fleet } from '../support/fleet.js';
import { consistently, eventually, mustHave, object, perGroup, policy, useWorld } from '../support/index.js';
import { releasedBin, releasedCrds } from '../support/released.js';

const world = useWorld();
const SOAK = perGroup({ minSuccessTime: '1s' });
let bin: string;
/** It has 0.1.0's CRDs, which drop the fields that came later. It is 0.1.0's hub, and a managed cluster. */
let old: Cluster;

beforeAll(async () => {
  bin = await releasedBin('0.1.0');
  old = await startCluster(world.sandbox, { name: 'old', etcd: world.etcd, crds: false });
  await old.apply(await releasedCrds('0.1.0'));
  await eventually(() => old.client.list(KINDS.PolicyRollout));
});

/** One hub runs at a time: each one's cluster is managed by the other, whose copies it would take for orphans. */
function useHub(start: () => ReturnType<typeof startHub>) {
  beforeAll(async () => {
    const hub = await start();
    return () => hub.service.stop();
  });
}

/** A canary and a prod cluster with real agents. Each has its ConfigMaps in a namespace of its own name. */
async function fleetOf(hub: Cluster, managed: Cluster, agentBin?: string) {
  const fleet = new Fleet(hub, { script: false });
  world.sandbox.defer(() => fleet.agents.stop());
  await fleet.create({ canary: 1, prod: 1 });
  const start = (clusterName: string, bin?: string) =>
    startAgent(world.sandbox, {
      clusterName,
      hubKubeconfig: hub.kubeconfig('agent'),
      kubeconfig: managed.kubeconfig('agent'),
      bin,
    });
  const agents = await Promise.all(fleet.all.map((name) => start(name, agentBin)));
  await fleet.placed();

  const deploy = (names: string[], spec: object = SOAK) => {
    const configMaps = names.map((name) =>
      object(KINDS.ConfigMap, `{{hub .ManagedClusterName hub}}/${name}`),
    );
    const template = mustHave('web', configMaps, { pruneObjectBehavior: 'DeleteIfCreated' });
    return fleet.deploy(policy(`${fleet.namespace}/web`, [template], spec));
  };
  const holdings = () =>
    Promise.all(
      fleet.all.map(async (namespace) =>
        (await managed.client.list<ConfigMap>(KINDS.ConfigMap, { namespace }))
          .map(({ metadata }) => metadata.name)
          .join(),
      ),
    );
  const hold = (...expected: string[]) => eventually(async () => expect(await holdings()).toEqual(expected));
  const succeeds = () =>
    eventually(async () => expect((await fleet.rollout('web')).status?.rolloutStatus).toBe('Succeeded'));
  const deleteRoot = () => hub.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
  return { fleet, agents, start, deploy, holdings, hold, succeeds, deleteRoot };
}

describe('this hub', () => {
  useHub(() => startHub(world.sandbox, { kubeconfig: world.api.kubeconfig('hub') }));

  it.concurrent("rolls out to 0.1.0's agents, says what they lack, and removes by deletion", async () => {
    const { fleet, deploy, hold, succeeds, deleteRoot } = await fleetOf(world.api, old, bin);
    await deploy(['one']);
    await succeeds();
    await deploy(['two']);
    await hold('two', 'two');
    await succeeds();
    expect(findCondition((await fleet.root('web')).status?.conditions, 'AgentsSound')?.status).toBe('False');
    await deleteRoot();
    await hold('', '');
  });

  it.concurrent(
    'carries on when agents are upgraded in the middle of a rollout, and then states a removal',
    async () => {
      const { fleet, agents, start, deploy, hold, succeeds, deleteRoot } = await fleetOf(world.api, old, bin);
      await deploy(['one']);
      await succeeds();
      await deploy(['two'], perGroup({ minSuccessTime: '1h' }));
      await hold('two', 'one');
      const replicas = () => Promise.all(fleet.all.map((name) => fleet.replica('web', name)));
      const stamps = (await replicas()).map(stampOf);

      await Promise.all(agents.map((agent) => agent.stop()));
      await Promise.all(fleet.all.map((name) => start(name)));
      await eventually(async () => (await replicas()).every(({ status }) => status.agent));
      expect((await replicas()).map(stampOf)).toEqual(stamps);
      expect((await replicas()).map(isWaiting)).toEqual([false, true]);
      await hold('two', 'one');
      await deleteRoot();
      await hold('', '');
      await eventually(async () => expect(await replicas()).toEqual([undefined, undefined]));
    },
  );

  it.concurrent('rolls out to, halts for and removes from agents that write only three fields', async () => {
    const fleet = new Fleet(world.api, { minimal: true });
    world.sandbox.defer(() => fleet.agents.stop());
    await fleet.create({ canary: 1, prod: 1 });
    await fleet.placed();
    const prod = () => fleet.replica('web', fleet.clusters.prod[0]);
    const reaches = (phase: string) =>
      eventually(async () => expect((await fleet.rollout('web')).status?.rolloutStatus).toBe(phase));
    await fleet.deployConfigMap('web', { colour: 'blue' }, SOAK);
    await reaches('Succeeded');
    expect(Object.keys((await prod()).status).sort()).toEqual(['compliant', 'lastReplicated']);

    fleet.agents.setScript(() => ({ compliant: 'NonCompliant', failed: true }));
    await fleet.deployConfigMap('web', { colour: 'red' }, SOAK);
    await eventually(async () => expect((await fleet.root('web')).status.rolloutStatus).toBe('Failed'));
    expect(isWaiting(await prod())).toBe(true);
    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await eventually(async () => (await prod()) === undefined);
  });
});

describe("0.1.0's hub", () => {
  useHub(() => startHub(world.sandbox, { kubeconfig: old.kubeconfig('hub'), bin }));

  it('rolls out to this agent, which stops enforcing a deleted policy and deletes nothing', async () => {
    const { fleet, agents, deploy, holdings, hold, succeeds, deleteRoot } = await fleetOf(old, world.api);
    await deploy(['one']);
    await succeeds();
    await deploy(['two']);
    await hold('two', 'two');
    await succeeds();
    expect(readAssignment(await fleet.replica('web', fleet.all[0])).integrity).toBe('Sealed');

    await deleteRoot();
    await eventually(() => agents.every((agent) => agent.logs().includes('no longer enforcing')));
    await world.client.delete(KINDS.ConfigMap, { namespace: fleet.all[0], name: 'two' });
    await consistently(async () => expect(await holdings()).toEqual(['', 'two']), { forMs: 4500 });
  });
});
