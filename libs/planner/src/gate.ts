import { ROLLOUT_LIMITS, type RolloutRecord } from '#api';
import { placedClusters, sizeOf, type Board, type WaveStanding } from './board.js';
import { isFresh, type WaveCheck } from './checks.js';
import { resolveCount } from './count.js';
import { isReleased, ownReplica, type Past } from './slots.js';
import type { Standing } from './standing.js';
import type { Strategy } from './strategy.js';
import { covers, needsApproval, openingFor } from './waves.js';
import type { Opening } from './windows.js';
import { msOf } from './words.js';

/** What keeps the next clusters waiting. */
export type Wait =
  | { for: 'Wave'; wave: WaveStanding }
  | { for: 'Approval'; wave: WaveStanding }
  | { for: 'Window'; wave: WaveStanding; opening: Opening }
  | { for: 'FreshChecks'; wave: WaveStanding };

export interface Turn {
  wave: WaveStanding;
  /** A later wave has opened already. */
  late: boolean;
  /** It returns to the last good revision, and so does not open its wave. */
  revert: boolean;
}

export type Turns = ReadonlyMap<Standing, Turn>;

export interface GateContext {
  strategy: Strategy;
  record: RolloutRecord;
  past: Past;
  checks: readonly WaveCheck[];
  nowMs: number;
}

/** Walks the waves and decides whose turn it is. Pauses, halts, blockers and budgets are the caller's. */
export class Gate {
  readonly turns = new Map<Standing, Turn>();
  readonly wait: Wait | undefined;
  /** When a window closes on these turns. */
  validUntilMs = Infinity;
  /** When a closed window opens. */
  opensAtMs = Infinity;
  #freeSlots: number;

  constructor(
    private readonly board: Board,
    private readonly context: GateContext,
  ) {
    this.#releaseReverts();
    this.#freeSlots = this.#countFreeSlots();
    this.wait = this.#walk() ?? this.#waitAtEnd();
  }

  #releaseReverts(): void {
    const { record, past } = this.context;
    if (record.lastSucceeded?.roots !== record.bookkeeping.fingerprint.roots) return;
    const returns = ({ target }: Standing): boolean =>
      target.slots.every(
        (slot) =>
          !slot.enforces || isReleased(target, slot) || past.goodRevision(target, slot) === slot.revision,
      );
    for (const wave of this.board.waves) {
      const reverts = this.#waiting(wave).filter((standing) => returns(standing) && !dependencyOf(standing));
      if (reverts.length === 0 || this.#outsideWindow(wave)) continue;
      for (const standing of reverts) this.turns.set(standing, { wave, late: false, revert: true });
    }
  }

  #countFreeSlots(): number {
    const { strategy, record } = this.context;
    if (strategy.type !== 'Progressive') return Infinity;
    const size = sizeOf(placedClusters(this.board), record.bookkeeping.newcomersOnly ?? false);
    const inFlight = this.board.waves.reduce((sum, wave) => sum + this.#inFlight(wave).length, 0);
    // The record names these releases, so one pass makes no more than it has room for.
    return Math.min(resolveCount(strategy.maxConcurrency, size) - inFlight, ROLLOUT_LIMITS.trackedClusters);
  }

