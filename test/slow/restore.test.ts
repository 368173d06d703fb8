import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { KINDS, stampOf } from '#api';
import { Informer, KubeClient } from '#kube';
import { startCluster, startEtcd } from '#sandbox';
import { ChangeStream } from '../../apps/agent/src/cluster/change-stream.js';
import { FaultProxy } from '../support/fault-proxy.js';
import { eventually, object, useWorld } from '../support/index.js';
import { advanceRevision, restoreSnapshot, saveSnapshot } from '../support/restore.js';

const world = useWorld();
const { ConfigMap } = KINDS;
/** More revisions than a restored server uses up in a test. */
const FAR_AHEAD = 500;

/** On an etcd of its own, which no restore touches. */
let managed;
beforeAll(async () => {
  managed = await startCluster(world.sandbox, { name: 'managed', etcd: await startEtcd(world.sandbox) });
});

/** An informer and a change stream on a namespace of their own, behind a link that can be cut. */
async function follow() {
  const namespace = await world.namespace();
  const link = await FaultProxy.start(world.api);
  const client = KubeClient.fromKubeconfig({ kubeconfig: link.kubeconfig() });
  const informer = new Informer(client, ConfigMap, { namespace, maxBackoffMs: 200 });
  const stream = new ChangeStream(client, ConfigMap, { namespace });
  const news = [];
  stream.listen({ namespace }, (event) => news.push(event?.object.metadata.name ?? 'anything'));
  onTestFinished(async () => {
    informer.stop();
    stream.close();
    await client.close();
    await link.stop();
  });
  await Promise.all([informer.start().synced, stream.started]);
  const put = async (name, colour) =>
    (await world.apply(object(ConfigMap, `${namespace}/${name}`, { data: { colour } })))[0];
  const shows = (colours) =>
    eventually(() =>
      expect(
        Object.fromEntries(informer.list().map((item) => [item.metadata.name, item.data.colour])),
      ).toEqual(colours),
    );
  return { link, informer, news, put, shows };
}

describe.each([
  ['a plain restore', false],
  ['a restore that bumps the revision', true],
])('after %s', (_, bumped) => {
  it('caches and streams follow the restored server, whether it is behind them or has overtaken them', async () => {
    const [behind, overtaken, quiet] = [await follow(), await follow(), await follow()];
    for (const { put } of [behind, overtaken]) await put('kept', 'saved');
    const snapshot = await saveSnapshot(world);
    const lostRevision = await advanceRevision(world, (await advanceRevision(world)) + FAR_AHEAD);
    for (const { put, shows, informer, link, news } of [behind, overtaken]) {
      await put('lost', 'lost');
      await shows({ kept: 'saved', lost: 'lost' });
      await eventually(() => news.includes('lost'));
      link.silence();
      informer.absorb(await put('kept', 'lost'));
      link.inject('cut');
      news.length = 0;
    }

    await restoreSnapshot(world, snapshot, { bumped });
    behind.link.heal();
    behind.link.cut();
    for (const { put } of [behind, overtaken, quiet]) await put('early', 'new');
    await behind.shows({ kept: 'saved', early: 'new' });
    await quiet.shows({ early: 'new' });
    await eventually(() => behind.news.includes('anything'));

    await advanceRevision(world, lostRevision + 100);
    await overtaken.put('late', 'new');
    overtaken.link.heal();
    overtaken.link.cut();
    await overtaken.shows({ kept: 'saved', early: 'new', late: 'new' });
    await eventually(() => overtaken.news.includes('anything'));

    for (const { put, informer, news } of [behind, overtaken, quiet]) {
      const { metadata } = await put('kept', 'followed');
      await eventually(() => informer.get(metadata)?.data.colour === 'followed' && news.includes('kept'));
    }
  });

  it('a running hub and agent obey the switch to inform', async () => {
    await world.startHub();
    const fleet = await world.fleet({ prod: 1 }, { script: false });
    const [cluster] = fleet.all;
    const web = { namespace: fleet.namespace, name: 'web' };
    const colour = async () => (await managed.client.get(ConfigMap, web))?.data.colour;
    const reports = (compliant) =>
      eventually(async () => expect((await fleet.root('web')).status.compliant).toBe(compliant));
    await managed.apply([object(KINDS.Namespace, fleet.namespace)]);
    await world.startAgent(cluster, { on: managed });
    await fleet.deployConfigMap('web', { colour: 'blue' });
    await reports('Compliant');
    const snapshot = await saveSnapshot(world);
    await advanceRevision(world, (await advanceRevision(world)) + FAR_AHEAD);
    await fleet.deployConfigMap('web', { colour: 'green' });
    await eventually(async () => (await colour()) === 'green');

    await restoreSnapshot(world, snapshot, { bumped });
    // This edit gets the generation that the lost one had.
    await world.client.patch(KINDS.Policy, web, { spec: { remediationAction: 'inform' } });
    await eventually(async () => {
      const replica = await fleet.replica('web', cluster);
      expect(replica.spec.remediationAction).toBe('inform');
      expect(replica.status.lastReplicated).toBe(stampOf(replica));
    });
    await managed.client.patch(ConfigMap, web, { data: { colour: 'by hand' } });
    await reports('NonCompliant');
    expect(await colour()).toBe('by hand');
  });
});
