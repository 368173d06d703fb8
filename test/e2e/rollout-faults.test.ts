import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS } from '#api';
import {
  binding,
  configMapPolicy,
  consistently,
  eventually,
  healthyCluster,
  isWaiting,
} from '../support/index.js';
import { object, perGroup, placement, stampOf, useHub } from '../support/index.js';
import { stage, versionOf } from '../support/stage.js';

// Each of these has been reported against some rollout tool.
const world = useHub({ audit: true });
const THREE = { canary: 1, stage: 1, prod: 1 };
const SOAK_MS = 2000;
const soaking = perGroup({ minSuccessTime: '2s' });

const writesIn = (fleet) =>
  world.api.audit
    .writesBy('hub')
    .filter(
      ({ objectRef }) => objectRef?.namespace?.startsWith(fleet.namespace) && objectRef.resource !== 'leases',
    );

describe.concurrent('no cluster changes before its turn', () => {
  it('soaks each wave in full though compliance never visibly changes', async (context) => {
    const fleet = await stage(world, context, THREE, { script: () => ({ compliant: 'Compliant' }) });
    const [canary, middle, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'v1' });
    await fleet.reaches('Succeeded');

    await fleet.deployConfigMap('web', { version: 'v2' }, soaking);
    await fleet.reaches('Succeeded');

    const { finishedAt } = (await fleet.rollout('web')).status;
    expect(fleet.releasedAtMs(middle, 'v2') - fleet.releasedAtMs(canary, 'v2')).toBeGreaterThanOrEqual(
      SOAK_MS,
    );
    expect(fleet.releasedAtMs(prod, 'v2') - fleet.releasedAtMs(middle, 'v2')).toBeGreaterThanOrEqual(SOAK_MS);
    expect(Date.parse(finishedAt) - fleet.releasedAtMs(prod, 'v2')).toBeGreaterThanOrEqual(SOAK_MS);
  });

  it('opens the next wave with no further report', async (context) => {
    const script = (replica) => (isWaiting(replica) ? undefined : { compliant: 'Compliant' });
    const fleet = await stage(world, context, { canary: 1, prod: 1 }, { script });
    const [canary, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'v1' }, soaking);
    const reported = await eventually(async () => {
      const replica = await fleet.replica('web', canary);
      expect(replica.status.compliant).toBe('Compliant');
      return replica;
    });

    await eventually(() => expect(fleet.enforced(prod)).toEqual(['v1']));
    expect((await fleet.replica('web', canary)).metadata.resourceVersion).toBe(
      reported.metadata.resourceVersion,
    );
  });

  it('counts no late report from a policy that was deleted and made again', async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    const [canary, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
    await fleet.reaches('Succeeded');
    const old = await fleet.replica('web', canary);

    fleet.agents.setScript(() => ({ compliant: 'Compliant', stamp: stampOf(old) }));
    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());

    await eventually(async () => {
      const { metadata, status } = await fleet.replica('web', canary);
      expect(metadata.annotations[ANNOTATIONS.revision]).not.toBe(
        old.metadata.annotations[ANNOTATIONS.revision],
      );
      expect(status.lastReplicated).toBe(stampOf(old));
    });
    const { message, status } = await fleet.reaches('WaitingForClusters');
    expect((await fleet.root('web')).metadata.generation).toBe(1);
    expect(message).toContain(canary);
    expect(status.map(({ compliant }) => compliant)).toEqual([undefined, undefined]);
    await consistently(async () => isWaiting(await fleet.replica('web', prod)));
  });

  it('closes the gate again when the canary breaks during a later soak', async (context) => {
    let broken = false;
    const script = (replica, cluster) => {
      broken ||= cluster.includes('-stage-') && !isWaiting(replica);
      return broken && cluster.includes('-canary-') ? { compliant: 'NonCompliant' } : healthyCluster(replica);
    };
    const fleet = await stage(world, context, THREE, { script });
    const [canary, middle, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ minSuccessTime: '4s' }));
    await eventually(() => broken);
    fleet.agents.setScript(script);

    await eventually(async () => expect((await fleet.rollout('web')).status.waves[1].state).toBe('Passed'));
    expect((await fleet.reaches('WaitingForClusters')).message).toContain(`${canary} to recover`);
    await consistently(() => expect([fleet.enforced(middle), fleet.enforced(prod)]).toEqual([['v1'], []]));
  });

  it('lets prod enforce only the revision that passed, when edits follow each other', async (context) => {
    const fleet = await stage(world, context, THREE);
    const [canary, middle, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'v1' });
    await fleet.reaches('Succeeded');

    await fleet.deployConfigMap('web', { version: 'v2' }, soaking);
    await eventually(() => fleet.releasedAtMs(middle, 'v2'));
    await fleet.deployConfigMap('web', { version: 'v3' }, soaking);
    await eventually(() => fleet.releasedAtMs(canary, 'v3'));
    await fleet.deployConfigMap('web', { version: 'v4' }, soaking);
    await fleet.reaches('Succeeded');

    expect(fleet.enforced(prod)).toEqual(['v1', 'v4']);
    expect(fleet.releasedAtMs(prod, 'v4') - fleet.releasedAtMs(canary, 'v4')).toBeGreaterThanOrEqual(
      2 * SOAK_MS,
    );
  });

  it('frees the slot of an offline cluster at its deadline', async (context) => {
    const fleet = await stage(world, context, { all: 4 });
    const [offline, second] = fleet.all;
    fleet.agents.disconnect(offline);
    const progressive = { maxConcurrency: 1, maxFailures: 2, progressDeadline: '5s' };
    await fleet.deployConfigMap(
      'web',
      { version: 'v1' },
      { rolloutStrategy: { type: 'Progressive', progressive } },
    );

    const { summary, status } = await fleet.reaches('Succeeded');
    expect(summary).toMatchObject({ succeeded: 3, timeOut: 1 });
    expect(status[0]).toMatchObject({ clustername: offline, rolloutStatus: 'TimeOut' });
    expect(fleet.releasedAtMs(second, 'v1') - fleet.releasedAtMs(offline, 'v1')).toBeGreaterThanOrEqual(5000);
  });

  it('never passes a canary that flips, and keeps its deadline and its writes in bounds', async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    const [canary, prod] = fleet.all;
    let up = false;
    const flip = () => {
      up = !up;
      fleet.agents.setScript((replica) => ({
        compliant: up && !isWaiting(replica) ? 'Compliant' : 'NonCompliant',
      }));
    };
    const flipping = setInterval(flip, 1000);
    context.onTestFinished(() => clearInterval(flipping));
    const before = writesIn(fleet).length;
    await fleet.deployConfigMap(
      'web',
      { version: 'v1' },
      perGroup({ minSuccessTime: '6s', progressDeadline: '8s' }),
    );

    const deadlines = new Set();
    await eventually(async () => {
      const { status } = await fleet.rollout('web');
      if (status.waves[0].deadlineAt) deadlines.add(Date.parse(status.waves[0].deadlineAt));
      return status.reason === 'Halted';
    });
    expect([...deadlines]).toEqual([fleet.releasedAtMs(canary, 'v1') + 8000]);
    expect(fleet.enforced(prod)).toEqual([]);
    // A flip changes the record and the root once each.
    const seconds = (Date.now() - fleet.releasedAtMs(canary, 'v1')) / 1000;
    expect(writesIn(fleet).length - before).toBeLessThan(15 + 3 * seconds);
  });
});

