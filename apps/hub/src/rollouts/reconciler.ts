import { Injectable } from '@nestjs/common';
import type { PolicyRollout, RolloutEventType } from '#api';
import { placedClusters, type Plan, type Standing } from '#planner';
import { HubCache } from '../cache/hub-cache.js';
import { CheckRunner } from '../checks/check-runner.js';
import { WorkQueue } from '../queue/work-queue.js';
import { Announcer } from './announcer.js';
import { Catalog, type Entry } from './catalog.js';
import { Cleanup } from './cleanup.js';
import { Freshness } from './freshness.js';
import { rolloutKey, ROLLOUT_WORK, splitKey } from './keys.js';
import { LastGood } from './last-good.js';
import { Memories, type RolloutMemory } from './memory.js';
import { Pacer } from './pacer.js';
import { Planning, type Planned } from './planning.js';
import { ownerUID, Records } from './records.js';
import { ReplicaStore } from './replica-store.js';
import { ReplicaWriter } from './replica-writer.js';
import { RootStatus } from './root-status.js';

/** How soon to look again when a cache is behind. The event that it lacks usually comes first. */
const CATCH_UP_MS = 200;

/** One pass over one rollout: plan, record, then act. */
@Injectable()
export class RolloutReconciler {
  constructor(
    queue: WorkQueue,
    private readonly cache: HubCache,
    private readonly catalog: Catalog,
    private readonly records: Records,
    private readonly freshness: Freshness,
    private readonly planning: Planning,
    private readonly lastGood: LastGood,
    private readonly replicas: ReplicaStore,
    private readonly writer: ReplicaWriter,
    private readonly announcer: Announcer,
    private readonly checks: CheckRunner,
    private readonly cleanup: Cleanup,
    private readonly rootStatus: RootStatus,
    private readonly memories: Memories,
    private readonly pacer: Pacer,
  ) {
    queue.register(ROLLOUT_WORK, {
      concurrency: 32,
      keys: () => {
        const keys = this.#keys();
        this.cleanup.forgetAllBut(keys);
        return keys;
      },
      reconcile: async (key, signal) => {
        const wakeAtMs = await this.#pass(key, signal);
        this.rootStatus.request(key);
        return wakeAtMs === Infinity ? undefined : { wakeAtMs };
      },
    });
  }

  #keys(): Set<string> {
    const keys = (kind: 'Policy' | 'PolicySet', owners: Iterable<string>): string[] =>
      [...owners].map(splitKey).map(({ namespace, name }) => rolloutKey(namespace, kind, name));
    return new Set([
      ...keys('Policy', this.cache.policies.keys()),
      ...keys('Policy', this.replicas.policies()),
      ...keys('PolicySet', this.cache.policySets.keys()),
      ...this.cache.rollouts.keys(),
    ]);
  }

  /** @returns When the next pass is due. */
  async #pass(key: string, signal: AbortSignal): Promise<number> {
    const memory = this.memories.of(key);
    memory.interrupted = false;
    const entry = await this.catalog.entry(key);
    if (!entry) return this.cleanup.run(key, memory, signal);
    const { rollout } = entry.content;
    const basis = await this.#openRecord(key, entry, signal);
    if (!basis || this.freshness.isBehind(rollout, basis)) return Date.now() + CATCH_UP_MS;
    if (basis.metadata.resourceVersion !== memory.savedVersion)
      await this.freshness.catchUpOnReleases(rollout, basis, signal);

    const planned = await this.planning.run(entry, basis);
    const { plan } = planned;
    const { record } = plan;
    memory.learn(plan);
    const acts = this.writer.hasWork(planned, memory);
    if (!(await this.#isSound(planned, memory, acts, signal))) return Date.now() + CATCH_UP_MS;
    if (memory.interrupted) return Date.now();

    const goodBefore = basis.status?.lastSucceeded?.revision;
    const newGood = record.lastSucceeded?.revision !== goodBefore;
    if (newGood) await this.lastGood.save(basis, record, entry, signal);
    const saveAtMs = await this.records.commit(basis, plan, acts, signal);
    this.announcer.announce(planned, memory);
    const checkAtMs = this.checks.start(planned);
    if (acts) await this.writer.apply(planned, memory, signal);
    if (newGood && goodBefore) await this.lastGood.prune(basis, record.lastSucceeded?.revision, signal);

    memory.passedAtMs = Date.now();
    if (acts) return Date.now();
    return Math.min(this.pacer.paced(key, Math.min(plan.wakeAtMs, memory.retryAtMs, checkAtMs)), saveAtMs);
  }

  async #openRecord(
    key: string,
    { content }: Entry,
    signal: AbortSignal,
  ): Promise<PolicyRollout | undefined> {
    const stored = this.cache.rollouts.get(key);
    const madeFor = stored && ownerUID(stored);
    const isAnothers = madeFor !== undefined && madeFor !== content.rollout.owner.metadata.uid;
    if (!stored || isAnothers) {
      if (isAnothers && !(await this.freshness.isContentLive(content, signal))) return undefined;
      if (stored) await this.cleanup.deleteRecord(stored, signal);
      await this.records.create(content.rollout, signal);
    }
    return this.records.latest(key);
  }

  /** Starting or ending a rollout, and writing or removing a replica, must not rest on a cache that is behind. */
  async #isSound(
    { plan, basis, content, targeting }: Planned,
    memory: RolloutMemory,
    acts: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const starts = plan.record.rolloutUID !== basis.status?.rolloutUID;
    if ((starts || acts) && !(await this.freshness.isContentLive(content, signal))) return false;
    const witnesses = witnessesOf(plan, basis, memory);
    if (!(await this.freshness.areReplicasLive(content.rollout, witnesses, signal))) return false;
    const movesOn = plan.events.some(({ type }) => type === 'WaveReleased' || type === 'Succeeded');
    const soaked = movesOn && basis.status?.bookkeeping.soakMs;
    if (soaked && !(await this.freshness.areSoaksLive(placedClusters(plan.board), signal))) return false;
    if (!acts || plan.removals.length === 0) return true;
    const { namespace } = targeting;
    return (
      this.catalog.targeting(namespace) === targeting && this.freshness.isPlacementLive(namespace, signal)
    );
  }
}

/** The clusters on whose word the plan halts the rollout, or ends one whose last writes another hub may have made. */
function witnessesOf({ events, board }: Plan, basis: PolicyRollout, memory: RolloutMemory): Standing[] {
  const tells = (type: RolloutEventType): boolean => events.some((event) => event.type === type);
  if (tells('Halted')) return placedClusters(board).filter(({ overdue }) => overdue);
  return tells('Succeeded') && basis.metadata.resourceVersion !== memory.savedVersion
    ? placedClusters(board)
    : [];
}
