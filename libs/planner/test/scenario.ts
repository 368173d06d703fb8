import { expect } from 'vitest';
import { parse } from 'yaml';
import { parseDurationMs } from '#api';
import { clusterViews } from '../src/index.js';
import { Hub } from './hub.js';
import { World } from './world.js';

/**
 * Plays a scenario: one command a line, after each of which the hub does all that it can. A line that starts
 * with `=` is an expectation, and `and` joins commands that happen in the same instant.
 */
export function play(lines: { text: string; where: string }[]) {
  const world = new World();
  const stage = { world, hub: new Hub(world), down: false };
  for (const { text, where } of lines) {
    if (text.startsWith('= ')) {
      const [what, ...words] = text.slice(2).split(/\s+/);
      EXPECTATIONS[what](stage, words, `${where}: ${text}`);
      continue;
    }
    for (const command of text.split(' and ')) {
      const [verb, ...words] = command.split(/\s+/);
      if (!COMMANDS[verb]) throw new Error(`${where}: unknown command ${verb}`);
      COMMANDS[verb](stage, words);
    }
    if (world.policies.size > 0 && !stage.down) stage.hub.settle();
  }
}

const change =
  (traits) =>
  ({ world }, names) => {
    for (const name of names) Object.assign(world.clusters.get(name), traits);
  };

const setPolicy = ({ world }, [version, policy = 'web'], enforces) =>
  world.policies.set(policy, { version, enforces });

const COMMANDS = {
  /** `fleet canary: c1 | prod: p1 p2` */
  fleet({ world }, words) {
    for (const part of words.join(' ').split(' | ')) {
      const [group, ...names] = part.split(/:? |:$/).filter(Boolean);
      world.groups.push(group);
      for (const name of names) world.join(name, group, { reads: group });
    }
  },
  /** `strategy TYPE {block} {other fields}`, or `strategy none` */
  strategy({ world }, [type, ...words]) {
    const [block, rest] = parse(`[${words.join(' ').replace(/\} \{/, '}, {')}]`);
    const name = type[0].toLowerCase() + type.slice(1);
    world.strategy = type === 'none' ? undefined : { type, [name]: block, ...rest };
  },
  enforce: (stage, words) => setPolicy(stage, words, true),
  inform: (stage, words) => setPolicy(stage, words, false),
  /** `input prod x`: a hub object that the templates of one group's clusters read changes. */
  input: ({ world }, [group, value]) => (world.inputs[group] = value),
  /** `report Compliant c1 c2`, optionally ending in `stale` or `for POLICY` */
  report({ world }, [says, ...words]) {
    const only = words.at(-2) === 'for' ? words.splice(-2)[1] : undefined;
    const stale = words.at(-1) === 'stale' && Boolean(words.pop());
    for (const name of words) world.report(name, says, { stale, only });
  },
  heartbeat: ({ world, hub }, names) => names.forEach((name) => hub.renewals.set(name, world.nowMs)),
  /** Only the planner's own wake-ups cause passes on the way, and at the end. */
  wait(stage, [duration]) {
    const { world, hub } = stage;
    const endMs = world.nowMs + parseDurationMs(duration);
    while (!stage.down && hub.plan.wakeAtMs <= endMs) {
      world.nowMs = hub.plan.wakeAtMs;
      hub.settle();
    }
    world.nowMs = endMs;
    const before = JSON.stringify([world.record, world.log.length]);
    if (!stage.down) hub.settle();
    expect(JSON.stringify([world.record, world.log.length]), 'a change that no timer was set for').toBe(
      before,
    );
  },
  join: ({ world }, [name, group]) => world.join(name, group, { reads: group }),
  relabel: ({ world }, [name, group]) => (world.clusters.get(name).group = group),
  /** The cluster's own labels change what its templates give. */
  customise: change({ own: 'own' }),
  leave: change({ placed: false }),
  return: change({ placed: true, reachable: true }),
  /** Unreachable, and dropped by the placement. */
  offline: change({ reachable: false }),
  /** Unreachable, and tolerated by the placement. */
  unreachable: change({ reachable: false, tolerated: true }),
  ignore: change({ ignored: true }),
  depends: change({ awaits: 'ns/db' }),
  satisfied: change({ awaits: undefined }),
  unrenderable: change({ error: 'template "web": line 3: no such ConfigMap' }),
  /** The API server refuses its replica. */
  refuse: (stage, names) =>
    change({ refusal: { sinceMs: stage.world.nowMs, message: 'denied' } })(stage, names),
  /** It goes on refusing, and the hub has yet to find that out. */
  forget: change({ forgotten: true }),
  accept: change({ refusal: undefined }),
  'half-written': ({ world }) =>
    (world.blockers = [{ reason: 'WaitingForPlacement', message: 'half-written decisions' }]),
  written: ({ world }) => (world.blockers = []),
  metric: ({ world }, [state]) => (world.metricIsGood = state === 'good'),
  approve: ({ world }, [group]) => world.order('approve', { group }),
  pause: ({ world }) => (world.orders = { ...world.orders, paused: true }),
  resume: ({ world }) => (world.orders = { ...world.orders, paused: false }),
  retry: ({ world }) => world.order('retry'),
  rollback: ({ world }) => world.order('rollback'),
  confirm: ({ world }) => world.order('confirmRemoval', { token: world.record.removal.token }),
  crash: (stage) => (stage.down = true),
  restart: (stage) => Object.assign(stage, { down: false, hub: new Hub(stage.world) }),
  outage: ({ world, hub }, [duration]) => (hub.quietUntilMs = world.nowMs + parseDurationMs(duration)),
};

