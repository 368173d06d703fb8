import { ROLLOUT_LIMITS, type RolloutRecord } from '#api';
import { placedClusters, sizeOf, type FleetProgress, type WaveProgress } from './fleet-progress.js';
import { isFresh, type WaveCheck } from './checks.js';
import { resolveCount } from './count.js';
import { approvalOf } from './approvals.js';
import type { Past } from './past.js';
import { isHeld, ownReplica } from './slots.js';
import type { ClusterProgress } from './cluster-progress.js';
import type { FleetCluster, Slot } from './snapshot.js';
import type { Strategy } from './strategy.js';
import { covers, openingFor } from './waves.js';
import type { Opening } from './windows.js';
import { msOf } from './words.js';

/** What keeps the next clusters waiting, and the name of the wave concerned. */
export type Wait =
  | { for: 'Wave' | 'Approval' | 'FreshChecks'; wave: string }
  | { for: 'Window'; wave: string; opening: Opening };

export interface Turn {
  wave: string;
  /** A later wave has opened already. */
  late: boolean;
  /** It returns to the last good revision, and so does not open its wave. */
  revert: boolean;
}

/** By cluster. */
export type Turns = ReadonlyMap<string, Turn>;

export interface GateContext {
  strategy: Strategy;
  record: RolloutRecord;
  past: Past;
  checks: readonly WaveCheck[];
  nowMs: number;
}

export interface GateDecision {
  readonly turns: Turns;
  readonly wait: Wait | undefined;
  /** When a window closes on these turns. */
  readonly validUntilMs: number;
  /** When a closed window opens. */
  readonly opensAtMs: number;
}

/** Walks the waves and decides whose turn it is. Pauses, halts, blockers and budgets are the caller's. */
export function decideTurns(fleet: FleetProgress, context: GateContext): GateDecision {
  return new Gate(fleet, context);
}

class Gate implements GateDecision {
  readonly turns = new Map<string, Turn>();
  readonly wait: Wait | undefined;
  validUntilMs = Infinity;
  opensAtMs = Infinity;
  /** In all waves together, with the turns that have been given. */
  #flying: number;

  constructor(
    private readonly fleet: FleetProgress,
    private readonly context: GateContext,
  ) {
    this.#releaseReverts();
    this.#flying = fleet.waves.reduce((sum, wave) => sum + this.#inFlight(wave).length, 0);
    this.wait = this.#walk() ?? this.#waitAtEnd();
  }

  #releaseReverts(): void {
    const { record, past } = this.context;
    if (record.lastSucceeded?.roots !== record.bookkeeping.fingerprint.roots) return;
    // One whose exception has ended rejoins as a newcomer.
    const isBack = (cluster: FleetCluster, slot: Slot): boolean =>
      past.goodRevision(cluster, slot) === slot.revision && slot.replica?.release?.cause !== 'Exception';
    const returns = ({ cluster }: ClusterProgress): boolean =>
      !cluster.freeze && cluster.slots.every((slot) => !isHeld(cluster, slot) || isBack(cluster, slot));
    for (const wave of this.fleet.waves) {
      const reverts = this.#waiting(wave).filter((progress) => returns(progress) && !dependencyOf(progress));
      if (reverts.length === 0 || this.#outsideWindow(wave)) continue;
      for (const progress of reverts)
        this.turns.set(progress.cluster.name, { wave: wave.name, late: false, revert: true });
    }
  }

