import {
  clustersInFlight,
  cutWaves,
  FleetChecksums,
  Past,
  isRolledBack,
  plan,
  readStrategy,
  recordCheck,
} from '../src/index.js';

export const GRACE_MS = 10_000;

/** The least that must stand around the planner: a cache that may lag, conditional writes, and a short memory. */
export class Hub {
  cache = new Map();
  position = 0;
  renewals = new Map();
  leftAt = new Map();
  quietUntilMs = 0;
  plan = undefined;

  /** Starts with a fresh list. `observer` hears of every write, removal and measurement before it happens. */
  constructor(
    readonly world,
    readonly observer = undefined,
  ) {
    for (const [key, replica] of world.replicas) this.#take(key, replica);
    this.position = world.log.length;
  }

  /** Lets the watch deliver this many changes. */
  watch(count = Infinity) {
    for (const { key, replica } of this.world.log.slice(this.position, this.position + count)) {
      if (++this.position > (this.cache.get(key)?.version ?? 0)) this.#take(key, replica);
    }
  }

  /** Plans and acts until nothing is left to do now. */
  settle() {
    let before = JSON.stringify(this.world.record);
    for (let passes = 0; passes < 20; passes++) {
      this.watch();
      const acted = this.pass();
      const after = JSON.stringify(this.world.record);
      if (!acted && before === after) return;
      before = after;
    }
    throw new Error('the planner never comes to rest');
  }

  /** One pass that stops, as in a crash, after `steps` writes. The record is the first. */
  pass(steps = Infinity) {
    const { world } = this;
    const { bookkeeping } = world.record ?? {};
    if (Number(bookkeeping?.seenVersion ?? 0) > this.position) return false;
    for (const cluster of bookkeeping ? clustersInFlight(bookkeeping) : []) this.#refresh(cluster);

    const restoring = isRolledBack(world.record);
    this.plan = plan(this.#snapshot(restoring), world.nowMs);
    const { record, removals, checkRuns, earliestStampMs } = this.plan;
    const writes = this.plan.writes.filter(({ cluster }) => !this.world.clusters.get(cluster.name).refusal);
    // As the real hub does, it reads the replicas live before it calls a rollout finished.
    const finishes = this.plan.events.some(({ type }) => type === 'Succeeded');
    const isBehind = ([key, { stampMs }]) => this.cache.get(key)?.stampMs !== stampMs;
    if (steps-- <= 0 || (finishes && [...world.replicas].some(isBehind))) return false;
    if (record.lastSucceeded?.at !== world.record?.lastSucceeded?.at)
      world.kept.unshift((world.lastGood = new Map(world.policies)));
    this.observer?.onRecord(record, this);
    world.record = record;

    let refused;
    for (const write of writes) {
      if (steps-- <= 0) return true;
      if (write.cluster !== refused && !this.#write(write, Math.max(world.nowMs, earliestStampMs)))
        refused = write.cluster;
    }
    for (const cluster of new Set(removals.map((leaver) => leaver.cluster))) {
      if (steps-- <= 0) return true;
      this.observer?.onRemoval(cluster, this);
      for (const policy of world.policies.keys()) this.#store(policy, cluster, undefined);
    }
    for (const { check, wave } of checkRuns) {
      const measurement = {
        name: check.name,
        wave,
        passed: world.metricIsGood,
        message: 'measured',
        startedAtMs: world.nowMs,
      };
      this.observer?.onMeasurement(measurement);
      world.record = recordCheck(world.record, measurement);
    }
    return writes.length + removals.length + checkRuns.length > 0;
  }

  #write({ action, cluster: target, slot, release }, stampMs) {
    const { world } = this;
    const live = world.replica(slot.policy, target.name);
    if (live?.version !== slot.replica?.version) return false;
    const waiting = action === 'Hold';
    const replica =
      action === 'Refresh'
        ? { ...live, release }
        : {
            revision: slot.revision,
            enforces: slot.enforces && !waiting,
            waiting,
            release,
            stampMs: Math.max(stampMs, (live?.stampMs ?? 0) + 1),
            previousStampMs: live?.stampMs,
            report: live?.report,
          };
    this.observer?.onWrite(slot.policy, target.name, replica, this);
    this.#store(slot.policy, target.name, replica);
    return true;
  }

  #store(policy, cluster, replica) {
    this.world.put(policy, cluster, replica);
    this.#take(`${policy} ${cluster}`, this.world.replica(policy, cluster));
  }

