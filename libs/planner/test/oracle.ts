import { GRACE_MS } from './hub.js';

const MINUTE_MS = 60_000;

/**
 * Judges every write from the world's log and the settings, and imports nothing from the planner. It goes by
 * the changes that the writing hub had been told of, and by the true times at which they happened.
 */
export class Oracle {
  /** By cluster: the stamps with which it stood when a rollout succeeded, and the revisions of the last such. */
  finished = new Map();
  good = new Map();
  /** By cluster: the true times of its heartbeats. */
  heartbeats = new Map();
  leftAt = new Map();
  measurements = [];
  releases = 0;

  constructor(
    readonly world,
    readonly settings,
  ) {}

  onMeasurement(measurement) {
    this.measurements.push(measurement);
  }

  onRecord(record, hub) {
    const { world } = this;
    const before = world.record;
    const sameRollout = before?.rolloutUID === record.rolloutUID;
    const retried = record.bookkeeping.retry !== before?.bookkeeping.retry;
    if (sameRollout && before.halt && !record.halt) this.#demand(retried, 'a halt was cleared with no retry');
    if (record.lastSucceeded?.round === before?.lastSucceeded?.round) return;

    const standing = this.#waves(hub).flatMap(({ clusters }) => clusters);
    this.#demand(
      standing.some((cluster) => this.#hasPassed(cluster, hub)),
      'succeeded though nobody passed',
    );
    for (const wave of this.#waves(hub)) this.#demandDone(wave, hub, 'succeeded');
    for (const cluster of world.clusters.values()) {
      const held = this.#held(cluster, hub);
      const inRollout = standing.includes(cluster);
      for (const { replica } of held) {
        if (!replica || replica.waiting || !(inRollout || this.#hasSoaked(cluster, hub))) continue;
        this.finished.set(`${replica.policy} ${cluster.uid} ${replica.stampMs}`, true);
        this.good.set(`${replica.policy} ${cluster.uid}`, replica.revision);
      }
    }
  }

  onRemoval(name) {
    const { world } = this;
    this.#demand(!world.clusters.get(name).placed, `${name} lost its replica while placed`);
    this.#demand(
      world.nowMs - this.leftAt.get(name) >= GRACE_MS,
      `${name} lost its replica within the grace period`,
    );
    const holders = [...world.clusters.values()].filter((cluster) => world.replica('web', cluster.name));
    const over = holders.filter(({ placed }) => !placed).length > this.settings.maxRemovals;
    this.#demand(!over || world.orders.confirmRemoval, 'a mass removal went ahead unconfirmed');
    for (const policy of world.policies.keys()) this.good.delete(`${policy} ${world.clusters.get(name).uid}`);
  }

  onWrite(policy, name, replica, hub) {
    const { world, settings } = this;
    const cluster = world.clusters.get(name);
    const before = world.replica(policy, name);
    const ours = before?.release.cluster === cluster.uid;
    if (replica.stampMs === before?.stampMs) return;
    this.#demand(!before || replica.stampMs > before.stampMs, 'a stamp went backwards');
    const rolledBack = world.record.rollback && !world.record.rollback.refusal;
    const wanted = (rolledBack ? world.lastGood : world.policies).get(policy);
    this.#demand(!replica.enforces || wanted.enforces, `an inform policy was enforced on ${name}`);

    const wasReleased = ours && !before.waiting && before.revision === replica.revision;
    if (wasReleased && replica.waiting) {
      const silent = before.report?.stampMs !== before.stampMs;
      return this.#demand(world.record.halt && silent, `${name} lost its release`);
    }
    if (wasReleased) return this.#demand(world.orders.retry, `${name} was restamped with no retry`);
    if (!replica.enforces) return;
    const good = this.good.get(`${policy} ${cluster.uid}`);
    if (rolledBack)
      return this.#demand(
        (good ?? replica.revision) === replica.revision || this.#everFinished(policy, cluster, replica),
        'a rollback released something new',
      );

    this.releases++;
    this.#demand(!world.orders.paused && !world.record.halt, `${name} was released in a pause or a halt`);
    this.#demand(!cluster.awaits, `${name} was released before its dependency`);
    const inWindow = Math.floor(world.nowMs / MINUTE_MS) % 20 < 10;
    this.#demand(!settings.window || inWindow, `${name} was released outside the window`);
    if (settings.type === 'All') return;
    this.#demand(world.blockers.length === 0, `${name} was released on half-written decisions`);
    const waves = this.#waves(hub);
    this.#demand(
      !settings.mandatory || waves.some(({ mandatory }) => mandatory),
      'released with an empty canary',
    );
    if (!this.#everFinished(policy, cluster, replica)) this.#demandTurn(cluster, waves, hub);
  }

  #demandTurn(cluster, waves, hub) {
    const { world, settings } = this;
    const wave = waves.find(({ clusters }) => clusters.includes(cluster));
    const approved = (group) =>
      world.orders.approvals?.some(
        (order) => order.group === group && order.rolloutUID === world.record.rolloutUID,
      );
    const manual = settings.type === 'ManualPerGroup';
    const needsApproval = (manual && !wave.mandatory) || settings.approval === wave.group;
    this.#demand(!needsApproval || approved(wave.group), `${cluster.name} was released unapproved`);

    const earlier = waves.slice(0, waves.indexOf(wave));
    const gates =
      settings.type === 'ProgressivePerGroup' ? earlier : earlier.filter(({ mandatory }) => mandatory);
    for (const gate of gates) this.#demandDone(gate, hub, `${cluster.name} was released`);
    this.#demandBudgets(waves, hub);
    if (settings.type !== 'Progressive' || cluster.ignored) return;
    const inFlight = waves
      .flatMap(({ clusters }) => clusters)
      .filter((other) => other !== cluster && !other.ignored && this.#isReleased(other, this.#live(other)))
      .filter((other) => this.#live(other).some(({ replica }) => replica.enforces))
      .filter((other) => !this.#hasPassed(other, hub) && !this.#mayHaveFailed(other, hub));
    this.#demand(
      inFlight.length < settings.concurrency,
      `${cluster.name} was released with ${inFlight.length} in flight`,
    );
  }

  #demandDone(wave, hub, what) {
    const { settings } = this;
    const behind = wave.clusters.filter((cluster) => !cluster.ignored && !this.#hasPassed(cluster, hub));
    for (const cluster of behind) {
      this.#demand(this.#mayHaveFailed(cluster, hub), `${what} before ${cluster.name} had passed or failed`);
    }
    const budget = wave.mandatory ? 0 : settings.budget;
    this.#demand(
      settings.movesOn || behind.length <= budget,
      `${what} though ${wave.group} was over its budget`,
    );
    const isNew = (cluster) => !cluster.ignored && !this.#isFinished(cluster, hub);
    if (!settings.check || !wave.clusters.some(isNew)) return;
    const runs = this.measurements.filter(
      (run) => run.wave === (settings.type === 'All' ? 'all' : wave.group),
    );
    const passes = runs.slice(runs.findLastIndex(({ passed }) => !passed) + 1);
    const spanMs = passes.length > 0 ? passes.at(-1).startedAtMs - passes[0].startedAtMs : -1;
    this.#demand(spanMs >= settings.soakMs, `${what} before the check of ${wave.group} had passed a soak`);
  }

  /** Only failures that the clusters reported themselves, since those count whatever the deadlines are. */
  #demandBudgets(waves, hub) {
    const { settings } = this;
    if (settings.movesOn) return;
    const failed = ({ clusters }) =>
      clusters.filter((cluster) => {
        const held = this.#held(cluster, hub);
        const retried = this.world.record.bookkeeping.retryingSince;
        const counts =
          !cluster.ignored && !retried && this.#isReleased(cluster, held) && !this.#isFinished(cluster, hub);
        // One that this very pass released may be getting its cure.
        const justReleased = held.some(({ replica }) => replica?.stampMs >= hub.plan.earliestStampMs);
        return counts && !justReleased && held.some(({ replica }) => says(replica) === 'Failed');
      }).length;
    const counts = waves.map(failed);
    const total = counts.reduce((sum, count) => sum + count, 0);
    const worst = settings.type === 'Progressive' ? total : Math.max(...counts);
    this.#demand(worst <= settings.budget, `released with ${worst} failures`);
  }

