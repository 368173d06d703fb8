import { describe, expect, it } from 'vitest';
import { CLUSTER_LEASE_NAME, KINDS, type Lease, type ManagedCluster } from '#api';
import { customResourceDefinitions } from '#api/schemas';
import { readSignOfLife } from '#protocol';
import { freePort, startAgent } from '#sandbox';
import type { Fault } from '../support/fault-proxy.js';
import { consistently, eventually, mustHave, object, tranche, useWorld } from '../support/index.js';
import { Spoke, SPOKE_USERS } from '../support/spoke.js';

const world = useWorld({ users: SPOKE_USERS });

/** A cluster whose agent has created ConfigMap `web`, which it would prune. */
async function enforcing(options?: Parameters<typeof Spoke.register>[1], args?: string[]) {
  const spoke = await (await Spoke.register(world, options)).start(args);
  await spoke.evaluate('web', [spoke.pruning('web', ['web'])]);
  return { spoke, uid: await spoke.uid('web') };
}

async function repairs(spoke: Spoke) {
  await spoke.paint('web', 'red');
  await eventually(async () => (await spoke.colour('web')) === 'blue');
}

function cutOff({ link }: Spoke, fault: Fault = 'cut') {
  link.heal();
  link.inject(fault);
  link.cut();
}

/** That it never prunes later either is a rule, and so in apps/agent/src/scenarios. */
async function keeps(spoke: Spoke, uid: string | undefined) {
  await eventually(() => spoke.agent.logs().includes('keeping a policy that the hub no longer has'));
  await repairs(spoke);
  expect(await spoke.uid('web')).toBe(uid);
}

const lease = ({ name: namespace }: Spoke) =>
  world.client.get<Lease>(KINDS.Lease, { namespace, name: CLUSTER_LEASE_NAME });

const conditions = async ({ name }: Spoke) =>
  (await world.client.get<ManagedCluster>(KINDS.ManagedCluster, { name }))?.status?.conditions ?? [];

