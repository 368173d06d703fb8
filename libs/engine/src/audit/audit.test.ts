import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup, placement } from '../../../../test/support/builders.js';
import { cluster, Stage, web } from '../../test/stage.js';
import { merged } from './merge.js';

const GATED = perGroup({}, { requireApproval: ['prod'] });
const DAY = 86_400;

function commit(sha, spec = GATED, name = 'web') {
  const root = web(sha, spec, name);
  root.metadata.annotations = { commit: sha };
  return root;
}

const isAudit = ({ kind }) => kind === 'RolloutRecord';
const audits = (stage, namespace = 'team') =>
  stage.store.list('RolloutRecord', namespace).map(({ spec }) => spec);
const commits = (stage, namespace = 'team') =>
  audits(stage, namespace).map(({ annotations }) => annotations.commit);
const told = ({ orders }) =>
  orders.map(({ order, by, pendingAfter }) => `${order} by ${by}${pendingAfter ? ', not carried out' : ''}`);

/** Stores orders, and lets no time pass. */
function give(stage, orders) {
  const stored = stage.store.get('PolicyRollout', 'team/policy-web');
  stage.store.update({ ...stored, spec: { ...stored.spec, ...orders } });
}

function approval(stage, by, group = 'prod') {
  const at = new Date(stage.clock.now()).toISOString();
  return { group, by, reason: 'CHG-1', at, rolloutUID: stage.record().rolloutUID };
}

async function waitingForApproval() {
  const stage = new Stage();
  await stage.apply(commit('aaa'));
  await stage.report('canary');
  return stage;
}

describe('an audit record', () => {
  it('has the commit, the waves, the orders and the outcome, and outlives its policy', async () => {
    const stage = await waitingForApproval();
    const { rolloutUID, revision } = stage.record();
    await stage.order({ approvals: [approval(stage, 'alice')] });
    await stage.report('prod');
    stage.store.delete('Policy', 'team/web');
    await stage.wait();
    const passed = { clusters: 1, releasedAt: expect.any(String), passedAt: expect.any(String) };
    expect(audits(stage)).toMatchObject([
      {
        subject: { kind: 'Policy', name: 'web' },
        rolloutUID,
        revision,
        annotations: { commit: 'aaa' },
        strategy: { type: 'ProgressivePerGroup', requireApproval: '["prod"]' },
        waves: [
          { name: 'canary', ...passed },
          { name: 'prod', ...passed },
        ],
        orders: [
          { order: 'approve', wave: 'prod', by: 'alice', reason: 'CHG-1', at: '2026-03-02T10:00:04.000Z' },
        ],
        outcome: 'Succeeded',
        closed: { by: 'Deletion' },
      },
    ]);
    expect(audits(stage)[0].incomplete).toBeUndefined();
  });

  it('says what changed in the strategy, though it was changed back and the hub crashed', async () => {
    const stage = await waitingForApproval();
    stage.fault = (request) => (isAudit(request) ? 'Unavailable' : undefined);
    await stage.apply(commit('aaa', perGroup()));
    await stage.apply(commit('aaa'));
    await stage.restart(() => (stage.fault = () => undefined));
    expect(
      audits(stage)[0].events.flatMap(({ type, message }) => (type === 'StrategyChanged' ? message : [])),
    ).toEqual([
      'The strategy in effect changed: requireApproval from ["prod"] to unset',
      'The strategy in effect changed: requireApproval from unset to ["prod"]',
    ]);
  });

  it('keeps short annotations before long ones, and no copy of the policy', async () => {
    const stage = new Stage();
    const root = commit('aaa');
    for (let index = 0; index < 50; index++) root.metadata.annotations[`a${index}`] = 'x'.repeat(2000);
    root.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'] = 'secret';
    await stage.apply(root);
    const kept = JSON.stringify(audits(stage)[0].annotations);
    expect([kept.includes('"commit":"aaa"'), kept.includes('secret'), kept.length < 4096]).toEqual([
      true,
      false,
      true,
    ]);
  });

  it("of a set has its policies' annotations, and they have no record of their own", async () => {
    const stage = new Stage();
    const set = object(KINDS.PolicySet, 'team/app', { spec: { policies: ['db'], ...GATED } });
    await stage.apply(commit('aaa', {}, 'db'), set, binding(set, 'fleet'));
    expect(audits(stage)).toMatchObject([
      {
        subject: { kind: 'PolicySet', name: 'app' },
        members: [{ name: 'db', annotations: { commit: 'aaa' } }],
      },
    ]);
  });

  it('is complete for more waves and approvals than a timeline holds, across crashes', async () => {
    const stage = new Stage();
    const groups = Array.from({ length: 52 }, (_, index) => `g${index}`);
    stage.store.delete('ManagedCluster', 'canary');
    stage.store.delete('ManagedCluster', 'prod');
    stage.put(...groups.map((name) => cluster(name)), placement('team/fleet', groups));
    await stage.apply(commit('aaa', perGroup({}, { requireApproval: groups })));
    await stage.order({ paused: true, pauseOrder: { by: 'bob' } });
    await stage.order({ paused: false, pauseOrder: { by: 'bob', at: 'later' } });
    stage.fault = (request) => (isAudit(request) ? 'Unavailable' : undefined);
    await stage.order({
      approvals: groups.flatMap((group) => ['alice', 'carol'].map((by) => approval(stage, by, group))),
    });
    await stage.restart(() => (stage.fault = () => undefined));
    for (const [index, name] of groups.entries()) {
      await stage.report(name);
      if (index === 25) await stage.restart();
    }
    const [audit] = audits(stage);
    expect(told(audit)).toEqual([
      'pause by bob',
      'resume by bob',
      ...groups.flatMap(() => ['approve by alice', 'approve by carol']),
    ]);
    expect(audit.waves.flatMap(({ name, passedAt }) => (passedAt ? name : []))).toEqual(groups);
    expect([audit.events[0].type, audit.outcome]).toEqual(['Started', 'Succeeded']);
  });

  it('keeps its first and its latest orders in a flood, and says that it lacks some', async () => {
    const [audit] = audits(await waitingForApproval());
    const orders = Array.from({ length: 3000 }, (_, index) => ({
      order: 'pause',
      at: audit.startedAt,
      reason: 'x'.repeat(512),
      message: 'Paused',
      event: index + 1,
    }));
    const kept = merged(audit, { ...audit, orders });
    expect([kept.orders[0].event, kept.orders.at(-1).event, kept.incomplete]).toEqual([1, 3000, true]);
    expect(JSON.stringify(kept).length).toBeLessThan(1_000_000);
  });
});

