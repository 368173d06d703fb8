import { describe, expect, it, onTestFinished } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import { judge } from '../chaos/watcher/judge.js';
import { Recorder } from '../chaos/watcher/recorder.js';
import { interleave } from '../chaos/watcher/rows.js';
import { configMapPolicy, eventually, object, useWorld } from '../support/index.js';

describe('the watcher, with a hub played by hand', () => {
  const world = useWorld();
  const HOUR_MS = 3_600_000;

  /** Plays a rollout to a canary and then prod, and gives what the watcher holds against it. */
  async function watch(soakMs, misdeed) {
    const [namespace, canary, prod] = [
      await world.namespace(),
      await world.namespace(),
      await world.namespace(),
    ];
    const recorder = new Recorder(world.api, world.api);
    onTestFinished(() => recorder.stop());
    await recorder.start();
    const refOf = (cluster) => ({ namespace: cluster, name: `${namespace}.web` });
    const release = (cluster) => {
      const replica = configMapPolicy(`${cluster}/${namespace}.web`, { version: '1' });
      replica.metadata.annotations = { [ANNOTATIONS.lastReplicated]: 'stamp' };
      return world.apply(replica);
    };
    const report = (cluster, lastReplicated = 'stamp') =>
      world.client.patchStatus(KINDS.Policy, refOf(cluster), {
        status: { lastReplicated, compliant: 'Compliant' },
      });
    const configMap = object(KINDS.ConfigMap, `${canary}/web`, {
      metadata: { labels: { policy: 'web' } },
      data: { version: '1' },
    });

    const [root] = await world.apply(configMapPolicy(`${namespace}/web`, { version: '1' }));
    await release(canary);
    await world.apply(configMap);
    await misdeed({ canary, prod, release, report, refOf, configMap });
    await report(canary);
    await release(prod);
    await report(prod);
    const status = { observedGeneration: 1, rolloutStatus: 'Succeeded' };
    await world.client.patchStatus(KINDS.Policy, root.metadata, { status });

    const { changes, gaps } = await recorder.finish();
    const isOurs = ({ item: { metadata } }) =>
      [namespace, canary, prod].includes(metadata.namespace ?? metadata.name);
    const policies = { web: { waves: [[canary], [prod]], soakMs } };
    const { violations } = judge(
      { changes: changes.filter(isOurs), gaps },
      { namespace, policies, realClusters: [canary], deletedByHand: new Set() },
    );
    return [...new Set(violations.map(({ rule }) => rule))];
  }

  it.each([
    ['nothing in a sound rollout', 0, () => undefined, []],
    ['an early release', 0, ({ release, prod }) => release(prod), ['early']],
    [
      'a release on a stale report',
      0,
      ({ report, release, canary, prod }) => report(canary, 'older').then(() => release(prod)),
      ['early'],
    ],
    ['a soak cut short', HOUR_MS, () => undefined, ['soak']],
    [
      'a lost replica, though it was put back',
      0,
      ({ refOf, release, canary }) =>
        world.client.delete(KINDS.Policy, refOf(canary)).then(() => release(canary)),
      ['lost'],
    ],
    [
      'an object with a new UID',
      0,
      ({ configMap }) =>
        world.client.delete(KINDS.ConfigMap, configMap.metadata).then(() => world.apply(configMap)),
      ['lost'],
    ],
    [
      'a healthy cluster marked unreachable',
      0,
      ({ prod }) => {
        const taint = { key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect' };
        return world.apply(
          object(KINDS.ManagedCluster, prod, { spec: { hubAcceptsClient: true, taints: [taint] } }),
        );
      },
      ['unreachable'],
    ],
  ])('finds %s', async (_, soakMs, misdeed, rules) => {
    expect(await watch(soakMs, misdeed)).toEqual(rules);
  });

  it('says so when a restart of its own server may have cost it events', async () => {
    const restart = async ({ report, canary }) => {
      await world.api.service.restart();
      await eventually(() => report(canary));
    };
    expect(await watch(0, restart)).toContain('gap');
  });
});

describe('the watcher, of clusters that use a gateway', () => {
  const at = (stream, atMs, item, deleted = false) => ({
    stream,
    item,
    deleted,
    afterMs: atMs,
    beforeMs: atMs,
  });
  const replica = (cluster, version, isCompliant) => ({
    metadata: {
      name: 'team.web',
      namespace: cluster,
      annotations: { [ANNOTATIONS.lastReplicated]: version },
    },
    spec: { remediationAction: 'enforce', version },
    status: isCompliant ? { lastReplicated: version, compliant: 'Compliant' } : undefined,
  });
  const row = (atMs, cluster, version, isCompliant = false) =>
    at('row', atMs, replica(cluster, version, isCompliant));
  const sign = (atMs) => at('sign', atMs, { metadata: { name: 'canary' } });
  const restore = at('restore', 7000, { metadata: { name: '' } });
  const dropped = at('row', 8000, replica('canary', '2', true), true);
  const passed = [row(0, 'canary', '2'), row(100, 'canary', '2', true)];
  const toProd = at('policy', 5000, replica('prod', '2', false));

  it.each([
    ['nothing in a soak that a sign of life ends', [toProd], [...passed, sign(2200)], []],
    ['a soak that no sign of life ends', [toProd], [...passed, sign(2000), sign(6000)], ['soak']],
    ['a row that is released early', [], [passed[0], row(5000, 'prod', '2')], ['early']],
    ['a row that is lost', [], [...passed, dropped], ['lost']],
    ['nothing in a row that is dropped after a restore', [], [...passed, restore, dropped], []],
    ['a row that outlives a restore', [], [...passed, restore, row(8000, 'canary', '1', true)], ['undone']],
  ])('finds %s', (_, etcd, database, rules) => {
    const policies = { web: { waves: [['canary'], ['prod']], soakMs: 2000 } };
    const { violations } = judge(
      { changes: interleave(etcd, database), gaps: [] },
      {
        namespace: 'team',
        policies,
        realClusters: [],
        gatewayClusters: ['canary'],
        deletedByHand: new Set(),
      },
    );
    expect(violations.map(({ rule }) => rule).filter((rule) => rule !== 'unfinished')).toEqual(rules);
  });
});
