import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, isReplica, isWaiting, KINDS, LABELS, ROLLOUT_LIMITS, stampOf } from '#api';
import { validate } from '#api/schemas';
import { binding, object, perGroup, placement } from '../../../test/support/builders.js';
import { AnsweringFleet, healthy } from '../test/answering-fleet.js';
import { cluster, Stage, web } from '../test/stage.js';

// Each of these has been reported against some rollout tool.
const THREE = ['canary', 'stage', 'prod'];
const SOAK_MS = 20_000;
const soaking = perGroup({ minSuccessTime: '20s' });

async function succeed(fleet, root) {
  await fleet.apply(root);
  await fleet.until(() => fleet.record().rolloutStatus === 'Succeeded');
}

describe('no cluster changes before its turn', () => {
  it('soaks each wave in full though compliance never visibly changes', async () => {
    const fleet = new AnsweringFleet(THREE);
    fleet.script = () => ({ compliant: 'Compliant' });
    await succeed(fleet, web('v1', {}));
    await succeed(fleet, web('v2', soaking));

    const times = [
      ...THREE.map((name) => fleet.releasedAtMs(name, 'v2')),
      Date.parse(fleet.record().finishedAt),
    ];
    for (const wave of [0, 1, 2]) expect(times[wave + 1] - times[wave]).toBeGreaterThanOrEqual(SOAK_MS);
  });

  it('opens the next wave with no further report', async () => {
    const fleet = new AnsweringFleet();
    fleet.script = (replica) => (isWaiting(replica) ? undefined : { compliant: 'Compliant' });
    await fleet.apply(web('v1', soaking));
    const reported = fleet.replica('canary');
    expect([reported.status.compliant, fleet.enforced('prod')]).toEqual(['Compliant', []]);

    await fleet.wait(22);
    expect(fleet.enforced('prod')).toEqual(['v1']);
    expect(fleet.replica('canary')).toEqual(reported);
  });

  it('counts no late report from a policy that was deleted and made again', async () => {
    const fleet = new AnsweringFleet();
    await succeed(fleet, web('v1'));
    const old = fleet.replica('canary');

    fleet.script = () => ({ compliant: 'Compliant', stamp: stampOf(old) });
    fleet.store.delete('Policy', 'team/web');
    await fleet.apply(web('v1'));
    await fleet.wait(60);

    const { metadata, status } = fleet.replica('canary');
    expect(metadata.annotations[ANNOTATIONS.revision]).not.toBe(
      old.metadata.annotations[ANNOTATIONS.revision],
    );
    expect(status.lastReplicated).toBe(stampOf(old));
    expect(fleet.root().metadata.generation).toBe(1);
    expect(fleet.record()).toMatchObject({
      reason: 'WaitingForClusters',
      message: expect.stringContaining('canary'),
    });
    expect(fleet.root().status.status.map(({ compliant }) => compliant)).toEqual([undefined, undefined]);
    expect(isWaiting(fleet.replica('prod'))).toBe(true);
  });

  it('closes the gate again when the canary breaks during a later soak', async () => {
    const fleet = new AnsweringFleet(THREE);
    await fleet.apply(web('v1', soaking));
    await fleet.until(() => fleet.enforced('stage').length > 0);
    fleet.script = (replica, name) => (name === 'canary' ? { compliant: 'NonCompliant' } : healthy(replica));
    await fleet.wait(60);

    const { waves, reason, message } = fleet.record();
    expect([waves[1].state, reason]).toEqual(['Passed', 'WaitingForClusters']);
    expect(message).toContain('canary to recover');
    expect([fleet.enforced('stage'), fleet.enforced('prod')]).toEqual([['v1'], []]);
  });

  it('lets prod enforce only the revision that passed, when edits follow each other', async () => {
    const fleet = new AnsweringFleet(THREE);
    await succeed(fleet, web('v1', {}));
    await fleet.apply(web('v2', soaking));
    await fleet.until(() => fleet.enforced('stage').includes('v2'));
    await fleet.apply(web('v3', soaking));
    expect(fleet.enforced('canary')).toContain('v3');
    await succeed(fleet, web('v4', soaking));

    expect(fleet.enforced('prod')).toEqual(['v1', 'v4']);
    expect(fleet.releasedAtMs('prod', 'v4') - fleet.releasedAtMs('canary', 'v4')).toBeGreaterThanOrEqual(
      2 * SOAK_MS,
    );
  });

  it('frees the slot of an offline cluster at its deadline', async () => {
    const fleet = new AnsweringFleet(['canary', 'early', 'late', 'prod']);
    fleet.offline.add('canary');
    const progressive = { maxConcurrency: 1, maxFailures: 2, progressDeadline: '50s' };
    await succeed(fleet, web('v1', { rolloutStrategy: { type: 'Progressive', progressive } }));
    await fleet.wait();

    const { summary, status } = fleet.root().status;
    expect(summary).toMatchObject({ succeeded: 3, timeOut: 1 });
    expect(status[0]).toMatchObject({ clustername: 'canary', rolloutStatus: 'TimeOut' });
    expect(fleet.releasedAtMs('early', 'v1') - fleet.releasedAtMs('canary', 'v1')).toBeGreaterThanOrEqual(
      50_000,
    );
  });

  it('never passes a canary that flips, and keeps its deadline and its writes in bounds', async () => {
    const fleet = new AnsweringFleet();
    await fleet.apply(web('v1', perGroup({ minSuccessTime: '6s', progressDeadline: '30s' })));
    const deadlines = new Set();
    let flips = 0;
    for (; flips < 60 && fleet.record().reason !== 'Halted'; flips++) {
      deadlines.add(Date.parse(fleet.record().waves[0].deadlineAt));
      fleet.script = flips % 2 ? healthy : () => ({ compliant: 'NonCompliant' });
      await fleet.wait(1);
    }

    expect(fleet.record().reason).toBe('Halted');
    expect([...deadlines].filter(Boolean)).toEqual([fleet.releasedAtMs('canary', 'v1') + 30_000]);
    expect(fleet.enforced('prod')).toEqual([]);
    // A flip changes the record and the root once each.
    const writes = fleet.requests.filter(({ verb }) => !['get', 'list'].includes(verb));
    expect(writes.length).toBeLessThan(15 + 2 * flips);
  });
});

