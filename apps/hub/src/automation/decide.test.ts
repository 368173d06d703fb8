import { describe, expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import { violationOf } from './ansible-job.js';
import { unpackClusters } from './cluster-digests.js';
import { consumption, decide } from './decide.js';
import { eventNotice } from './notices.js';
import { findViolations } from './violations.js';
import { webhookCall } from './webhook-call.js';

const at = (seconds) => new Date(seconds * 1000).toISOString();

/** An automation, made at second 1000, whose deliveries all arrive. Its status goes through JSON, as a stored one does. */
function automation(spec) {
  const object = {
    metadata: { uid: 'u', generation: 1, resourceVersion: '1', creationTimestamp: at(1000) },
    spec,
  };
  const step = (seconds, { violating = [], undecided = [], sources = [] }) => {
    const { status, next, wakeAtMs } = decide(
      object,
      { sources, violations: () => ({ violating, undecided }) },
      seconds * 1000,
    );
    object.status = JSON.parse(JSON.stringify({ ...status, ...next?.after }));
    object.metadata.resourceVersion += '1';
    return { ...next?.delivery, wakeAtMs };
  };
  const runs = (seconds, violating, undecided = []) =>
    unpackClusters(step(seconds, { violating, undecided }).run?.clusters ?? '', violating);
  const drain = (seconds, ...sources) => {
    const { event, run } = step(seconds, { sources });
    return (event ?? run) ? [event?.id ?? run.trigger, ...drain(seconds, ...sources)] : [];
  };
  return { object, step, runs, drain };
}

/** Entries are `Type@second`. */
function source(entries, { uid = 'r', firstId = 1, name = 'policy-web' } = {}) {
  const timeline = entries.split(' ').map((entry, index) => {
    const [type, seconds] = entry.split('@');
    return { id: firstId + index, type, at: at(Number(seconds)), rolloutUID: 'x', message: type };
  });
  return { name, rollout: { metadata: { namespace: 'ns', name, uid }, status: { timeline, waves: [] } } };
}

describe('everyEvent', () => {
  it('runs for a cluster again only after it has recovered', () => {
    const { runs } = automation({ mode: 'everyEvent' });
    expect(runs(0, ['a'])).toEqual(['a']);
    expect(runs(1, ['a', 'b'])).toEqual(['b']);
    expect(runs(2, [], ['a'])).toEqual([]);
    expect(runs(3, ['a', 'b'])).toEqual(['b']);
  });

  it('waits out the delay, and then runs for those that still fail', () => {
    const { runs, step, object } = automation({ mode: 'everyEvent', delayAfterRunSeconds: 60 });
    expect(runs(0, ['a', 'b', 'c'])).toEqual(['a', 'b', 'c']);
    expect(runs(0, ['c'])).toEqual([]);
    expect(step(59, { violating: ['a', 'b', 'c'] })).toEqual({ wakeAtMs: 60_000 });
    expect(runs(60, ['a', 'c'])).toEqual(['a']);
    expect(Object.keys(object.status.clustersWithEvent).sort()).toEqual(['a', 'c']);
  });

  it('tells 10,000 clusters apart in a small status, and leaves it alone while nothing changes', () => {
    const fleet = Array.from({ length: 10_000 }, (_, index) => `edge-store-${index}`);
    const { runs, object } = automation({ mode: 'everyEvent', delayAfterRunSeconds: 60 });
    expect(runs(0, fleet)).toEqual(fleet);
    expect(Object.keys(object.status.clustersWithEvent)).toHaveLength(1000);
    expect(JSON.stringify(object.status).length).toBeLessThan(200_000);
    expect(runs(1, fleet.slice(1, -1))).toEqual([]);
    const { status } = object;
    expect(runs(2, fleet)).toEqual([]);
    expect(object.status).toEqual(status);
    expect(runs(60, fleet)).toEqual([fleet[0], fleet.at(-1)]);
  });

  it('drops an undelivered run when it is disabled', () => {
    const { object, step } = automation({ mode: 'disabled' });
    object.status = { pendingRun: { trigger: 'everyEvent' }, retry: { generation: 1 } };
    expect(step(0, { violating: ['a'] }).run).toBeUndefined();
    expect(object.status).toEqual({});
  });
});

it('uses up a rerun once, so that one asked for meanwhile is kept', () => {
  const run = { id: 'first', trigger: 'manual' };
  const asked = (annotations) => ({
    metadata: { annotations: { [ANNOTATIONS.rerun]: 'true', ...annotations } },
    spec: {},
  });
  const { annotations } = consumption(asked(), run).metadata;
  expect(annotations).toEqual({ [ANNOTATIONS.rerun]: null, [ANNOTATIONS.lastRun]: 'first' });
  expect(consumption(asked({ [ANNOTATIONS.lastRun]: 'first' }), run)).toBeUndefined();
});

describe('a subscription', () => {
  const webhook = { events: ['Started', 'Halted', 'Succeeded'] };

  it.each([
    ['sends no history', 'Started@1 Halted@2 Started@3 Succeeded@4', []],
    ['sends nothing of a rollout that had just ended', 'Started@990 Succeeded@995', []],
    ['joins a long rollout where it is', 'Started@1 WaveReleased@2 Succeeded@1001', [3]],
    [
      'takes in a rollout that had just begun',
      'Started@1 Succeeded@2 Started@999 WaveReleased@999 Succeeded@1001',
      [3, 5],
    ],
    ['misses nothing for being seen late', 'Started@1500 Succeeded@1501 Started@1502', [1, 2, 3]],
  ])('%s', (_name, timeline, ids) =>
    expect(automation({ webhook }).drain(2000, source(timeline))).toEqual(ids),
  );

  it('starts over on a PolicyRollout that is made anew', () => {
    const { drain } = automation({ webhook });
    expect(drain(1000, { name: 'policy-web' })).toEqual([]);
    expect(drain(2000, source('Started@1001 Succeeded@1002'))).toEqual([1, 2]);
    expect(drain(3000, source('Started@2001', { uid: 'again' }))).toEqual([1]);
  });

  it('counts, once, what left the timeline before its turn', () => {
    const { drain, object } = automation({ webhook });
    drain(1000, source('Started@1000'));
    expect(drain(2000, source('Halted@1500 Retried@1501 Succeeded@1502', { firstId: 9 }))).toEqual([9, 11]);
    expect(object.status.missedEvents).toBe(7);
  });

  it('merges two rollouts by time', () => {
    const set = source('Started@1002', { name: 'policyset-shop', firstId: 50 });
    expect(automation({ webhook }).drain(1010, source('Started@1001 Succeeded@1003'), set)).toEqual([
      1, 50, 2,
    ]);
  });

  it.each([
    [{ mode: 'disabled', webhook }, []],
    [{ mode: 'everyRollout' }, ['everyRollout', 'everyRollout']],
    [{ mode: 'everyRollout', webhook }, [1, 2, 'everyRollout', 4, 'everyRollout']],
  ])('meets two halts under %j', (spec, delivered) => {
    expect(automation(spec).drain(1010, source('Started@1001 Halted@1002 Retried@1003 Halted@1004'))).toEqual(
      delivered,
    );
  });
});

describe('what is sent', () => {
  const { rollout } = source('Started@1');
  rollout.status.waves = [{ name: 'prod/2', group: 'prod' }];
  const event = {
    id: 7,
    type: 'ApprovalNeeded',
    at: at(1),
    rolloutUID: 'x',
    wave: 'prod/2',
    message: '<!channel> & <a|b>',
  };
  const notice = eventNotice(rollout, event);

  it('approves only the wave that asks', () => {
    expect(notice).toMatchObject({
      id: 'r-7',
      type: 'dev.tranche.rollout.approval-needed',
      data: { group: 'prod' },
    });
    expect(notice.data.approve).toEqual({
      path: '/api/v1/namespaces/ns/rollouts/policy-web/approve',
      body: { group: 'prod/2', rolloutUID: 'x' },
    });
  });

  it('stays text in Slack', () => {
    expect(JSON.parse(webhookCall({ format: 'Slack' }, { url: 'u' }, notice, 0).body)).toEqual({
      text: 'ns/policy-web: &lt;!channel&gt; &amp; &lt;a|b&gt;',
      mrkdwn: false,
    });
  });

  it('is never unsigned for a bad key', () => {
    expect(() => webhookCall({ url: 'u' }, { signingKey: 'hush hush!' }, notice, 0)).toThrow(
      'must be whsec_',
    );
  });

  it('quotes the template that failed, though it is not the first', () => {
    const detail = (compliant) => ({
      compliant,
      history: [{ message: `now ${compliant}` }, { message: 'older' }],
    });
    const replica = {
      status: { compliant: 'NonCompliant', details: [detail('Compliant'), detail('NonCompliant')] },
    };
    expect(violationOf([replica]).violation_message).toBe('now NonCompliant');
  });
});

it('counts a cluster as violating if any member of a set is violated there', () => {
  const replicas = [
    { cluster: 'b', compliant: 'NonCompliant' },
    { cluster: 'b' },
    { cluster: 'c', compliant: 'Pending' },
    { cluster: 'a', compliant: 'NonCompliant', waiting: true },
  ];
  expect(findViolations(replicas)).toEqual({ violating: ['b'], undecided: ['a'] });
  expect(findViolations(replicas, false)).toEqual({ violating: ['a', 'b'], undecided: [] });
});