describe('an order', () => {
  const supersede = (stage) => stage.put(commit('bbb'));
  const remove = (stage) => stage.store.delete('Policy', 'team/web');

  it.each([
    ['a new rollout', supersede, 'Superseded'],
    ['a deletion', remove, 'Deleted'],
  ])('is kept when %s overtakes it', async (_, overtake, outcome) => {
    const stage = await waitingForApproval();
    give(stage, { approvals: [approval(stage, 'alice')] });
    overtake(stage);
    await stage.wait();
    const [audit] = audits(stage);
    expect([audit.annotations.commit, audit.outcome, audit.orders[0].by]).toEqual(['aaa', outcome, 'alice']);
  });

  it('is kept when it and a new rollout both come while the hub is down', async () => {
    const stage = await waitingForApproval();
    await stage.restart(() => {
      give(stage, { approvals: [approval(stage, 'alice')] });
      supersede(stage);
    });
    expect(audits(stage).map(told)).toEqual([['approve by alice, not carried out'], []]);
    expect(commits(stage)).toEqual(['aaa', 'bbb']);
  });

  it('is kept when the next takes its place before any pass', async () => {
    const stage = await waitingForApproval();
    stage.latencyMs = () => 100;
    await stage.order({ retry: { rolloutUID: 'another' } });
    give(stage, { paused: true, pauseOrder: { by: 'alice' } });
    give(stage, { paused: false, pauseOrder: { by: 'bob', at: 'later' } });
    await stage.wait();
    expect(audits(stage)[0].orders.map(({ order, by }) => `${order} ${by}`)).toEqual([
      'pause alice',
      'resume bob',
    ]);
  });

  it('is not put down to whoever gave the one before', async () => {
    const stage = await waitingForApproval();
    await stage.order({ paused: true, pauseOrder: { by: 'alice' } });
    await stage.order({ paused: false });
    expect(told(audits(stage)[0])).toEqual(['pause by alice', 'resume by undefined']);
  });

  it.each([supersede, remove])(
    'that released a cluster is kept once, whenever the hub crashes before %o',
    async (then) => {
      let released = 0;
      for (let crashMs = 0; crashMs <= 90; crashMs += 10) {
        const stage = await waitingForApproval();
        stage.latencyMs = () => 10;
        give(stage, { approvals: [approval(stage, 'alice')] });
        await stage.wait(crashMs / 1000);
        const acted = stage.holds[1] === 'Release aaa';
        released += Number(acted);
        await stage.restart(() => then(stage));
        const [audit] = audits(stage);
        if (acted || then === supersede) expect(audit.orders.map(({ by }) => by)).toEqual(['alice']);
        expect(audit.closed).toBeDefined();
      }
      expect(released).toBeGreaterThan(0);
    },
  );
});