describe('nothing is rewritten or deleted without cause', () => {
  it('keeps a cluster that moves from one decision to the next in two writes', async () => {
    const fleet = new AnsweringFleet();
    const original = Array.from({ length: 150 }, (_, index) => `b${String(index).padStart(3, '0')}`);
    fleet.put(...['a', ...original].map((name) => cluster(name)));
    const decide = (number, names) => {
      const metadata = { labels: { [LABELS.placement]: 'by-hand' } };
      const stored = fleet.store.apply(
        object(KINDS.PlacementDecision, `team/by-hand-${number}`, { metadata }),
      );
      const decisions = names.map((clusterName) => ({ clusterName, reason: '' }));
      fleet.store.updateStatus({ ...stored, status: { decisions } });
    };
    const annotations = { [ANNOTATIONS.schedulingDisabled]: 'true' };
    fleet.store.apply(object(KINDS.Placement, 'team/by-hand', { metadata: { annotations }, spec: {} }));
    decide(1, original.slice(0, 100));
    decide(2, original.slice(100));
    for (const each of [binding(web('v1'), 'by-hand'), web('v1')]) fleet.store.apply(each);
    await fleet.wait(5);
    expect(fleet.record()).toMatchObject({ reason: 'Succeeded', summary: { clusters: 150 } });

    decide(1, ['a', ...original.slice(0, 99)]);
    await fleet.wait(5);
    decide(2, original.slice(99));
    await fleet.wait(20);

    expect(fleet.record()).toMatchObject({ reason: 'Succeeded', summary: { succeeded: 151 } });
    expect(fleet.journal.filter(({ key }) => !key.startsWith('a/'))).toHaveLength(150);
  });

  const permutations = (items) =>
    items.length < 2
      ? [items]
      : items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
  const set = object(KINDS.PolicySet, 'team/shop', { spec: { policies: ['db'], ...perGroup() } });
  const objects = [
    web('v1', {}, 'db'),
    set,
    binding(set, 'shop'),
    placement('team/shop', ['canary', 'prod']),
  ];

  it.each(permutations(objects).map((order) => [order.map(({ kind }) => kind).join(', '), order]))(
    'ends the same, and never early, when GitOps applies %s',
    async (_, order) => {
      const fleet = new AnsweringFleet();
      fleet.script = () => ({ compliant: 'NonCompliant' });
      for (const each of order) await fleet.apply(each);
      expect([fleet.enforced('canary', 'db'), fleet.enforced('prod', 'db')]).toEqual([['v1'], []]);

      fleet.script = healthy;
      await fleet.wait(5);
      expect(fleet.store.get('PolicySet', 'team/shop').status).toMatchObject({
        rolloutStatus: 'Succeeded',
        summary: { clusters: 2, succeeded: 2 },
      });
      expect(fleet.stepsOf('prod', 'db').map(({ action }) => action)).toEqual(['hold', 'enforce']);
    },
  );
});

it('releases nobody while there are too many waves, and says what to change', async () => {
  const stage = new Stage();
  const more = Array.from({ length: ROLLOUT_LIMITS.waves - 1 }, (_, index) => cluster(`more-${index}`));
  const decisionStrategy = { groupStrategy: { clustersPerDecisionGroup: 1 } };
  await stage.apply(...more, placement('team/fleet', [], { decisionStrategy }), web('v1'));
  expect(stage.record().reason).toBe('Misconfigured');
  expect(stage.record().message).toContain('501 waves and the limit is 500. Raise clustersPerDecisionGroup');
  expect(stage.store.list('Policy').filter((each) => isReplica(each) && !isWaiting(each))).toEqual([]);
  expect(validate(stage.store.get('PolicyRollout', 'team/policy-web'))).toEqual([]);

  stage.store.delete('ManagedCluster', 'prod');
  await stage.apply();
  await stage.wait(5);
  expect(stage.holds[0]).toBe('Release v1');
  expect(validate(stage.store.get('PolicyRollout', 'team/policy-web'))).toEqual([]);
});
