import { ANNOTATIONS, KINDS } from '#api';
import type { Policy, PolicyRollout, RolloutEvent, RolloutRecord } from '#api';
import { plan, recordCheck, type Plan, type Write } from '#planner';
import { buildReplica, readReplica, takeSnapshot, type ReplicaState } from '#targeting';
import type { Scene } from './scene.js';

export interface Mishaps {
  /** They report NonCompliant. */
  failing: ReadonlySet<string>;
  /** They report nothing. */
  offline: ReadonlySet<string>;
}

export interface Rehearsed {
  timeline: { afterSeconds: number; type: RolloutEvent['type']; message: string }[];
  outcome: Pick<RolloutRecord, 'rolloutStatus' | 'reason' | 'message'> & {
    afterSeconds: number;
    /** The clusters that enforced the change. */
    reached: string[];
    /** The rollout was still going when the play was cut short. */
    cutShort: boolean;
  };
}

/** Bounds the work, in clusters times passes. One at a time over 10,000 clusters would take minutes. */
const MAX_EFFORT = 5_000_000;
const MAX_PASSES = 50_000;

/** Stands for the rollout that a real fleet has behind it, so that a rollback has somewhere to go. */
const EARLIER = { rolloutUID: '', round: 0, roots: '', revision: 'previous', at: '' };

interface Play {
  scene: Scene;
  stored: PolicyRollout;
  timeline: Rehearsed['timeline'];
  reached: Set<string>;
  wakeAtMs: number;
}

/** Plays rollouts through the real planner on a virtual clock. Approvals come at once, and checks pass. */
export async function rehearse(
  scenes: readonly Scene[],
  mishaps: Mishaps,
  startMs: number,
): Promise<Map<Scene, Rehearsed>> {
  const fleet = new VirtualFleet(mishaps, startMs);
  const { apiVersion, kind } = KINDS.PolicyRollout;
  const plays = scenes.map((scene): Play => {
    const { name, namespace } = scene.content.rollout;
    const stored = { apiVersion, kind, metadata: { name, namespace, uid: `${namespace}/${name}` } };
    return { scene, stored, timeline: [], reached: new Set(), wakeAtMs: startMs };
  });
  const isOver = ({ stored: { status } }: Play): boolean => Boolean(status?.halt ?? status?.finishedAt);
  let effort = 0;
  for (let passes = 0; effort < MAX_EFFORT && passes < MAX_PASSES; passes++) {
    const running = plays.filter((play) => !isOver(play));
    const wakeAtMs = Math.min(...running.map((play) => play.wakeAtMs));
    if (wakeAtMs === Infinity) break;
    fleet.nowMs = Math.max(fleet.nowMs, wakeAtMs);
    const writesBefore = fleet.version;
    for (const play of running) {
      await step(play, fleet, startMs);
      effort += play.stored.status?.summary?.clusters ?? 0;
    }
    // A release may be what another rollout's dependency waits for.
    if (fleet.version > writesBefore) for (const play of running) play.wakeAtMs = fleet.nowMs;
  }
  return new Map(
    plays.map((play) => {
      const { rolloutStatus, reason, message } = play.stored.status as RolloutRecord;
      const afterSeconds = play.timeline.at(-1)?.afterSeconds ?? 0;
      const cutShort = !isOver(play) && play.wakeAtMs !== Infinity;
      const outcome = { rolloutStatus, reason, message, afterSeconds, reached: [...play.reached], cutShort };
      return [play.scene, { timeline: play.timeline, outcome }];
    }),
  );
}

async function step(play: Play, fleet: VirtualFleet, startMs: number): Promise<void> {
  const { nowMs } = fleet;
  const decided = fleet.plan(play);
  let { record } = decided;
  record.lastSucceeded ??= EARLIER;
  for (const { type, message } of decided.events) {
    play.timeline.push({ afterSeconds: Math.round((nowMs - startMs) / 1000), type, message });
  }
  for (const { check, wave } of decided.checkRuns) {
    record = recordCheck(record, {
      name: check.name,
      wave,
      passed: true,
      message: 'assumed',
      startedAtMs: nowMs,
    });
  }
  const asked = decided.events.flatMap(({ type, wave, rolloutUID }) =>
    type === 'ApprovalNeeded' && wave ? { group: wave, rolloutUID } : [],
  );
  play.stored = {
    ...play.stored,
    status: record,
    spec: { approvals: [...(play.stored.spec?.approvals ?? []), ...asked] },
  };
  for (const write of decided.writes) {
    const enforced = await fleet.write(play.scene, write, decided.earliestStampMs);
    if (enforced) play.reached.add(write.cluster.name);
  }
  play.wakeAtMs = decided.checkRuns.length + asked.length > 0 ? nowMs : decided.wakeAtMs;
}

/** Replicas in memory, on clusters that answer at once. */
class VirtualFleet {
  readonly #replicas = new Map<string, Map<string, ReplicaState>>();
  version = 0;

  constructor(
    private readonly mishaps: Mishaps,
    public nowMs: number,
  ) {}

  plan({ scene, stored }: Play): Plan {
    const { nowMs } = this;
    const snapshot = takeSnapshot({
      ...scene,
      stored,
      nowMs,
      records: () => [],
      watchedVersion: this.version,
      quietUntilMs: 0,
      graceMs: 0,
      leftAtMs: () => nowMs,
      replicas: (policy) => this.#held(policy),
      renewedAtMs: (cluster) => (this.mishaps.offline.has(cluster) ? undefined : nowMs),
      refusal: () => undefined,
    });
    return plan(snapshot, nowMs);
  }

  /** @returns Whether the cluster now enforces the change. */
  async write({ content }: Scene, write: Write, earliestStampMs: number): Promise<boolean> {
    const { namespace, owner } = content.rollout;
    const cluster = write.cluster.name;
    const copy = content.members.get(write.slot.policy)?.copies.get(cluster);
    if (!copy) return false;
    const held = this.#held(`${namespace}/${write.slot.policy}`);
    const current = held.get(cluster);
    const replica = buildReplica({
      write,
      root: owner as Policy,
      copy,
      current,
      content: await copy.content(),
      strategy: owner.spec.rolloutStrategy,
      stampMs: Math.max(this.nowMs, earliestStampMs),
    });
    const metadata = { ...replica.metadata, resourceVersion: String(++this.version) };
    const state = readReplica(
      { ...replica, metadata, status: this.#report(replica, cluster) },
      current,
      this.nowMs,
      false,
    );
    held.set(cluster, state);
    return state.enforces && !this.mishaps.offline.has(cluster);
  }

  #report({ metadata }: Policy, cluster: string): Policy['status'] {
    if (this.mishaps.offline.has(cluster)) return undefined;
    const compliant = this.mishaps.failing.has(cluster) ? 'NonCompliant' : 'Compliant';
    return { lastReplicated: metadata.annotations?.[ANNOTATIONS.lastReplicated], compliant };
  }

  #held(policy: string): Map<string, ReplicaState> {
    const held = this.#replicas.get(policy) ?? new Map<string, ReplicaState>();
    this.#replicas.set(policy, held);
    return held;
  }
}