describe.concurrent('an agent', () => {
  it('gives no proof and reports its cluster unavailable while the API server is down', async () => {
    const spoke = await Spoke.register(world, { leaseDurationSeconds: 1 });
    const local = await spoke.proxyOwnCluster();
    await (await spoke.start()).evaluate('web', [spoke.pruning('web', ['web'])]);
    const available = (status: string) =>
      eventually(async () => expect(await conditions(spoke)).toMatchObject([{ status }]));
    const sign = async () => readSignOfLife((await lease(spoke))!);
    await eventually(async () => (await sign()).proof !== undefined);
    local.inject('cut');
    local.cut();
    await spoke.paint('web', 'red');
    // A renewal whose read came before the cut may still be on its way.
    const { beat } = await sign();
    await eventually(async () => (await sign()).beat! > beat! + 1);
    const before = await sign();
    await available('False');
    const after = await sign();
    expect([after.proof, after.beat! > before.beat!]).toEqual([before.proof, true]);
    local.heal();
    await available('True');
    await eventually(async () => (await spoke.colour('web')) === 'blue');
    await eventually(async () => (await sign()).proof !== before.proof);
    await spoke.agent.kill();
  });

  it('stands back for another under the same name, and both say so', async () => {
    const { spoke } = await enforcing({ leaseDurationSeconds: 2 });
    const second = await startAgent(world.sandbox, {
      clusterName: spoke.name,
      hubKubeconfig: spoke.link.kubeconfig('spoke'),
      kubeconfig: world.api.kubeconfig('agent'),
    });
    await eventually(async () => expect(await conditions(spoke)).toMatchObject([{ type: 'AgentConflict' }]));
    await eventually(() => expect(spoke.agent.logs()).toContain('The other one stands back'));
    await eventually(() => expect(second.logs()).toContain('This one stands back'));
    expect(await world.client.list(KINDS.ConfigurationPolicy, { namespace: spoke.name })).toEqual([]);
    await second.kill();
    await eventually(async () => expect(await conditions(spoke)).toEqual([]));
    await spoke.agent.kill();
  });

  it('tells of a lasting server failure without quoting it, and holds up no other policy', async () => {
    const spoke = await Spoke.register(world);
    const failure = {
      kind: 'Status',
      reason: 'InternalError',
      message: 'webhook "a.example" choked on hunter2',
    };
    const local = await spoke.proxyOwnCluster();
    local.inject(
      { status: 500, body: JSON.stringify(failure) },
      { when: ({ path }) => path.endsWith('/configmaps/stuck') },
    );
    const lastReplicated = await spoke.deliver('stuck', [spoke.pruning('stuck', ['stuck'])]);
    await (await spoke.start()).evaluate('web', [spoke.pruning('web', ['web'])]);
    const status = await spoke.reports('stuck', { lastReplicated, rolloutStatus: 'Progressing' });
    expect(status.compliant).toBeUndefined();
    expect(status.details?.[0]?.history?.[0]?.message).toContain('for configmaps, at webhook "a.example"');
    expect(JSON.stringify(status) + spoke.agent.logs()).not.toContain('hunter2');
    await spoke.agent.kill();
  });

  it('replaces watches that went silent in an outage as soon as its lease gets through', async () => {
    const { spoke } = await enforcing({ leaseDurationSeconds: 1 });
    const watches = () =>
      spoke.link.requests.filter(({ watch, path }) => watch && path.endsWith('/policies'));
    spoke.link.silence();
    const before = watches().length;
    spoke.link.inject({ status: 502 }, { times: 6, when: ({ path }) => path.includes('/leases/') });
    // Left alone, a silent watch is given up after 35 s at the earliest.
    await eventually(() => watches().length > before, { timeoutMs: 30_000 });
    await spoke.evaluate('web', []);
    await spoke.agent.kill();
  });

  it('goes on enforcing while cut off, restarted too, and prunes only once the hub confirms', async () => {
    const { spoke, uid } = await enforcing();
    cutOff(spoke);
    await spoke.stateRemoval('web');
    for (const status of [401, 404, 503]) {
      cutOff(spoke, { status });
      const before = spoke.link.requests.length;
      await eventually(() =>
        spoke.link.requests.slice(before).some(({ path }) => path.endsWith('/policies')),
      );
      await repairs(spoke);
    }
    await spoke.agent.restart();
    await repairs(spoke);
    expect(await spoke.uid('web')).toBe(uid);
    spoke.link.heal();
    await eventually(async () => (await spoke.live('web')) === undefined);
    await spoke.agent.kill();
  });

  it('does not believe an empty list', async () => {
    const { spoke, uid } = await enforcing();
    const empty = { status: 200, body: JSON.stringify({ items: [], metadata: { resourceVersion: '1' } }) };
    spoke.link.inject(empty, { when: ({ path, watch }) => path.endsWith('/policies') && !watch });
    spoke.link.inject('silent', { when: ({ watch }) => watch });
    await spoke.agent.restart();
    await repairs(spoke);
    expect(await spoke.uid('web')).toBe(uid);
    await spoke.agent.kill();
  });

  it('does not enforce a release that was taken back while it was cut off', async () => {
    const { spoke } = await enforcing();
    cutOff(spoke);
    const next = [spoke.pruning('web', ['web', 'failed-change'])];
    await spoke.deliver('web', next);
    const lastReplicated = await spoke.deliver('web', next, { waiting: true });
    spoke.link.heal();
    await spoke.reports('web', { lastReplicated });
    expect(await spoke.live('failed-change')).toBeUndefined();
    await spoke.agent.kill();
  });

  it("masks in one policy's diff the secret that another wrote, also after a restart", async () => {
    const spoke = await (await Spoke.register(world)).start();
    await spoke.cluster.apply([
      object(KINDS.Secret, `${spoke.workloads}/vault`, { stringData: { password: 'hunter2' } }),
    ]);
    const password = `{{ fromSecret "${spoke.workloads}" "vault" "password" | base64dec }}`;
    await spoke.evaluate('writer', [mustHave('writer', [spoke.configMap('shared', { password })])]);
    expect((await spoke.live('shared'))?.data).toEqual({ password: 'hunter2' });
    await spoke.withdraw('writer');
    await spoke.agent.restart();

    const other = mustHave('other', [spoke.configMap('shared')]);
    other.objectDefinition.spec['object-templates'][0].recordDiff = 'InStatus';
    const status = await spoke.evaluate('other', [other], { waiting: true });
    expect(status.details[0].diffs[0].diff).toMatch(/password: .\*\*\*/);
    expect(JSON.stringify([status, await spoke.template('other')]) + spoke.agent.logs()).not.toContain(
      'hunter2',
    );
    await spoke.agent.kill();
  });

  it('works on a cluster that is its own hub, and never touches the replica', async () => {
    const { spoke } = await enforcing({ on: world.api });
    const { annotations } = (await spoke.replica('web'))!.metadata;
    await spoke.agent.restart();
    await repairs(spoke);
    expect((await spoke.replica('web'))?.metadata).toMatchObject({ generation: 1 });
    expect((await spoke.replica('web'))?.metadata.annotations).toEqual(annotations);
    await spoke.withdraw('web');
    await eventually(async () => (await spoke.template('web')) === undefined);
    expect([await spoke.live('web'), await spoke.replica('web')]).toEqual([undefined, undefined]);
    await spoke.agent.kill();
  });

  it('makes its lease, renews it after an outage, and is otherwise silent', async () => {
    const { spoke } = await enforcing({ leaseDurationSeconds: 3600 });
    await eventually(async () => expect((await lease(spoke))?.spec?.renewTime).toBeDefined());
    await eventually(async () => readSignOfLife((await lease(spoke))!).proof !== undefined);
    const calls = () => spoke.link.requests.filter(({ watch }) => !watch).length;
    // The calls of its start may still be on their way.
    await eventually(() => {
      const before = calls();
      return consistently(() => expect(calls()).toBe(before));
    });
    const { renewTime } = (await lease(spoke))!.spec!;
    spoke.link.cut();
    await eventually(async () => (await lease(spoke))?.spec?.renewTime !== renewTime);
    await spoke.agent.kill();
  });

  it('reports claims, version and capacity, serves health and metrics, and stops cleanly', async () => {
    const port = await freePort();
    const { spoke } = await enforcing({}, ['--listen', `127.0.0.1:${port}`]);
    const capacity = { cpu: '1500m', memory: '1Gi' };
    await spoke.cluster.apply([object(KINDS.ClusterClaim, 'region', { spec: { value: 'eu' } })]);
    for (const name of ['a', 'b'])
      await spoke.cluster.client.create(KINDS.Node, object(KINDS.Node, name, { status: { capacity } }));
    await eventually(async () =>
      expect(
        (await world.client.get<ManagedCluster>(KINDS.ManagedCluster, { name: spoke.name }))?.status,
      ).toMatchObject({
        clusterClaims: [{ name: 'region', value: 'eu' }],
        capacity: { cpu: '3', memory: '2Gi' },
        version: { kubernetes: expect.stringMatching(/^v1\./) },
      }),
    );
    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
    expect([(await get('/healthz')).status, (await get('/readyz')).status]).toEqual([200, 200]);
    expect(await (await get('/metrics')).text()).toContain('tranche_agent_watches 1');
    await spoke.evaluate('web', []);
    expect(await (await get('/metrics')).text()).toContain('tranche_agent_watches 0');
    expect(await spoke.agent.stop()).toEqual({ code: 0, signal: null });
    expect(
      spoke.agent
        .logs()
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).msg),
    ).toContain('stopped');
  });
});

