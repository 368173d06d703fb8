import { describe, expect, it } from 'vitest';
import { CLUSTER_LEASE_NAME, KINDS, LABELS, PRUNE_FINALIZER, type Lease, type ManagedCluster } from '#api';
import { customResourceDefinitions } from '#api/schemas';
import { freePort } from '#sandbox';
import type { Fault } from '../support/fault-proxy.js';
import { consistently, eventually, object, perGroup, policy, tranche, useWorld } from '../support/index.js';
import { Spoke, SPOKE_USERS } from '../support/spoke.js';

/** Longer than the agent waits for a hand-over before it prunes. */
const PAST_PRUNING = { forMs: 4500 };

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

async function keeps(spoke: Spoke, uid: string | undefined) {
  await eventually(() => spoke.agent.logs().includes('keeping a policy that the hub no longer has'));
  await consistently(async () => expect(await spoke.uid('web')).toBe(uid), PAST_PRUNING);
}

const renewals = ({ link }: Spoke) =>
  link.requests.filter(({ method, path }) => method === 'PATCH' && path.includes('/leases/'));

describe.concurrent('an agent', () => {
  it('reports its cluster unavailable while the API server is down, and evaluates once it is back', async () => {
    const spoke = await Spoke.register(world);
    const local = await spoke.proxyOwnCluster();
    await (await spoke.start()).evaluate('web', [spoke.pruning('web', ['web'])]);
    const available = (status: string) =>
      eventually(async () => {
        const cluster = await world.client.get<ManagedCluster>(KINDS.ManagedCluster, { name: spoke.name });
        expect(cluster?.status?.conditions).toMatchObject([{ status }]);
      });
    local.inject('cut');
    local.cut();
    await spoke.paint('web', 'red');
    await available('False');
    local.heal();
    await available('True');
    await eventually(async () => (await spoke.colour('web')) === 'blue');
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
    await spoke.withdraw('web');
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
    await consistently(async () => expect(await spoke.uid('web')).toBe(uid), PAST_PRUNING);
    await spoke.agent.kill();
  });

  it('keeps the workloads of a cluster whose ManagedCluster was made anew, until its copy is deleted', async () => {
    const { spoke, uid } = await enforcing();
    await spoke.agent.kill();
    await spoke.withdraw('web');
    await world.client.delete(KINDS.ManagedCluster, { name: spoke.name });
    await world.apply(object(KINDS.ManagedCluster, spoke.name, { spec: { hubAcceptsClient: true } }));
    await spoke.agent.start();
    await keeps(spoke, uid);
    await repairs(spoke);
    await spoke.cluster.client.delete(KINDS.Policy, { namespace: spoke.name, name: 'team.web' });
    await eventually(async () => (await spoke.template('web')) === undefined);
    expect(await spoke.uid('web')).toBe(uid);
    await spoke.agent.kill();
  });

  it.each([KINDS.ManagedCluster, KINDS.Namespace])(
    'keeps the workloads when its $kind on the hub is deleted',
    async (resource) => {
      const { spoke, uid } = await enforcing();
      await world.client.delete(resource, { name: spoke.name });
      await spoke.withdraw('web');
      await keeps(spoke, uid);
      await spoke.agent.kill();
    },
  );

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

  it('remembers across a restart in a wait what it created, and what dependents saw', async () => {
    const { spoke } = await enforcing();
    const next = [spoke.pruning('web', ['other'])];
    await spoke.evaluate('web', next, { waiting: true });
    await spoke.agent.stop();
    await spoke.agent.start();
    expect(await spoke.evaluate('web', next, { waiting: true })).toMatchObject({
      lastReleased: { compliant: 'Compliant' },
    });
    expect(await spoke.colour('web')).toBe('blue');
    await spoke.evaluate('web', next);
    expect(await spoke.live('web')).toBeUndefined();
    await spoke.agent.kill();
  });

  it('stops writing when it is downgraded midway, and still knows what it created', async () => {
    const spoke = await Spoke.register(world);
    const local = await spoke.proxyOwnCluster();
    const stall = { status: 429, retryAfterSeconds: 1 };
    const resume = local.inject(stall, { when: ({ path }) => path.endsWith('/configmaps/second') });
    await spoke.start();
    const templates = [spoke.pruning('web', ['first', 'second'])];
    await spoke.deliver('web', templates);
    await eventually(() => local.requests.some(({ path }) => path.endsWith('/configmaps/second')));
    const lastReplicated = await spoke.deliver('web', templates, { waiting: true });
    // The watch delivers in order, so a report on a later replica shows that the downgrade has arrived.
    await spoke.evaluate('later', []);
    resume();
    await spoke.reports('web', { lastReplicated, compliant: 'NonCompliant' });
    expect([await spoke.colour('first'), await spoke.colour('second')]).toEqual(['blue', undefined]);
    await spoke.withdraw('web');
    await eventually(async () => (await spoke.live('first')) === undefined);
    await spoke.agent.kill();
  });

  it("adopts what Open Cluster Management's agent left, pruning nothing", async () => {
    const spoke = await Spoke.register(world);
    const { client } = spoke.cluster;
    await spoke.cluster.apply([object(KINDS.Namespace, spoke.name)]);
    const leave = async (name: string, configMaps: string[]) => {
      const { objectDefinition } = spoke.pruning(name, configMaps, { remediationAction: 'enforce' });
      const metadata = {
        namespace: spoke.name,
        name,
        labels: { [LABELS.policy]: 'team.web' },
        finalizers: [PRUNE_FINALIZER],
      };
      const [, ...made] = await spoke.cluster.apply([
        { ...objectDefinition, metadata },
        ...configMaps.map((each) => spoke.configMap(each)),
      ]);
      const relatedObjects = made.map(({ apiVersion, kind, metadata: { name, namespace, uid } }) => ({
        object: { apiVersion, kind, metadata: { name, namespace } },
        reason: 'Resource found as expected',
        properties: { createdByPolicy: true, uid },
      }));
      await client.patchStatus(KINDS.ConfigurationPolicy, metadata, {
        status: { compliant: 'Compliant', relatedObjects },
      });
    };
    await leave('web', ['web', 'unnamed']);
    await leave('stray', ['stray']);
    const copy = policy(`${spoke.name}/team.web`, [spoke.pruning('web', ['web'])]);
    await spoke.cluster.apply([
      { ...copy, metadata: { ...copy.metadata, labels: { [LABELS.rootPolicy]: 'team.web' } } },
    ]);
    const uid = await spoke.uid('web');
    const lastReplicated = await spoke.deliver('web', [spoke.pruning('web', ['web'])]);

    await spoke.start();
    await spoke.reports('web', { lastReplicated, compliant: 'Compliant' });
    expect(await spoke.uid('web')).toBe(uid);
    await spoke.withdraw('web');
    await eventually(async () => (await spoke.localCopy('web')) === undefined);
    expect(await Promise.all(['web', 'unnamed', 'stray'].map((name) => spoke.colour(name)))).toEqual([
      undefined,
      'blue',
      'blue',
    ]);
    await spoke.agent.kill();
  });

  it('works on a cluster that is its own hub, and never touches the replica', async () => {
    const { spoke } = await enforcing({ on: world.api });
    await spoke.agent.restart();
    await repairs(spoke);
    expect((await spoke.replica('web'))?.metadata).toMatchObject({ generation: 1 });
    expect(Object.keys((await spoke.replica('web'))?.metadata.annotations ?? {})).toHaveLength(1);
    await spoke.withdraw('web');
    await eventually(async () => (await spoke.template('web')) === undefined);
    expect([await spoke.live('web'), await spoke.replica('web')]).toEqual([undefined, undefined]);
    await spoke.agent.kill();
  });

  it('makes its lease, renews it after a soak and an outage, and is otherwise silent', async () => {
    const { spoke } = await enforcing({ leaseDurationSeconds: 3600 });
    const lease = () =>
      world.client.get<Lease>(KINDS.Lease, { namespace: spoke.name, name: CLUSTER_LEASE_NAME });
    await eventually(async () => expect((await lease())?.spec?.renewTime).toBeDefined());
    const deliveredMs = Date.now();
    await spoke.evaluate('soaked', [spoke.pruning('soaked', [])], {
      spec: perGroup({ minSuccessTime: '1s' }),
    });
    await eventually(() => renewals(spoke).some(({ atMs }) => atMs >= deliveredMs + 9000));

    await spoke.withdraw('soaked');
    await eventually(async () => (await spoke.localCopy('soaked')) === undefined);
    const calls = () => spoke.link.requests.filter(({ watch }) => !watch).length;
    const before = calls();
    await consistently(() => expect(calls()).toBe(before));
    const { renewTime } = (await lease())!.spec!;
    spoke.link.cut();
    await eventually(async () => (await lease())?.spec?.renewTime !== renewTime);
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
    await eventually(() => spoke.agent.logs().includes('keeping a policy'));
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
