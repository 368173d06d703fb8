import { rolloutOwner, type PolicyRollout } from '#api';
import type { Auditor } from './audit/auditor.js';
import type { CheckRunner } from './checks/check-runner.js';
import type { DesiredState, Entry } from './desired-state.js';
import type { Cleanup } from './cleanup.js';
import type { Freshness } from './freshness.js';
import { keyOf, rolloutKey, ROLLOUT_WORK, splitKey } from './keys.js';
import type { LastGood } from './last-good.js';
import type { Memories, RolloutMemory } from './memory.js';
import type { Pacer } from './pacer.js';
import type { Planning, Planned } from './planning.js';
import { ownerUID, type Records } from './records.js';
import type { Removals } from './removals.js';
import type { ReplicaWriter } from './replica-writer.js';
import type { RolloutViews } from './rollout-views.js';
import type { RootMarks } from './root-marks.js';
import type { RootStatus } from './root-status.js';
import type { Workload } from './workload.js';
import type { LiveListings } from './live-listings.js';
import type { Ports } from './ports.js';

/** How soon to look again when a cache is behind. The event that it lacks usually comes first. */
const CATCH_UP_MS = 200;

interface Parts {
  desiredState: DesiredState;
  records: Records;
  auditor: Auditor;
  freshness: Freshness;
  listings: LiveListings;
  planning: Planning;
  lastGood: LastGood;
  writer: ReplicaWriter;
  removals: Removals;
  marks: RootMarks;
  checks: CheckRunner;
  cleanup: Cleanup;
  rootStatus: RootStatus;
  memories: Memories;
  pacer: Pacer;
  workload: Workload;
  views: RolloutViews;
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
        this.parts.auditor.forgetAllBut(keys);
        this.parts.listings.clear();
        for (const [, memory] of this.parts.memories.all()) memory.goodKeptFor = undefined;
        return keys;
      },
      reconcile: async (key, signal) => {
        this.parts.auditor.look(key);
        const wakeAtMs = await this.parts.workload.passInTurn(key, async () => {
          // The wait for a turn may have outlasted this hub's right to the key.
          signal.throwIfAborted();
          return Math.min(await this.#keepUp(key, signal), await this.#pass(key, signal));
        });
        if (wakeAtMs === undefined) return undefined;
        // The pass may have deleted the record, and no other follows a hub's own write.
        this.parts.auditor.look(key);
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

  /** What a policy needs apart from any plan. Says when to go on. */
  async #keepUp(key: string, signal: AbortSignal): Promise<number> {
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    if (owner?.kind !== 'Policy') return Infinity;
    const policy = `${namespace}/${owner.name}`;
    await this.parts.marks.keepUp(policy, signal);
    return this.parts.removals.keepUp(policy, this.parts.memories.of(key), signal);
  }

  /** @returns When the next pass is due. */
  async #pass(key: string, signal: AbortSignal): Promise<number> {
    const { desiredState, cleanup, freshness, memories, planning, records, writer } = this.parts;
    const { clock } = this.ports;
    const memory = memories.of(key);
    memory.interrupted = false;
    const show = this.parts.views.follow(key);
    const entry = await desiredState.entry(key);
    if (!entry) {
      show(undefined);
      return cleanup.run(key, memory, signal);
    }
    const { rollout } = entry.content;
    const basis = await this.#openRecord(key, entry, signal);
    if (!basis || freshness.isBehind(rollout, basis)) return clock.now() + CATCH_UP_MS;
    if (this.ports.transport.catchUp) await this.ports.transport.catchUp();
    if (basis.metadata.resourceVersion !== memory.savedVersion)
      await freshness.catchUpOnReleases(rollout, basis, signal);

    const planned = await planning.run(entry, basis);
    memory.learn(planned.plan, clock.now());
    const acts = writer.hasWork(planned, memory);
    if (!(await freshness.isSound(planned, memory, acts, signal))) return clock.now() + CATCH_UP_MS;
    if (memory.interrupted) return clock.now();
    if (planned.plan.pauseFirst) return records.pause(basis, signal).then(() => clock.now());
    const dueAtMs = await this.#carryOut(planned, memory, acts, signal);
    // A write or an event may change where clusters stand.
    show(acts || planned.plan.events.length > 0 ? undefined : planned);
    return dueAtMs;
  }

  /** All that a write rests on is stored before it. */
  async #carryOut(
    planned: Planned,
    memory: RolloutMemory,
    acts: boolean,
    signal: AbortSignal,
  ): Promise<number> {
    const { auditor, checks, lastGood, marks, pacer, records, writer } = this.parts;
    const { clock, events } = this.ports;
    const { plan, basis, content } = planned;
    await lastGood.keep(basis, plan.record, planned, signal);
    await auditor.beforeSaving(basis, plan.record);
    const saveAtMs = await records.commit(basis, plan, acts, signal);
    auditor.afterSaving(basis, plan.record, plan.events);
    for (const event of plan.events)
      events.announce({ event, rollout: content.rollout, record: basis, calledAtMs: memory.calledAtMs });
    const unprotected = await marks.protect(planned, signal);
    const checkAtMs = checks.start(planned);
    if (acts) await writer.apply({ ...planned, unprotected }, memory, signal);

    memory.passedAtMs = clock.now();
    if (acts) return clock.now();
    const dueAtMs = Math.min(plan.wakeAtMs, memory.failures.retryAtMs, checkAtMs);
    return Math.min(pacer.paced(keyOf(basis), dueAtMs), saveAtMs);
  }

  async #openRecord(key: string, entry: Entry, signal: AbortSignal): Promise<PolicyRollout | undefined> {
    const { content } = entry;
    const stored = this.ports.records.get(key);
    const madeFor = stored && ownerUID(stored);
    const isAnothers = madeFor !== undefined && madeFor !== content.rollout.owner.metadata.uid;
    if (!stored || isAnothers) {
      if (isAnothers && !(await this.parts.freshness.isContentLive(entry, signal))) return undefined;
      if (stored) await this.parts.cleanup.deleteRecord(stored, signal);
      await this.parts.records.create(content.rollout, stored, signal).catch((error: unknown) => {
        // A pass that fails asks for no status, and with no record the root is the only place to say anything.
        this.parts.rootStatus.request(key);
        throw error;
      });
    }
    return this.parts.records.latest(key);
  }
}
