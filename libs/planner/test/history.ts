import fc from 'fast-check';
import { Hub } from './hub.js';
import { Oracle } from './oracle.js';
import { World } from './world.js';

const GROUPS = ['canary', 'stage', 'prod'];
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const MINUTE_MS = 60_000;

const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, undefined, value);

const settingsArbitrary = fc.record({
  type: fc.constantFrom(
    'ProgressivePerGroup',
    'ProgressivePerGroup',
    'Progressive',
    'Progressive',
    'ManualPerGroup',
    'All',
  ),
  soakMs: fc.constantFrom(0, MINUTE_MS),
  deadlineMs: fc.constantFrom(Infinity, 3 * MINUTE_MS, 30 * MINUTE_MS),
  movesOn: rarely(true),
  budget: fc.integer({ min: 0, max: 1 }),
  concurrency: fc.integer({ min: 1, max: 3 }),
  mandatory: fc.constantFrom(undefined, 'canary', 'stage'),
  keepPrevious: fc.boolean(),
  rollsBack: rarely(true),
  approval: rarely('prod'),
  window: rarely(true),
  check: rarely(true),
  maxRemovals: rarely(1),
  isSet: rarely(true),
  ignored: rarely('b'),
  tolerated: fc.boolean(),
});

/** Each step is its name, two numbers from which it takes its particulars, and how the hub behaves after it. */
const STEPS = {
  comply: [12, ({ world }, x) => world.report(pick(NAMES, x), 'Compliant')],
  complyAll: [8, ({ world }) => NAMES.forEach((name) => world.report(name, 'Compliant'))],
  report: [
    5,
    ({ world }, x, y) =>
      world.report(pick(NAMES, x), pick(['NonCompliant', 'Pending', 'Failed'], y), { only: 'web' }),
  ],
  staleReport: [2, ({ world }, x) => world.report(pick(NAMES, x), 'Compliant', { stale: true })],
  tick: [8, ({ world }, x) => (world.nowMs += pick([1000, 11_000, 30_000, MINUTE_MS, 4 * MINUTE_MS], x))],
  soak: [8, (run) => ((run.world.nowMs += MINUTE_MS), NAMES.forEach((name) => heartbeat(run, name)))],
  nearlySoak: [
    5,
    (run, x) => (
      (run.world.nowMs += pick([MINUTE_MS - 1, MINUTE_MS / 2], x)),
      NAMES.forEach((name) => heartbeat(run, name))
    ),
  ],
  heartbeat: [3, (run, x) => heartbeat(run, pick(NAMES, x))],
  edit: [
    3,
    ({ world }, x, y) =>
      world.policies.set(pick([...world.policies.keys()], y), { version: `v${x % 3}`, enforces: y % 7 > 0 }),
  ],
  input: [1, ({ world }, x, y) => (world.inputs[pick(GROUPS, x)] = pick(['', 'x'], y))],
  join: [2, (run, x, y) => join(run, pick(NAMES, x), pick(GROUPS, y))],
  leave: [
    2,
    onCluster(
      (cluster, { world, oracle }) => (
        cluster.placed && oracle.leftAt.set(cluster.name, world.nowMs),
        (cluster.placed = false)
      ),
    ),
  ],
  offline: [2, onCluster((cluster) => (cluster.reachable = false))],
  return: [3, onCluster((cluster) => Object.assign(cluster, { placed: true, reachable: true }))],
  relabel: [2, onCluster((cluster, _, y) => (cluster.group = pick(GROUPS, y)))],
  customise: [1, onCluster((cluster, _, y) => (cluster.own = pick(['', 'own'], y)))],
  depend: [1, onCluster((cluster) => (cluster.awaits = cluster.awaits ? undefined : 'ns/db'))],
  halfWritten: [
    1,
    ({ world }, x) =>
      (world.blockers = x % 3 ? [] : [{ reason: 'WaitingForPlacement', message: 'half written' }]),
  ],
  approve: [4, ({ world }, x) => world.order('approve', { group: pick(GROUPS, x) })],
  pause: [1, ({ world }, x) => (world.orders = { ...world.orders, paused: x % 3 === 0 })],
  retry: [2, ({ world }) => world.order('retry')],
  rollback: [1, ({ world }, x) => x % 2 && world.order('rollback')],
  confirm: [1, ({ world }) => world.order('confirmRemoval', { token: world.record?.removal?.token })],
  metric: [1, ({ world }, x) => (world.metricIsGood = x % 2 === 0)],
} as const;

const MANNERS = ['prompt', 'prompt', 'prompt', 'prompt', 'prompt', 'busy', 'stale', 'crash', 'other'];
const WEIGHTED = Object.entries(STEPS).flatMap(([name, [weight]]) => Array(weight).fill(name));
const byte = fc.noBias(fc.nat(255));

export const historyArbitrary = fc.record({
  settings: settingsArbitrary,
  steps: fc.array(
    fc.tuple(fc.noBias(fc.constantFrom(...WEIGHTED)), byte, byte, fc.noBias(fc.constantFrom(...MANNERS))),
    {
      maxLength: 60,
      size: 'max',
    },
  ),
});