// These take the CRDs away, so they run last, and alone.
describe('without CRDs', () => {
  it("an agent keeps the workloads when the hub's are deleted and made again", async () => {
    const { spoke, uid } = await enforcing();
    const name = 'policies.policy.open-cluster-management.io';
    await world.client.delete(KINDS.CustomResourceDefinition, { name });
    await eventually(
      async () => (await world.client.get(KINDS.CustomResourceDefinition, { name })) === undefined,
    );
    await world.apply(customResourceDefinitions().find(({ metadata }) => metadata.name === name)!);
    await keeps(spoke, uid);
  });

  it('an agent ends with one line that says what to mend', async () => {
    const cluster = await world.managed();
    await cluster.client.delete(KINDS.CustomResourceDefinition, {
      name: 'configurationpolicies.policy.open-cluster-management.io',
    });
    await eventually(() => expect(cluster.client.list(KINDS.ConfigurationPolicy)).rejects.toThrow());
    const start = (name: string, hub: string) =>
      tranche([
        'agent',
        '--cluster-name',
        name,
        '--hub-kubeconfig',
        hub,
        '--kubeconfig',
        cluster.kubeconfig(),
      ]);
    const hub = world.api.kubeconfig();
    expect(
      await Promise.all([start('c1', hub), start('c1', `${hub}.absent`), start('C_1', hub)]),
    ).toMatchObject([
      { code: 2, stderr: expect.stringMatching(/^tranche: .*tranche crds.*\n$/) },
      { code: 2, stderr: expect.stringMatching(/^tranche: .*\.absent.*\n$/) },
      { code: 2, stderr: expect.stringMatching(/^tranche: --cluster-name .*\n$/) },
    ]);
  });
});