  /** Placed clusters by their group. One that dropped out offline counts where it was released, unless it had finished. */
  #waves(hub) {
    const { world, settings } = this;
    const groupOf = (cluster) => {
      if (world.isPlaced(cluster)) return cluster.group;
      const held = this.#held(cluster, hub);
      const recalled = held.find(
        ({ replica }) =>
          replica?.release.timedOut && replica.release.round === hub.plan.record.bookkeeping.round,
      );
      if (cluster.placed && recalled) return recalled.replica.release.wave;
      if (!cluster.placed || !this.#isReleased(cluster, held) || this.#isFinished(cluster, hub))
        return undefined;
      return held.toSorted((a, b) => b.replica.stampMs - a.replica.stampMs)[0].replica.release.wave;
    };
    const clusters = [...world.clusters.values()];
    if (settings.type === 'All')
      return [{ group: 'all', mandatory: false, clusters: clusters.filter(groupOf) }];
    return world.groups
      .toSorted((a, b) => Number(b === settings.mandatory) - Number(a === settings.mandatory))
      .map((group) => ({
        group,
        mandatory: group === settings.mandatory,
        clusters: clusters.filter((cluster) => groupOf(cluster) === group),
      }))
      .filter((wave) => wave.clusters.length > 0);
  }

  /** Each policy's replica as the hub was told of it, with the true time since which it has been a success. */
  #held(cluster, hub) {
    return [...this.world.policies.keys()].map((policy) => {
      const key = `${policy} ${cluster.name}`;
      const known = Math.max(hub.position, hub.cache.get(key)?.version ?? 0);
      let replica;
      let sinceMs;
      for (const entry of this.world.logOf(key)) {
        if (entry.version > known) break;
        const continues = replica?.stampMs === entry.replica?.stampMs && sinceMs !== undefined;
        replica = entry.replica;
        sinceMs = isSuccess(replica) ? (continues ? sinceMs : entry.atMs) : undefined;
      }
      return { policy, replica: replica?.release.cluster === cluster.uid ? replica : undefined, sinceMs };
    });
  }

  #live(cluster) {
    return [...this.world.policies.keys()].map((policy) => {
      const replica = this.world.replica(policy, cluster.name);
      return { policy, replica: replica?.release.cluster === cluster.uid ? replica : undefined };
    });
  }

  #isReleased(cluster, held) {
    return held.every(
      ({ policy, replica }) =>
        replica && !replica.waiting && replica.revision === this.world.revisionFor(policy, cluster),
    );
  }

  #isFinished(cluster, hub) {
    const held = this.#held(cluster, hub);
    return (
      this.#isReleased(cluster, held) &&
      held.every(({ policy, replica }) => this.finished.has(`${policy} ${cluster.uid} ${replica.stampMs}`))
    );
  }

  /** A revert: the cluster last finished a rollout with this very revision. */
  #everFinished(policy, cluster, replica) {
    return this.good.get(`${policy} ${cluster.uid}`) === replica.revision;
  }

  #hasSoaked(cluster, hub) {
    const { soakMs } = this.settings;
    const endMs = Math.max(...this.#held(cluster, hub).map(({ sinceMs }) => sinceMs ?? Infinity)) + soakMs;
    return endMs <= this.world.nowMs && (soakMs === 0 || (this.heartbeats.get(cluster.name) ?? 0) >= endMs);
  }

  #hasPassed(cluster, hub) {
    return (
      this.#isFinished(cluster, hub) ||
      (this.#isReleased(cluster, this.#held(cluster, hub)) && this.#hasSoaked(cluster, hub))
    );
  }

  #mayHaveFailed(cluster, hub) {
    const { settings, world } = this;
    const held = this.#held(cluster, hub);
    if (!this.#isReleased(cluster, held)) return false;
    const late = world.nowMs >= Math.max(...held.map(({ replica }) => replica.stampMs)) + settings.deadlineMs;
    const refused = held.some(({ replica }) => says(replica) === 'Failed');
    return (
      (refused && !settings.movesOn) ||
      (late && (!cluster.reachable || !held.every(({ replica }) => isSuccess(replica))))
    );
  }

  #demand(holds, complaint) {
    if (!holds) throw new Error(complaint);
  }
}

function says(replica) {
  return replica?.report && replica.report.stampMs === replica.stampMs ? replica.report.says : undefined;
}

function isSuccess(replica) {
  if (!replica || replica.waiting || !says(replica)) return false;
  return replica.enforces ? says(replica) === 'Compliant' : says(replica) !== 'Failed';
}