function pick(items, number) {
  return items[number % items.length];
}

function onCluster(change) {
  return (run, x, y) => {
    const cluster = run.world.clusters.get(pick(NAMES, x));
    if (cluster) change(cluster, run, y);
  };
}

function join({ world, settings }, name, group) {
  world.join(name, group, {
    reads: group,
    ignored: name === settings.ignored,
    tolerated: settings.tolerated,
  });
}

function heartbeat({ world, hubs, oracle }, name) {
  if (!world.clusters.get(name)?.reachable) return;
  oracle.heartbeats.set(name, world.nowMs);
  for (const hub of hubs) hub.renewals.set(name, world.nowMs);
}

function strategyOf(settings) {
  const { type, soakMs, deadlineMs, movesOn, mandatory } = settings;
  const deadline = deadlineMs === Infinity ? 'None' : `${deadlineMs}ms`;
  return {
    type,
    [type[0].toLowerCase() + type.slice(1)]: {
      minSuccessTime: `${soakMs}ms`,
      ...(movesOn ? { timeout: deadline } : { progressDeadline: deadline, maxFailures: settings.budget }),
      ...(mandatory && { mandatoryDecisionGroups: [{ groupName: mandatory }] }),
      maxConcurrency: settings.concurrency,
    },
    waitingClusters: settings.keepPrevious ? 'KeepPrevious' : 'Inform',
    onFailure: settings.rollsBack && !movesOn && deadline !== 'None' ? 'Rollback' : 'Halt',
    requireApproval: settings.approval && [settings.approval],
    windows: settings.window && [{ schedule: '*/20 * * * *', duration: '10m' }],
    checks: settings.check && [{ name: 'probe', interval: '20s', http: { url: 'http://probe' } }],
    maxRemovals: settings.maxRemovals,
  };
}

/** Plays one history under the oracle's eye, and then lets every fault stop. Throws at the first broken rule. */
export function playHistory({ settings: given, steps }) {
  const settings = given.type === 'All' ? { ...given, mandatory: undefined, approval: undefined } : given;
  const world = Object.assign(new World(), { groups: GROUPS, strategy: strategyOf(settings) });
  const oracle = new Oracle(world, settings);
  const run = { world, oracle, settings, hubs: [new Hub(world, oracle), new Hub(world, oracle)] };
  ['canary', 'stage', 'stage', 'prod', 'prod'].forEach((group, index) => join(run, NAMES[index], group));
  for (const policy of settings.isSet ? ['db', 'web'] : ['web'])
    world.policies.set(policy, { version: 'v0', enforces: true });
  run.hubs[0].settle();

  for (const [name, x, y, manner] of steps) {
    STEPS[name][1](run, x, y);
    // The hub forgets a departure when the placement's watch shows the cluster back, with or without a pass.
    for (const hub of run.hubs)
      for (const cluster of world.clusters.values()) if (cluster.placed) hub.leftAt.delete(cluster.name);
    if (manner === 'busy') continue;
    if (manner === 'other') run.hubs.reverse();
    const [hub] = run.hubs;
    hub.watch(manner === 'prompt' || manner === 'crash' ? Infinity : y % 3);
    hub.pass(manner === 'crash' ? y % 5 : Infinity);
    if (manner === 'crash') run.hubs[0] = new Hub(world, oracle);
  }
  recover(run);
  return { releases: oracle.releases };
}

function recover(run) {
  const { world } = run;
  Object.assign(world, { blockers: [], metricIsGood: true, orders: { ...world.orders, paused: false } });
  for (const cluster of world.clusters.values())
    Object.assign(cluster, { reachable: true, awaits: undefined });
  const [hub] = run.hubs;
  for (let round = 0; round < 60; round++) {
    hub.settle();
    const { rolloutStatus, reason, message, removal } = world.record;
    const placed = [...world.clusters.values()].filter((cluster) => cluster.placed);
    const lacksCanary =
      run.settings.mandatory && !placed.some(({ group }) => group === run.settings.mandatory);
    if (rolloutStatus === 'Succeeded') return demandInForce(world, placed);
    if (placed.length === 0 || (lacksCanary && message.includes(run.settings.mandatory))) return;

    if (reason === 'Halted' || reason === 'RolledBack') world.order('retry');
    if (removal) world.order('confirmRemoval', { token: removal.token });
    if (reason === 'WaitingForApproval')
      world.order('approve', { group: GROUPS.find((group) => message.includes(group)) });
    if (reason === 'OutsideWindow') world.nowMs = Date.parse(world.record.nextWindowAt);
    STEPS.complyAll[1](run);
    hub.watch();
    STEPS.soak[1](run);
  }
  throw new Error(`the rollout never ended: ${world.record.reason}: ${world.record.message}`);
}

function demandInForce(world, placed) {
  for (const cluster of placed) {
    for (const policy of world.policies.keys()) {
      const replica = world.replica(policy, cluster.name);
      if (replica?.waiting === false && replica.revision === world.revisionFor(policy, cluster)) continue;
      throw new Error(`the rollout succeeded, and ${cluster.name} does not have ${policy}`);
    }
  }
}
