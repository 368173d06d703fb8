import { describe, expect, it, onTestFinished } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import { judge } from '../chaos/watcher/judge.js';
import { Recorder } from '../chaos/watcher/recorder.js';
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
