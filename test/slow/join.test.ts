import { beforeAll, describe, expect, it } from 'vitest';
import { KINDS, LABELS, type ConfigMap, type Secret } from '#api';
import { tokenClaims } from '#kube';
import type { Cluster } from '#sandbox';
import { AGENT_NAMESPACE, install, runPod, type Pod } from '../support/charts.js';
import { configMapPolicy, consistently, eventually, kubectl, mustHave, object } from '../support/index.js';
import { policy, tranche, useHub, yaml, type Fleet } from '../support/index.js';

const world = useHub({ hub: { args: ['--removal-grace', '0s'] } });
const onHub = (...args: string[]) => tranche([...args, '--kubeconfig', world.api.kubeconfig()]);
const tokenIn = (text: string) => /token: (\S+)/.exec(text)![1]!;

describe('join', () => {
  it("prints the hub's objects with no server and no secret, and they apply", async () => {
    const { stdout } = await tranche(['join', 'printed', '-l', 'a=1,b=yes', '--print', 'hub'], {
      env: { KUBECONFIG: '/nonexistent' },
    });
    expect(yaml(stdout).map(({ kind }) => kind)).not.toContain('Secret');
    expect(await kubectl(world.api, ['apply', '-f', '-'], { stdin: stdout })).toMatchObject({ code: 0 });

    const again = await onHub('join', 'printed', '-l', 'c=3', '--token-ttl', '2h', '--print', 'kubeconfig');
    expect(tokenClaims(tokenIn(again.stdout))).toMatchObject({ lifetimeSeconds: 7200 });
    expect(again.stderr).not.toContain(tokenIn(again.stdout));
    const cluster = await world.client.get(KINDS.ManagedCluster, { name: 'printed' });
    expect(cluster?.metadata.labels).toMatchObject({ a: '1', b: 'yes', c: '3' });
  });

  it('refuses the name of a namespace that holds policies, and writes nothing', async () => {
    const name = await world.namespace();
    await world.apply(configMapPolicy(`${name}/web`, {}));
    expect(await onHub('join', name)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('holds Policy web'),
    });
    expect(await world.client.get(KINDS.ManagedCluster, { name })).toBeUndefined();
  });

  it('unjoin leaves a ManagedCluster that another controller would clean up after', async () => {
    await onHub('join', 'shared');
    await world.client.patch(
      KINDS.ManagedCluster,
      { name: 'shared' },
      { metadata: { finalizers: ['example.com/clean-up'] } },
    );
    expect((await onHub('unjoin', 'shared')).stdout).toMatch(/Revoked.*\nKept its ManagedCluster/);
    expect((await world.client.get(KINDS.ManagedCluster, { name: 'shared' }))?.metadata).not.toHaveProperty(
      'deletionTimestamp',
    );
    expect(await onHub('unjoin', 'unknown')).toMatchObject({ code: 2 });
  });
});

describe("a cluster's credential, from join to unjoin", () => {
  let managed: Cluster;
  let fleet: Fleet;
  let agent: Pod;
  let joinedToken: string;

  const secretText = async (name: string, key: string) =>
    atob((await managed.client.get<Secret>(KINDS.Secret, { namespace: AGENT_NAMESPACE, name }))!.data![key]!);
  const renewedToken = () => secretText('tranche-hub-token', 'token');
  const colour = async () =>
    (await managed.client.get<ConfigMap>(KINDS.ConfigMap, { namespace: 'default', name: 'web' }))?.data
      ?.colour;
  const join = (name = 'c1') => onHub('join', name, '--cluster-kubeconfig', managed.kubeconfig());

  async function rollOut(value: string) {
    const wanted = object(KINDS.ConfigMap, 'default/web', { data: { colour: value } });
    await fleet.deploy(policy('web', [mustHave('web', [wanted], { pruneObjectBehavior: 'DeleteAll' })]));
    await eventually(async () => (await colour()) === value);
  }

  beforeAll(async () => {
    [managed, fleet] = await Promise.all([world.managed(), world.fleet({}, { placement: {} })]);
    const printed = await onHub('join', 'c1', '-l', `${LABELS.clusterSet}=${fleet.namespace}`);
    await kubectl(managed, ['apply', '-f', '-'], { stdin: printed.stdout });
    joinedToken = tokenIn(await secretText('tranche-hub-kubeconfig', 'kubeconfig'));
    await install(managed, 'tranche-agent', { clusterName: 'c1' });
    agent = await runPod(world, managed, 'tranche-agent');
  });

  it('is renewed into a Secret of its own, and never logged', async () => {
    await rollOut('blue');
    const renewed = await eventually(renewedToken);
    expect(renewed).not.toBe(joinedToken);
    expect(tokenClaims(renewed)).toMatchObject({ account: { namespace: 'c1' }, lifetimeSeconds: 86_400 });
    for (const token of [renewed, joinedToken]) expect(agent.service.logs()).not.toContain(token);
  });

  it('outlives the token that the cluster joined with, through a restart', async () => {
    // No token is shorter than ten minutes. One with a spoilt signature gets the same 401 as an expired one.
    const kubeconfig = (await secretText('tranche-hub-kubeconfig', 'kubeconfig')).replace(
      joinedToken,
      joinedToken.slice(0, -8),
    );
    const ref = { namespace: AGENT_NAMESPACE, name: 'tranche-hub-kubeconfig' };
    await managed.client.patch(KINDS.Secret, ref, { stringData: { kubeconfig } });
    await agent.syncVolumes();
    const before = await renewedToken();
    await agent.service.restart();
    await rollOut('green');
    await eventually(async () => (await renewedToken()) !== before);
  });

  it('is not overwritten by a join under another name', async () => {
    expect(await join('c2')).toMatchObject({ code: 2, stderr: expect.stringContaining('has joined as c1') });
    expect(await world.client.get(KINDS.ManagedCluster, { name: 'c2' })).toBeUndefined();
  });

  it('stays dead once revoked, and a new join brings the running agent back', async () => {
    const revoked = world.client.withToken(await renewedToken());
    expect(await onHub('unjoin', 'c1', '--revoke-only')).toMatchObject({ code: 0 });
    const read = () => revoked.list(KINDS.Policy, { namespace: 'c1' });
    await eventually(() => expect(read()).rejects.toMatchObject({ status: 401 }));
    await agent.service.restart();
    await eventually(() => agent.service.logs().includes('tranche join c1'));

    expect(await join()).toMatchObject({ code: 0 });
    await agent.syncVolumes();
    await rollOut('red');
    await expect(read()).rejects.toMatchObject({ status: 401 });
  });

  it('goes with unjoin, and the workloads stay', async () => {
    const logged = agent.service.logs().length;
    expect(await onHub('unjoin', 'c1')).toMatchObject({ code: 0 });
    expect(await world.client.get(KINDS.ManagedCluster, { name: 'c1' })).toBeUndefined();
    await eventually(async () => (await fleet.replica('web', 'c1')) === undefined);
    await eventually(() => /cannot (check a replica|watch)/.test(agent.service.logs().slice(logged)));
    await consistently(async () => (await colour()) === 'red', { forMs: 4000 });
  });
});
