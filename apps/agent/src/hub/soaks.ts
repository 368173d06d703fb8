import { parseDurationMs, STRATEGY_BLOCKS, type Policy, type PolicyStatus } from '#api';

/** The hub times a soak from when it saw the report, a little after we stored it. One of these is after its end. */
const RENEWALS_AFTER_MS = [1000, 2000, 4000, 8000];

function soakMs({ spec: { rolloutStrategy } }: Policy): number {
  const block = rolloutStrategy?.[STRATEGY_BLOCKS[rolloutStrategy.type ?? 'All']];
  return parseDurationMs(block?.minSuccessTime ?? '0') ?? 0;
}

/** Estimates when soaks end: the hub passes a cluster only once it has heard from it after that. */
export class Soaks {
  readonly #soaks = new Map<string, { stamp?: string; sinceMs: number; durationMs: number }>();

  /** Takes note of a report that the hub holds. Times are on any one steady clock. */
  note(replica: Policy, { lastReplicated: stamp, rolloutStatus }: PolicyStatus, nowMs: number): void {
    const { name } = replica.metadata;
    const known = this.#soaks.get(name);
    const sinceMs = known && known.stamp === stamp ? known.sinceMs : nowMs;
    if (rolloutStatus === 'Succeeded') this.#soaks.set(name, { stamp, sinceMs, durationMs: soakMs(replica) });
    else this.#soaks.delete(name);
  }

  forget(name: string): void {
    this.#soaks.delete(name);
  }

  /** The first extra renewal that is due after `afterMs`, or Infinity. */
  nextRenewalMs(afterMs: number): number {
    const timesMs = [...this.#soaks.values()]
      .filter(({ durationMs }) => durationMs > 0)
      .flatMap(({ sinceMs, durationMs }) =>
        RENEWALS_AFTER_MS.map((delayMs) => sinceMs + durationMs + delayMs),
      );
    return Math.min(...timesMs.filter((timeMs) => timeMs > afterMs));
  }
}