  #walk(): Wait | undefined {
    const order = this.#order();
    const lastOpened = order.findLastIndex(isOpened);
    for (const [position, wave] of order.entries()) {
      const waiting = this.#waiting(wave);
      if (waiting.length === 0) continue;
      const earlier = order.slice(0, position);
      const turn = { wave, late: position < lastOpened, revert: false };
      const wait =
        this.#whyClosed(wave, earlier) ?? this.#take(waiting, turn, this.#lacksChecks(wave, earlier));
      if (wait) return wait;
    }
    return undefined;
  }

  /** ManualPerGroup leaves out the waves that nobody approved, and lets an open wave finish first. */
  #order(): readonly WaveStanding[] {
    const { waves } = this.board;
    if (this.context.strategy.type !== 'ManualPerGroup') return waves;
    const approved = waves.filter((wave) => !wave.mandatory && approvalOf(wave, this.context) !== 'Required');
    return [
      ...waves.filter(({ mandatory }) => mandatory),
      ...approved.filter(isOpened),
      ...approved.filter((wave) => !isOpened(wave)),
    ];
  }

  #whyClosed(wave: WaveStanding, earlier: readonly WaveStanding[]): Wait | undefined {
    const ahead = earlier.find((other) => this.#holdsBack(other, wave)) ?? this.#busyElsewhere(wave);
    if (ahead) return { for: 'Wave', wave: ahead };
    if (approvalOf(wave, this.context) === 'Required') return { for: 'Approval', wave };
    const opening = this.#outsideWindow(wave);
    return opening && { for: 'Window', wave, opening };
  }

  #lacksChecks(wave: WaveStanding, earlier: readonly WaveStanding[]): boolean {
    const { checks, record } = this.context;
    const dueAtMs = msOf(record.bookkeeping.checksDueAt) ?? Infinity;
    const stale = checks.some((entry) => earlier.includes(entry.wave) && !isFresh(entry, dueAtMs));
    return stale && !isOpened(wave);
  }

  #holdsBack(earlier: WaveStanding, wave: WaveStanding): boolean {
    const { strategy, checks } = this.context;
    if (hasPassed(earlier, checks)) return false;
    if (strategy.type !== 'Progressive' || (earlier.mandatory && !wave.mandatory)) return true;
    if (isOpened(wave)) return false;
    const measured = strategy.checks.some(({ groups }) => covers(groups, earlier));
    return measured || earlier.awaited.some((standing) => this.#isLate(standing));
  }

  #isLate(standing: Standing): boolean {
    const { target } = standing;
    return (
      this.turns.get(standing)?.late ?? target.slots.some((slot) => ownReplica(target, slot)?.release.late)
    );
  }

  /** Progressive stops for a cluster that regressed anywhere; ManualPerGroup opens one wave at a time. */
  #busyElsewhere(wave: WaveStanding): WaveStanding | undefined {
    const { waves } = this.board;
    switch (this.context.strategy.type) {
      case 'Progressive':
        return waves.find(({ awaited }) =>
          awaited.some(({ released, progress }) => released && progress?.regressedAtMs !== undefined),
        );
      case 'ManualPerGroup':
        if (wave.mandatory || isOpened(wave)) return undefined;
        return waves.find((other) => other !== wave && this.#inFlight(other).length > 0);
      default:
        return undefined;
    }
  }

  #outsideWindow(wave: WaveStanding): Opening | undefined {
    const opening = openingFor(wave, this.context.strategy, this.context.nowMs);
    if (opening.open) this.validUntilMs = Math.min(this.validUntilMs, opening.untilMs);
    else this.opensAtMs = Math.min(this.opensAtMs, opening.untilMs);
    return opening.open ? undefined : opening;
  }

  #take(waiting: readonly Standing[], turn: Turn, lacksChecks: boolean): Wait | undefined {
    const inOrder = this.context.strategy.type === 'Progressive';
    for (const standing of waiting) {
      const { ignored, refusal } = standing.target;
      if (dependencyOf(standing)) {
        if (inOrder && !ignored) return { for: 'Wave', wave: turn.wave };
        continue;
      }
      // An ignored cluster waits for a slot like any other, but does not keep it. A refused one has its own.
      if (this.#freeSlots <= 0 && !refusal) {
        return {
          for: 'Wave',
          wave: this.board.waves.find((wave) => this.#inFlight(wave).length > 0) ?? turn.wave,
        };
      }
      // Asked last, when nothing else is in the way, or the checks would run again and again to no end.
      if (lacksChecks) return { for: 'FreshChecks', wave: turn.wave };
      if (!ignored && !refusal) this.#freeSlots--;
      this.turns.set(standing, turn);
    }
    return undefined;
  }

  #waitAtEnd(): Wait | undefined {
    const { waves } = this.board;
    // One whose replica is refused keeps its wave open only for as long as it is awaited.
    const isToCome = ({ released, target }: Standing): boolean => !released && !target.refusal;
    const open = waves.filter(
      (wave) => !hasPassed(wave, this.context.checks) || wave.clusters.some(isToCome),
    );
    const unapproved = open.filter(
      (wave) => approvalOf(wave, this.context) === 'Required' && this.#waiting(wave).length > 0,
    );
    const running = open.find((wave) => !unapproved.includes(wave) || this.#inFlight(wave).length > 0);
    if (running) return { for: 'Wave', wave: running };
    return unapproved[0] && { for: 'Approval', wave: unapproved[0] };
  }

  #waiting(wave: WaveStanding): Standing[] {
    return wave.clusters.filter((standing) => standing.held && !this.turns.has(standing));
  }

  #inFlight(wave: WaveStanding): Standing[] {
    return wave.awaited.filter(
      (standing) =>
        standing.enforces && (!standing.held || standing.target.refusal || this.turns.has(standing)),
    );
  }
}

function isOpened({ previous }: WaveStanding): boolean {
  return previous?.releasedAt !== undefined;
}

export function hasPassed(wave: WaveStanding, checks: readonly WaveCheck[]): boolean {
  return wave.awaited.length === 0 && checks.every((entry) => entry.wave !== wave || entry.satisfied);
}

export function approvalOf(
  wave: WaveStanding,
  { strategy, record }: Pick<GateContext, 'strategy' | 'record'>,
): 'Required' | 'Given' | undefined {
  if (!needsApproval(wave, strategy)) return undefined;
  return covers(record.bookkeeping.approvals ?? [], wave) ? 'Given' : 'Required';
}

/** A policy that must be released on this cluster first. */
export function dependencyOf({ target }: Standing): string | undefined {
  return target.slots.find((slot) => slot.awaits && slot.enforces && !isReleased(target, slot))?.awaits;
}