const pairs = (words) => Object.fromEntries(words.map((word) => word.split(':')));

const EXPECTATIONS = {
  /** `= holds c1:v2 p1:(v2) p2:v1 p3:-`. Brackets mean waiting, and `?` released as inform. A set's are joined by commas. */
  holds({ world }, words, where) {
    const shown = (replica) => {
      if (!replica) return '-';
      const revision = replica.revision.replace('+inform', '');
      return replica.waiting ? `(${revision})` : `${revision}${replica.enforces ? '' : '?'}`;
    };
    const held = (name) =>
      [...world.policies.keys()].map((policy) => shown(world.replica(policy, name))).join();
    const wanted = pairs(words);
    expect(Object.fromEntries(Object.keys(wanted).map((name) => [name, held(name)])), where).toEqual(wanted);
  },
  clusters({ hub }, words, where) {
    const statuses = clusterViews(hub.plan.progress).map(({ name, rolloutStatus }) => [name, rolloutStatus]);
    expect(Object.fromEntries(statuses), where).toMatchObject(pairs(words));
  },
  waves: ({ world }, words, where) =>
    expect(Object.fromEntries(world.record.waves.map(({ name, state }) => [name, state])), where).toEqual(
      pairs(words),
    ),
  /** `= rollout Progressing Soaking [part of the message]` */
  rollout({ world: { record } }, [rolloutStatus, reason, ...words], where) {
    expect(record, where).toMatchObject({
      rolloutStatus,
      reason,
      message: expect.stringContaining(words.join(' ')),
    });
  },
  /** How many rollouts there have been. */
  rollouts: ({ world }, [count], where) =>
    expect((world.record.history?.length ?? 0) + 1, where).toBe(Number(count)),
  /** How many stamps each cluster has been given. */
  stamps({ world }, words, where) {
    for (const [name, count] of Object.entries(pairs(words))) {
      const stamps = world.log
        .filter(({ replica }) => replica?.cluster === name)
        .map(({ replica }) => `${replica.policy} ${replica.stampMs}`);
      expect(new Set(stamps).size, where).toBe(Number(count));
    }
  },
  timeline: ({ world }, words, where) =>
    expect(
      world.record.timeline.map(({ type }) => type),
      where,
    ).toEqual(words),
};