  #refresh(cluster) {
    for (const policy of this.world.policies.keys()) {
      const cached = this.cache.get(`${policy} ${cluster}`);
      const live = this.world.replica(policy, cluster);
      if (live && live.stampMs !== cached?.stampMs) this.#take(`${policy} ${cluster}`, live);
    }
  }

  #take(key, replica) {
    if (!replica)
      return this.cache.set(key, {
        gone: true,
        version: Math.max(this.position, this.cache.get(key)?.version ?? 0),
      });
    const { report, stampMs, enforces, version } = replica;
    const says = report?.stampMs === stampMs ? report.says : 'Unreported';
    const outcome =
      says === 'Compliant' || (!enforces && says !== 'Failed' && says !== 'Unreported') ? 'Succeeded' : says;
    const before = this.cache.get(key);
    const unbroken = before?.outcome === outcome && before.stampMs === stampMs;
    const since = unbroken ? before : { outcomeAtMs: this.world.nowMs, outcomeVersion: version };
    this.cache.set(key, {
      ...replica,
      outcome,
      outcomeAtMs: since.outcomeAtMs,
      outcomeVersion: since.outcomeVersion,
    });
  }

  #cached(policy, cluster) {
    const replica = this.cache.get(`${policy} ${cluster}`);
    return replica?.gone ? undefined : replica;
  }

  #snapshot(restoring) {
    const { world } = this;
    const strategy = remembered(JSON.stringify(world.strategy), () => readStrategy(world.strategy));
    const clusters = [...world.clusters.values()];
    const placed = clusters.filter((cluster) => world.isPlaced(cluster));
    const groups = world.groups
      .map((name) => ({
        name,
        clusters: placed.filter(({ group }) => group === name).map((cluster) => cluster.name),
      }))
      .filter((group) => group.clusters.length > 0)
      .map((group, index) => ({ ...group, index }));
    const { waves, blockers } = cutWaves(strategy, [{ name: 'fleet', groups, declaredGroups: world.groups }]);
    const holders = clusters.filter(({ name }) =>
      [...world.policies.keys()].some((policy) => this.#cached(policy, name)),
    );
    const gone = holders.filter((cluster) => !cluster.placed);
    for (const { name, placed } of clusters) if (placed) this.leftAt.delete(name);
    for (const { name } of gone) if (!this.leftAt.has(name)) this.leftAt.set(name, world.nowMs);

    const offline = clusters.filter((cluster) => cluster.placed && !world.isPlaced(cluster));
    const fleet = (restored) => ({
      waves: waves.map((wave) => ({
        ...wave,
        clusters: wave.clusters.map((name) => this.#cluster(world.clusters.get(name), restored)),
        offline: offline
          .filter(({ group }) => [group, 'all'].includes(wave.group))
          .map((cluster) => this.#cluster(cluster, restored)),
      })),
      absent: gone.map((cluster) => this.#cluster(cluster, restored, true)),
    });
    const wanted = [...placed, ...offline].flatMap((cluster) =>
      [...world.policies.keys()].map((policy) => [
        cluster.name,
        `${cluster.uid} ${cluster.own}`,
        world.revisionFor(policy, cluster),
      ]),
    );
    const checksums = new FleetChecksums();
    for (const entry of wanted) checksums.add(...entry);
    const roots = [...world.policies.values()]
      .map(({ version, enforces }) => `${version}${enforces ? '' : '?'}`)
      .join();
    return {
      recordUID: 'record',
      record: world.record,
      orders: world.orders,
      strategy,
      fingerprint: { roots, sources: roots, ...checksums.sums },
      scope: '',
      recordExists: () => false,
      fleet: fleet(false),
      restored: restoring ? fleet(true) : undefined,
      blockers: [...world.blockers, ...blockers],
      departures: {
        leavers: gone.map(({ name }) => ({
          cluster: name,
          cause: 'Left',
          leftAtMs: this.leftAt.get(name),
          replica: { prunes: true },
        })),
        staying: holders.length - gone.length,
        graceMs: GRACE_MS,
        limit: strategy.maxRemovals,
      },
      watchedVersion: this.position,
      quietUntilMs: this.quietUntilMs,
      facts: {
        owners: [],
        inputs: world.groups.map((name) => ({ name, version: world.inputs[name] ?? '' })),
      },
    };
  }

  #cluster(cluster, restored, absent = false) {
    const { world } = this;
    const { name, uid, ignored, reachable, awaits, error } = cluster;
    const refusal = cluster.forgotten ? undefined : cluster.refusal;
    const slots = [...world.policies.keys()].map((policy) => {
      const replica = this.#cached(policy, name);
      const good =
        restored && new Past('record', world.record.lastSucceeded).goodRevision(cluster, { replica });
      const gives = (policies) => world.revisionFor(policy, cluster, policies) === good;
      const policies = restored ? (world.kept.find(gives) ?? world.lastGood) : world.policies;
      const revision = (absent && replica?.revision) || world.revisionFor(policy, cluster, policies);
      return { policy, revision, enforces: policies.get(policy).enforces, awaits, error, replica };
    });
    return { name, uid, ignored, reachable, refusal, renewedAtMs: this.renewals.get(name), slots };
  }
}

const answers = new Map();

/** Long searches spend much of their time on the same few strategies and fleets. */
function remembered(key, work) {
  if (answers.size > 10_000) answers.clear();
  if (!answers.has(key)) answers.set(key, work());
  return answers.get(key);
}
