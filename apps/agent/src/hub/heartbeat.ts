import { KINDS } from '#api';
import type { Assignment, Report } from '#protocol';
import type { Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import type { HubLink } from './link.js';
import type { Reporter } from './reporter.js';
import type { Seat } from './seat.js';
import type { Soaks } from './soaks.js';

/** Renewals that fall due closer together than this are made as one. */
const MIN_GAP_MS = 500;
/** How long a renewal waits for its proof before it goes without. */
const PROOF_PATIENCE_MS = 1000;
const MAX_CONTEST_MS = 15_000;
const PROBE = { metadataOnly: true, timeoutMs: 5000 } as const;

export interface Witness extends Pick<Reporter, 'flush' | 'unconfirmed'> {
  /** Resolves after a whole pass over the policy. `afresh` trusts no watch, and reads its objects again. */
  review(policy: string, options: { afresh: boolean }): Promise<void>;
}

/**
 * Renews the cluster's lease: every period, after each soak, and as soon as the hub is back. A renewal carries
 * a proof only if the agent has just read its own cluster, and stands by every success that the hub holds.
 */
export class Heartbeat {
  readonly queue: WorkQueue;
  #renewedAtMs = -Infinity;
  #provenAtMs = -Infinity;
  /** When a renewal was asked for ahead of its period. */
  #urgentSinceMs?: number;
  #owesProof = true;
  /** A proof has failed since the last one, and watches may have missed something. */
  #distrustful = false;
  #renewals: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
    private readonly seat: Seat,
    private readonly soaks: Soaks,
    private readonly witness: Witness,
  ) {
    // Two keys, so that a cluster which is slow to answer does not make its agent look dead.
    this.queue = new WorkQueue(context, 'cannot renew the lease', (key) =>
      key === 'proof' ? this.#prove() : this.#keepAlive(),
    );
    this.wake();
  }

  wake({ urgent = false } = {}): void {
    if (urgent) this.#urgentSinceMs ??= this.context.clock.monotonic();
    this.#owesProof ||= urgent;
    this.queue.add('proof');
    this.queue.add('alive');
  }

  noteReport(assignment: Assignment, report: Report): void {
    const before = this.#proofDueAtMs();
    this.soaks.note(assignment, report, this.context.clock.monotonic());
    if (this.#distrustful || this.#proofDueAtMs() < before) this.queue.add('proof');
  }

  forget(policy: string): void {
    this.soaks.forget(policy);
  }

  #proofDueAtMs(): number {
    const periodic = this.#provenAtMs + this.link.leaseDurationMs;
    const wantedMs = this.#owesProof ? 0 : Math.min(periodic, this.soaks.nextRenewalMs(this.#provenAtMs));
    return Math.max(wantedMs, this.#provenAtMs + MIN_GAP_MS);
  }

  #aliveDueAtMs(): number {
    const { state } = this.seat;
    const periodMs = Math.min(this.link.leaseDurationMs, state === 'Yielded' ? MAX_CONTEST_MS : Infinity);
    const wantedMs = Math.min(this.#renewedAtMs + periodMs, this.#urgentSinceMs ?? Infinity);
    return Math.max(wantedMs + (state === 'Held' ? PROOF_PATIENCE_MS : 0), this.#renewedAtMs + MIN_GAP_MS);
  }

  async #prove(): Promise<number | undefined> {
    const { clock, cluster, clusterName: name } = this.context;
    const startMs = clock.monotonic();
    if (this.seat.state !== 'Held' || !this.link.synced) return undefined;
    if (this.#proofDueAtMs() > startMs) return this.#proofDueAtMs() - startMs;

    const distrustful = this.#distrustful;
    this.#distrustful = true;
    await cluster.get(KINDS.Namespace, { name }, PROBE);
    const soaks = this.soaks.list(this.#provenAtMs, startMs);
    await Promise.all(
      soaks.map(({ policy, ending }) => this.witness.review(policy, { afresh: ending || distrustful })),
    );
    await this.witness.flush();
    // The reviews take time, and the read that counts is the one just before the renewal.
    if (soaks.length > 0) await cluster.get(KINDS.Namespace, { name }, PROBE);
    if (this.witness.unconfirmed().length > 0) return Math.min(this.link.leaseDurationMs, MAX_CONTEST_MS);
    this.#distrustful = false;

    await this.#renew({ proven: true });
    this.#provenAtMs = startMs;
    this.#owesProof = false;
    return this.#proofDueAtMs() - clock.monotonic();
  }

  async #keepAlive(): Promise<number> {
    const { clock } = this.context;
    if (this.#aliveDueAtMs() <= clock.monotonic()) {
      // A hub that takes any renewal for proof gets only proven ones while a soak depends on them.
      const misleads = this.soaks
        .list(this.#provenAtMs, Infinity)
        .some(({ ending, takesAnyRenewal }) => ending && takesAnyRenewal);
      if (misleads && this.seat.state === 'Held') return this.link.leaseDurationMs;
      await this.#renew({ proven: false });
    }
    return this.#aliveDueAtMs() - clock.monotonic();
  }

  /** One at a time, since each is conditional on the one before. */
  async #renew(options: { proven: boolean }): Promise<void> {
    const renewal = this.#renewals.then(() => this.seat.renew(options));
    this.#renewals = renewal.catch(() => undefined);
    await renewal;
    this.#renewedAtMs = this.context.clock.monotonic();
    this.#urgentSinceMs = undefined;
  }
}
