import { parseDurationMs, STRATEGY_BLOCKS } from '#api';
import { statesRemovals, type Assignment, type Report } from '#protocol';

/** The hub times a soak from when it saw the report, a little after we stored it. One of these is after its end. */
const RENEWALS_AFTER_MS = [1000, 2000, 4000, 8000];
const LAST_RENEWAL_AFTER_MS = Math.max(...RENEWALS_AFTER_MS);

interface Soak {
  stamp?: string;
  breaks?: number;
  sinceMs: number;
  durationMs: number;
  /** Its hub knows nothing of proofs. */
  takesAnyRenewal: boolean;
}

export function soakMs({ content: { spec } }: Assignment): number {
  const block = spec.rolloutStrategy?.[STRATEGY_BLOCKS[spec.rolloutStrategy.type ?? 'All']];
  return parseDurationMs(block?.minSuccessTime ?? '0') ?? 0;
}

/** Estimates when soaks end: the hub passes a cluster only once it has heard from it after that. */
export class Soaks {
  readonly #soaks = new Map<string, Soak>();

  /** Takes note of a report that the hub holds. Times are on any one steady clock. */
  note(assignment: Assignment, { stamp, breaks, rolloutStatus, removed }: Report, nowMs: number): void {
    const { policy } = assignment;
    const known = this.#soaks.get(policy);
    if (rolloutStatus !== 'Succeeded' || removed) return this.forget(policy);
    const sinceMs = known && known.stamp === stamp && known.breaks === breaks ? known.sinceMs : nowMs;
    const takesAnyRenewal = !statesRemovals(assignment);
    this.#soaks.set(policy, { stamp, breaks, sinceMs, durationMs: soakMs(assignment), takesAnyRenewal });
  }

  /**
   * How much longer the hub may be timing this report's soak. Until the hub holds the report, all of it is left.
   */
  leftMs(assignment: Assignment, report: Report | undefined, nowMs: number): number {
    const known = this.#soaks.get(assignment.policy);
    const hasBegun =
      report?.rolloutStatus === 'Succeeded' &&
      known?.stamp === report.stamp &&
      known?.breaks === report.breaks;
    const sinceMs = known && hasBegun ? known.sinceMs : nowMs;
    return sinceMs + soakMs(assignment) + LAST_RENEWAL_AFTER_MS - nowMs;
  }

  forget(policy: string): void {
    this.#soaks.delete(policy);
  }

  /** The first extra renewal that is due after `afterMs`, or Infinity. */
  nextRenewalMs(afterMs: number): number {
    const timesMs = this.#timed().flatMap(([, { sinceMs, durationMs }]) =>
      RENEWALS_AFTER_MS.map((delayMs) => sinceMs + durationMs + delayMs),
    );
    return Math.min(...timesMs.filter((timeMs) => timeMs > afterMs));
  }

  /** The policies that have a soak. `ending`: it is over, and a proof at `nowMs` may be the one that passes it. */
  list(provenAtMs: number, nowMs: number): { policy: string; ending: boolean; takesAnyRenewal: boolean }[] {
    return this.#timed().map(([policy, { sinceMs, durationMs, takesAnyRenewal }]) => {
      const endMs = sinceMs + durationMs;
      return {
        policy,
        takesAnyRenewal,
        ending: endMs <= nowMs && provenAtMs < endMs + LAST_RENEWAL_AFTER_MS,
      };
    });
  }

  #timed(): [string, Soak][] {
    return [...this.#soaks].filter(([, { durationMs }]) => durationMs > 0);
  }
}
