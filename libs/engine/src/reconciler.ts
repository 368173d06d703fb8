import { rolloutOwner, type PolicyRollout, type RolloutEventType } from '#api';
import { placedClusters, type Plan, type ClusterProgress } from '#planner';
import type { CheckRunner } from './checks/check-runner.js';
import type { Catalog, Entry } from './catalog.js';
import type { Cleanup } from './cleanup.js';
import type { Freshness } from './freshness.js';
import { rolloutKey, ROLLOUT_WORK, splitKey } from './keys.js';
import type { LastGood } from './last-good.js';
import type { Memories, RolloutMemory } from './memory.js';
import type { Pacer } from './pacer.js';
import type { Planning, Planned } from './planning.js';
import { ownerUID, type Records } from './records.js';
import type { Removals } from './removals.js';
import type { ReplicaWriter } from './replica-writer.js';
import type { RootStatus } from './root-status.js';
import type { LiveListings } from './live-listings.js';
import type { Ports } from './ports.js';

/** How soon to look again when a cache is behind. The event that it lacks usually comes first. */
const CATCH_UP_MS = 200;

interface Parts {
  catalog: Catalog;
  records: Records;
  freshness: Freshness;
  listings: LiveListings;
  planning: Planning;
  lastGood: LastGood;
  writer: ReplicaWriter;
  removals: Removals;
  checks: CheckRunner;
  cleanup: Cleanup;
  rootStatus: RootStatus;
  memories: Memories;
  pacer: Pacer;
}

/** One pass over one rollout: plan, record, then act. */
export class RolloutReconciler {
  constructor(
    private readonly ports: Ports,
    private readonly parts: Parts,
  ) {
    ports.queue.register(ROLLOUT_WORK, {
      concurrency: 32,
      keys: () => {
        const keys = this.#keys();
        this.parts.cleanup.forgetAllBut(keys);
        this.parts.listings.clear();
        for (const [, memory] of this.parts.memories.all()) memory.goodKeptFor = undefined;
        return keys;
      },
      reconcile: async (key, signal) => {
        const wakeAtMs = Math.min(await this.#keepUp(key, signal), await this.#pass(key, signal));
        this.parts.rootStatus.request(key);
        return wakeAtMs === Infinity ? undefined : { wakeAtMs };
      },
    });
  }

  #keys(): Set<string> {
    const keys = (kind: 'Policy' | 'PolicySet', owners: Iterable<string>): string[] =>
      [...owners].map(splitKey).map(({ namespace, name }) => rolloutKey(namespace, kind, name));
    return new Set([
      ...keys('Policy', this.ports.desired.cached.Policy.keys()),
      ...keys('Policy', this.ports.transport.policies()),
      ...keys('PolicySet', this.ports.desired.cached.PolicySet.keys()),
      ...this.ports.records.keys(),
    ]);
  }

  async #keepUp(key: string, signal: AbortSignal): Promise<number> {
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    if (owner?.kind !== 'Policy') return Infinity;
    return this.parts.removals.keepUp(`${namespace}/${owner.name}`, this.parts.memories.of(key), signal);
  }

  /** @returns When the next pass is due. */
  async #pass(key: string, signal: AbortSignal): Promise<number> {
    const memory = this.parts.memories.of(key);
    memory.interrupted = false;
    const entry = await this.parts.catalog.entry(key);
    if (!entry) return this.parts.cleanup.run(key, memory, signal);
    const { rollout } = entry.content;
    const basis = await this.#openRecord(key, entry, signal);
    if (!basis || this.parts.freshness.isBehind(rollout, basis)) return this.ports.clock.now() + CATCH_UP_MS;
    if (basis.metadata.resourceVersion !== memory.savedVersion)
      await this.parts.freshness.catchUpOnReleases(rollout, basis, signal);

    const planned = await this.parts.planning.run(entry, basis);
    const { plan } = planned;
    const { record } = plan;
    memory.learn(plan, this.ports.clock.now());
    const acts = this.parts.writer.hasWork(planned, memory);
    if (!(await this.#isSound(planned, memory, acts, signal))) return this.ports.clock.now() + CATCH_UP_MS;
    if (memory.interrupted) return this.ports.clock.now();

    await this.parts.lastGood.keep(basis, record, entry, signal);
    const saveAtMs = await this.parts.records.commit(basis, plan, acts, signal);
    for (const event of plan.events)
      this.ports.events.announce({ event, rollout, record: basis, calledAtMs: memory.calledAtMs });
    const checkAtMs = this.parts.checks.start(planned);
    if (acts) await this.parts.writer.apply(planned, memory, signal);

    memory.passedAtMs = this.ports.clock.now();
    if (acts) return this.ports.clock.now();
    return Math.min(
      this.parts.pacer.paced(key, Math.min(plan.wakeAtMs, memory.failures.retryAtMs, checkAtMs)),
      saveAtMs,
    );
  }

  async #openRecord(key: string, entry: Entry, signal: AbortSignal): Promise<PolicyRollout | undefined> {
    const { content } = entry;
    const stored = this.ports.records.get(key);
    const madeFor = stored && ownerUID(stored);
    const isAnothers = madeFor !== undefined && madeFor !== content.rollout.owner.metadata.uid;
    if (!stored || isAnothers) {
      if (isAnothers && !(await this.parts.freshness.isContentLive(entry, signal))) return undefined;
      if (stored) await this.parts.cleanup.deleteRecord(stored, signal);
      await this.parts.records.create(content.rollout, signal);
    }
    return this.parts.records.latest(key);
  }

  /** Starting or ending a rollout, and writing or removing a replica, must not rest on a cache that is behind. */
  async #isSound(
    planned: Planned,
    memory: RolloutMemory,
    acts: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { plan, basis, content, targeting } = planned;
    const starts = plan.record.rolloutUID !== basis.status?.rolloutUID;
    if ((starts || acts) && !(await this.parts.freshness.isContentLive(planned, signal))) return false;
    const witnesses = witnessesOf(plan, basis, memory);
    if (!(await this.parts.freshness.areReplicasLive(content.rollout, witnesses, signal))) return false;
    const movesOn = plan.events.some(({ type }) => type === 'WaveReleased' || type === 'Succeeded');
    const soaked = movesOn && basis.status?.bookkeeping.soakMs;
    if (soaked && !(await this.parts.freshness.areSoaksLive(placedClusters(plan.progress), signal)))
      return false;
    if (!acts || plan.removals.length === 0) return true;
    const isLive = await this.parts.freshness.isPlacementLive(targeting.namespace, signal);
    return isLive && this.parts.catalog.targeting(targeting.namespace) === targeting;
  }
}

/** The clusters on whose word the plan halts the rollout, or ends one whose last writes another hub may have made. */
function witnessesOf(
  { events, progress }: Plan,
  basis: PolicyRollout,
  memory: RolloutMemory,
): ClusterProgress[] {
  const tells = (type: RolloutEventType): boolean => events.some((event) => event.type === type);
  if (tells('Halted')) return placedClusters(progress).filter(({ overdue }) => overdue);
  return tells('Succeeded') && basis.metadata.resourceVersion !== memory.savedVersion
    ? placedClusters(progress)
    : [];
}