describe('the hub', () => {
  it('opens a gate at once while the audit store is slow', async () => {
    const stage = await waitingForApproval();
    stage.latencyMs = (request) => (isAudit(request) ? 20_000 : 0);
    give(stage, { approvals: [approval(stage, 'alice')] });
    await stage.wait(0);
    expect(stage.holds[1]).toBe('Release aaa');
    await stage.wait(120);
    expect(told(audits(stage)[0])).toEqual(['approve by alice']);
  });

  it('rolls out while the audit store refuses, warns, and catches up', async () => {
    const stage = new Stage();
    stage.fault = (request) => (isAudit(request) ? 'Refused' : undefined);
    for (const sha of ['aaa', 'bbb', 'ccc']) await stage.rollOut(commit(sha, perGroup()));
    expect(stage.warnings).toContain('cannot write an audit record; rollouts go on');
    stage.fault = () => undefined;
    await stage.wait(31);
    expect(
      audits(stage).map(({ annotations, outcome, closed }) => [annotations.commit, outcome, closed?.by]),
    ).toEqual([
      ['aaa', 'Succeeded', 'NewRollout'],
      ['bbb', 'Succeeded', 'NewRollout'],
      ['ccc', 'Succeeded', undefined],
    ]);
  });

  it('writes nothing while idle or after a restart, and reads none in a sweep', async () => {
    const stage = await waitingForApproval();
    await stage.apply(commit('bbb'));
    await stage.order({ approvals: [approval(stage, 'alice')] });
    const { version } = stage.store;
    await stage.restart();
    stage.requests.length = 0;
    stage.hub.sweep();
    await stage.wait();
    expect([stage.store.version, stage.requests.filter(isAudit)]).toEqual([version, []]);
  });

  it('deletes a past rollout’s audit record by its age, and never the latest', async () => {
    const stage = new Stage();
    await stage.restart(() => (stage.auditRetention = { ageMs: 400 * DAY * 1000, count: 10 }));
    for (const sha of ['aaa', 'bbb']) await stage.rollOut(commit(sha, perGroup()));
    await stage.restart(() => stage.wait(399 * DAY));
    expect(commits(stage)).toEqual(['aaa', 'bbb']);
    await stage.wait(2 * DAY);
    stage.hub.sweep();
    await stage.wait();
    expect(commits(stage)).toEqual(['bbb']);
  });

  it('lets churn evict no approval, no other policy and no other namespace', async () => {
    const stage = await waitingForApproval();
    await stage.restart(() => (stage.auditRetention = { ageMs: Infinity, count: 3 }));
    await stage.order({ approvals: [approval(stage, 'alice')] });
    for (const sha of ['far1', 'far2']) {
      const root = commit(sha, {});
      await stage.apply({ ...root, metadata: { ...root.metadata, namespace: 'other' } });
    }
    for (const sha of ['db1', 'db2']) await stage.apply(commit(sha, {}, 'db'));
    for (const sha of ['b', 'c', 'd', 'e', 'f']) await stage.apply(commit(sha));
    await stage.wait(600);
    expect(commits(stage)).toEqual(['aaa', 'db1', 'db2', 'e', 'f']);
    await stage.restart();
    expect(commits(stage, 'other')).toEqual(['far1', 'far2']);
  });
});