describe.concurrent('nothing is rewritten or deleted without cause', () => {
  it('keeps a cluster that moves from one decision to the next in two writes', async (context) => {
    const handMade = { metadata: { annotations: { [ANNOTATIONS.schedulingDisabled]: 'true' } }, spec: {} };
    const fleet = await stage(world, context, { b: 150 }, { placement: { numberOfClusters: 0 } });
    const { namespace } = fleet;
    const decide = async (number, clusters) => {
      const name = `by-hand-decision-${number}`;
      await fleet.apply(
        object(KINDS.PlacementDecision, name, { metadata: { labels: { [LABELS.placement]: 'by-hand' } } }),
      );
      const decisions = clusters.map((clusterName) => ({ clusterName, reason: '' }));
      await world.client.patchStatus(KINDS.PlacementDecision, { namespace, name }, { status: { decisions } });
    };
    const web = configMapPolicy(`${namespace}/web`, { version: 'v1' }, perGroup());
    const original = fleet.all;
    await fleet.apply(object(KINDS.Placement, 'by-hand', handMade));
    await decide(1, original.slice(0, 100));
    await decide(2, original.slice(100));
    await fleet.apply(web, binding(web, 'by-hand'));
    expect((await fleet.reaches('Succeeded')).summary.clusters).toBe(150);

    const [newcomer] = await fleet.addClusters('a');
    const untouched = () =>
      expect(fleet.steps.filter(({ cluster }) => cluster !== newcomer)).toHaveLength(150);
    await decide(1, [newcomer, ...original.slice(0, 99)]);
    await consistently(untouched, { forMs: 5000 });
    await decide(2, original.slice(99));

    await eventually(async () => expect((await fleet.reaches('Succeeded')).summary.succeeded).toBe(151));
    await consistently(untouched, { forMs: 6000 });
  });

  it('ends the same, and never early, in whatever order GitOps applies four objects', async (context) => {
    let canaryWorks = false;
    const script = (replica) => (canaryWorks ? healthyCluster(replica) : { compliant: 'NonCompliant' });
    const fleet = await stage(world, context, { canary: 1, prod: 1 }, { script });
    const [canary, prod] = fleet.all;
    const permutations = (items) =>
      items.length < 2
        ? [items]
        : items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
    const names = permutations([0, 1, 2, 3]).map((order) => `p${order.join('')}`);

    for (let step = 0; step < 4; step++) {
      for (const name of names) {
        const set = object(KINDS.PolicySet, `${fleet.namespace}/${name}`, {
          spec: { policies: [name], ...perGroup() },
        });
        const objects = [
          configMapPolicy(`${fleet.namespace}/${name}`, { version: 'v1' }),
          set,
          binding(set, name),
          placement(name, ['canary', 'prod']),
        ];
        await fleet.apply(objects[Number(name[step + 1])]);
      }
    }
    for (const name of names) await eventually(() => expect(fleet.enforced(canary, name)).toEqual(['v1']));
    await consistently(() => expect(names.flatMap((name) => fleet.enforced(prod, name))).toEqual([]));

    canaryWorks = true;
    fleet.agents.setScript(script);
    for (const name of names) {
      expect((await fleet.reaches('Succeeded', name, 'PolicySet')).summary).toMatchObject({
        clusters: 2,
        succeeded: 2,
      });
      expect(fleet.stepsOf(prod, name).map(({ action }) => action)).toEqual(['hold', 'enforce']);
    }
  });
});

it('writes nothing for finished, halted and soaking rollouts, through a restart too', async (context) => {
  const script = (replica) =>
    versionOf(replica) === 'bad' ? { compliant: 'NonCompliant' } : healthyCluster(replica);
  const fleet = await stage(world, context, { canary: 1, prod: 2 }, { script });
  await fleet.deployConfigMap('finished', { version: 'v1' }, perGroup());
  await fleet.deployConfigMap('halted', { version: 'bad' }, perGroup({ progressDeadline: '2s' }));
  await fleet.deployConfigMap('soaking', { version: 'v1' }, perGroup({ minSuccessTime: '1h' }));
  await fleet.reaches('Succeeded', 'finished');
  await fleet.reaches('Halted', 'halted');
  await fleet.reaches('Soaking', 'soaking');
  const count = () => writesIn(fleet).length;
  const settled = await eventually(async () => {
    const before = count();
    await consistently(() => count() === before);
    return before;
  });

  await world.hub.service.stop();
  world.hub = await world.startHub({ args: ['--sweep-interval', '1s'] });
  await consistently(() => expect(writesIn(fleet).slice(settled)).toEqual([]), { forMs: 4000 });
});
