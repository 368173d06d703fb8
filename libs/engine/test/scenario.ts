import { expect } from 'vitest';
import { parse } from 'yaml';
import { enforces, isWaiting, parseDurationMs, TAINTS } from '#api';
import { World } from './world.js';

/**
 * Plays a scenario: one command a line, after each of which the hub does all that it can. A line that starts
 * with `=` is an expectation, and `and` joins commands that happen in the same instant.
 */
export async function play(lines: { text: string; where: string }[]) {
  const world = new World();
  for (const { text, where } of lines) {
    const [first, what, ...words] = text.split(/\s+/);
    if (first === '=') await EXPECTATIONS[what](world, words, `${where}: ${text}`);
    else if (first === 'wait') await wait(world, parseDurationMs(what), where);
    else await world.change(() => text.split(' and ').forEach((command) => obey(world, command, where)));
    await expectOneStory(world, where);
  }
}

/** A cluster's own page must say what the rollout's does, though it may be planned alone. */
async function expectOneStory({ hub, key }, where) {
  for (const view of (await hub?.engine.views.clusters(...key.split('/'))) ?? [])
    expect((await hub.engine.views.placeOf(view.name, key)).position, where).toEqual(view);
}

function obey(world, command, where) {
  const [verb, ...words] = command.split(/\s+/);
  if (!COMMANDS[verb]) throw new Error(`${where}: unknown command ${verb}`);
  COMMANDS[verb](world, words);
}

/** Only the hub's own wake-ups cause passes on the way. A sweep at the end must find nothing left to do. */
async function wait(world, durationMs, where) {
  const state = () => structuredClone([world.record, world.stamps]);
  await world.wait(durationMs);
  const before = state();
  world.hub?.sweep();
  await world.wait(0);
  expect(state(), `${where}: a change that no timer was set for`).toEqual(before);
}

const change = (traits) => (world, names) => {
  for (const name of names) Object.assign(world.clusters.get(name), traits);
};

const setPolicy = (world, [version, policy = 'web'], enforces) =>
  world.policies.set(policy, { version, enforces });

const COMMANDS = {
  /** `fleet canary: c1 | prod: p1 p2` */
  fleet(world, words) {
    for (const part of words.join(' ').split(' | ')) {
      const [group, ...names] = part.split(/:? |:$/).filter(Boolean);
      world.groups.push(group);
      for (const name of names) world.join(name, group);
    }
  },
  /** `strategy TYPE {block} {other fields}`, or `strategy none` */
  strategy(world, [type, ...words]) {
    const [block, rest] = parse(`[${words.join(' ').replace(/\} \{/, '}, {')}]`);
    const name = type[0].toLowerCase() + type.slice(1);
    world.strategy = type === 'none' ? undefined : { type, [name]: block, ...rest };
  },
  enforce: (world, words) => setPolicy(world, words, true),
  inform: (world, words) => setPolicy(world, words, false),
  /** `input prod x`: a hub object that the templates of one group's clusters read changes. */
  input: (world, [group, value]) => (world.inputs[group] = value),
  /** `report Compliant c1 c2`, optionally ending in `stale` or `for POLICY` */
  report(world, [says, ...words]) {
    const only = words.at(-2) === 'for' ? words.splice(-2)[1] : undefined;
    const stale = words.at(-1) === 'stale' && Boolean(words.pop());
    for (const name of words) world.report(name, says, { stale, only });
  },
  heartbeat: (world, names) => names.forEach((name) => world.heartbeat(name)),
  join: (world, [name, group]) => world.join(name, group),
  relabel: (world, [name, group]) => (world.clusters.get(name).environment = group),
  /** The cluster's own labels change what its templates give. */
  customise: change({ own: 'own' }),
  leave: change({ placed: 'no' }),
  return: change({ placed: 'yes', taint: undefined }),
  /** Out of reach, and dropped by the placement. */
  offline: change({ taint: TAINTS.unreachable }),
  /** Out of reach, and tolerated by the placement. */
  unreachable: change({ taint: TAINTS.unavailable }),
  ignore: change({ ignored: 'yes' }),
  depends: change({ depends: 'yes' }),
  satisfied: change({ satisfied: 'yes' }),
  unrenderable: change({ source: 'absent' }),
  /** The API server refuses its replica. */
  refuse: change({ refused: true }),
  accept: change({ refused: false }),
  /** The last group's decision is missing. */
  'half-written': (world) => (world.isHalfWritten = true),
  written: (world) => (world.isHalfWritten = false),
  metric: (world, [state]) => (world.metricIsGood = state === 'good'),
  approve: (world, [group]) =>
    world.order((order, { approvals = [] }) => ({ approvals: [...approvals, { ...order, group }] })),
  pause: (world) => world.order(() => ({ paused: true })),
  resume: (world) => world.order(() => ({ paused: false })),
  retry: (world) => world.order((retry) => ({ retry })),
  rollback: (world) => world.order((rollback) => ({ rollback })),
  confirm: (world) =>
    world.order(({ at }) => ({ confirmRemoval: { at, token: world.record.removal.token } })),
  crash: (world) => world.stop(),
  restart: (world) => world.start(),
  /** The API server has just come back. */
  reconnect: (world) => (world.contact.lastOutageEndedAtMs = world.clock.now()),
};

const pairs = (words) => Object.fromEntries(words.map((word) => word.split(':')));

const EXPECTATIONS = {
  /** `= holds c1:v2 p1:(v2) p2:v1 p3:-`. Brackets mean waiting, and `?` released as inform. A set's are joined by commas. */
  holds(world, words, where) {
    const shown = (replica) => {
      if (!replica) return '-';
      const version = /"version":"(.*?)"/.exec(JSON.stringify(replica.spec))[1];
      const revision = version.split('+').filter(Boolean).join('+');
      return isWaiting(replica) ? `(${revision})` : `${revision}${enforces(replica.spec) ? '' : '?'}`;
    };
    const held = (name) =>
      [...world.policies.keys()].map((policy) => shown(world.replica(policy, name))).join();
    const wanted = pairs(words);
    expect(Object.fromEntries(Object.keys(wanted).map((name) => [name, held(name)])), where).toEqual(wanted);
  },
  async clusters({ hub, key }, words, where) {
    const views = await hub.engine.views.clusters(...key.split('/'));
    const statuses = views.map(({ name, rolloutStatus }) => [name, rolloutStatus]);
    expect(Object.fromEntries(statuses), where).toMatchObject(pairs(words));
  },
  waves: (world, words, where) =>
    expect(Object.fromEntries(world.record.waves.map(({ name, state }) => [name, state])), where).toEqual(
      pairs(words),
    ),
  /** `= rollout Progressing Soaking [part of the message]` */
  rollout({ record }, [rolloutStatus, reason, ...words], where) {
    expect(record, `${where}, and not ${record.reason} ${record.message}`).toMatchObject({
      rolloutStatus,
      reason,
      message: expect.stringContaining(words.join(' ')),
    });
  },
  /** How many rollouts there have been. */
  rollouts: (world, [count], where) =>
    expect((world.record.history?.length ?? 0) + 1, where).toBe(Number(count)),
  /** How many stamps each cluster has been given. */
  stamps(world, words, where) {
    for (const [name, count] of Object.entries(pairs(words)))
      expect(world.stamps.get(`${name}/ns.web`).size, where).toBe(Number(count));
  },
  timeline: (world, words, where) =>
    expect(
      world.record.timeline.map(({ type }) => type),
      where,
    ).toEqual(words),
};