  /** Progressive counts over all waves, and the other types within one. */
  #countFreeSlots(wave: WaveProgress): number {
    const { strategy, record } = this.context;
    const { maxConcurrency } = wave.pacing;
    if (this.fleet.bypassedStage !== undefined) return 1 - this.#flying;
    if (!maxConcurrency) return Infinity;
    const overall = strategy.type === 'Progressive';
    const size = sizeOf(
      overall ? placedClusters(this.fleet) : wave.clusters,
      record.bookkeeping.newcomersOnly ?? false,
    );
    const inFlight = overall ? this.#flying : this.#inFlight(wave).length;
    // The record names these releases, so one pass makes no more than it has room for.
    return Math.min(resolveCount(maxConcurrency, size) - inFlight, ROLLOUT_LIMITS.releasesAtOnce);
  }

  #walk(): Wait | undefined {
    const order = this.#order();
    const lastOpened = order.findLastIndex(isOpened);
    for (const [position, wave] of order.entries()) {
      const waiting = this.#waiting(wave);
      if (waiting.length === 0 && !this.#lacksApproval(wave)) continue;
      const earlier = order.slice(0, position);
      const turn = { wave: wave.name, late: position < lastOpened, revert: false };
      const wait =
        this.#whyClosed(wave, earlier) ?? this.#take(wave, waiting, turn, this.#lacksChecks(wave, earlier));
      if (wait) return wait;
    }
    return undefined;
  }

  /** ManualPerGroup leaves out the waves that nobody approved, and lets an open wave finish first. */
  #order(): readonly WaveProgress[] {
    const { waves } = this.fleet;
    if (this.context.strategy.type !== 'ManualPerGroup') return waves;
    const approved = waves.filter(
      (wave) => !wave.mandatory && approvalOf(wave, this.context.record) !== 'Required',
    );
    return [
      ...waves.filter(({ mandatory }) => mandatory),
      ...approved.filter(isOpened),
      ...approved.filter((wave) => !isOpened(wave)),
    ];
  }

  #whyClosed(wave: WaveProgress, earlier: readonly WaveProgress[]): Wait | undefined {
    const ahead = earlier.find((other) => this.#holdsBack(other, wave)) ?? this.#busyElsewhere(wave);
    if (ahead) return { for: 'Wave', wave: ahead.name };
    if (approvalOf(wave, this.context.record) === 'Required') return { for: 'Approval', wave: wave.name };
    const opening = this.#outsideWindow(wave);
    return opening && { for: 'Window', wave: wave.name, opening };
  }

  #lacksChecks(wave: WaveProgress, earlier: readonly WaveProgress[]): boolean {
    const { checks, record } = this.context;
    const dueAtMs = msOf(record.bookkeeping.checksDueAt) ?? Infinity;
    const stale = checks.some((entry) => earlier.includes(entry.wave) && !isFresh(entry, dueAtMs));
    return stale && !isOpened(wave);
  }

  #holdsBack(earlier: WaveProgress, wave: WaveProgress): boolean {
    const { strategy, checks } = this.context;
    if (hasPassed(earlier, checks)) return false;
    if (strategy.type !== 'Progressive' || strategy.waveByWave || (earlier.mandatory && !wave.mandatory))
      return true;
    if (isOpened(wave)) return false;
    const measured = strategy.checks.some(({ groups }) => covers(groups, earlier));
    return measured || earlier.awaited.some((progress) => this.#isLate(progress));
  }

  #isLate({ cluster }: ClusterProgress): boolean {
    return (
      this.turns.get(cluster.name)?.late ??
      cluster.slots.some((slot) => ownReplica(cluster, slot)?.release.late)
    );
  }

  /** Progressive stops for a cluster that regressed anywhere; ManualPerGroup opens one wave at a time. */
  #busyElsewhere(wave: WaveProgress): WaveProgress | undefined {
    const { waves } = this.fleet;
    switch (this.context.strategy.type) {
      case 'Progressive':
        return waves.find(({ awaited }) =>
          awaited.some(({ released, soak }) => released && soak?.regressedAtMs !== undefined),
        );
      case 'ManualPerGroup':
        if (wave.mandatory || isOpened(wave)) return undefined;
        return waves.find((other) => other !== wave && this.#inFlight(other).length > 0);
      default:
        return undefined;
    }
  }

  #outsideWindow(wave: WaveProgress): Opening | undefined {
    const opening = openingFor(wave, this.context.strategy, this.context.nowMs);
    if (opening.open) this.validUntilMs = Math.min(this.validUntilMs, opening.untilMs);
    else this.opensAtMs = Math.min(this.opensAtMs, opening.untilMs);
    return opening.open ? undefined : opening;
  }

  #take(
    wave: WaveProgress,
    waiting: readonly ClusterProgress[],
    turn: Turn,
    lacksChecks: boolean,
  ): Wait | undefined {
    const inOrder = this.context.strategy.type === 'Progressive';
    let freeSlots = this.#countFreeSlots(wave);
    let passedOver = false;
    for (const progress of waiting) {
      const { refusal, cluster } = progress;
      const { ignored, name } = cluster;
      if (cluster.freeze) {
        passedOver ||= !ignored;
        continue;
      }
      if (dependencyOf(progress)) {
        if (inOrder && !ignored) return { for: 'Wave', wave: turn.wave };
        continue;
      }
      // An ignored cluster waits for a slot like any other, but does not keep it. A refused one has its own.
      if (freeSlots <= 0 && !refusal) {
        return {
          for: 'Wave',
          wave: this.fleet.waves.find((other) => this.#inFlight(other).length > 0)?.name ?? turn.wave,
        };
      }
      // Asked last, when nothing else is in the way, or the checks would run again and again to no end.
      if (lacksChecks) return { for: 'FreshChecks', wave: turn.wave };
      const slots = Number(!ignored && !refusal);
      freeSlots -= slots;
      this.#flying += slots;
      this.turns.set(name, turn);
    }
    return passedOver && inOrder ? { for: 'Wave', wave: turn.wave } : undefined;
  }

  #waitAtEnd(): Wait | undefined {
    const { waves } = this.fleet;
    // One whose replica is refused keeps its wave open only for as long as it is awaited.
    const isToCome = ({ released, refusal }: ClusterProgress): boolean => !released && !refusal;
    const open = waves.filter(
      (wave) =>
        !hasPassed(wave, this.context.checks) || wave.clusters.some(isToCome) || this.#lacksApproval(wave),
    );
    const unapproved = open.filter((wave) => this.#lacksApproval(wave));
    const running = open.find((wave) => !unapproved.includes(wave) || this.#inFlight(wave).length > 0);
    if (running) return { for: 'Wave', wave: running.name };
    return unapproved[0] && { for: 'Approval', wave: unapproved[0].name };
  }

  /** Also for clusters that are offline, or the change would become the last good one though nobody approved it. */
  #lacksApproval(wave: WaveProgress): boolean {
    return (
      approvalOf(wave, this.context.record) === 'Required' &&
      wave.away.length + this.#waiting(wave).length > 0
    );
  }

  #waiting(wave: WaveProgress): ClusterProgress[] {
    return wave.clusters.filter((progress) => progress.held && !this.turns.has(progress.cluster.name));
  }

  #inFlight(wave: WaveProgress): ClusterProgress[] {
    return wave.awaited.filter(
      (progress) =>
        progress.enforces && (!progress.held || progress.refusal || this.turns.has(progress.cluster.name)),
    );
  }
}

function isOpened({ previous }: WaveProgress): boolean {
  return previous?.releasedAt !== undefined;
}

export function hasPassed(wave: WaveProgress, checks: readonly WaveCheck[]): boolean {
  return (
    wave.awaited.length === 0 && checks.every((entry) => entry.wave.name !== wave.name || entry.satisfied)
  );
}

/** A policy that must be released on this cluster first. */
export function dependencyOf({ cluster }: ClusterProgress): string | undefined {
  return cluster.slots.find((slot) => slot.awaits && isHeld(cluster, slot))?.awaits;
}
