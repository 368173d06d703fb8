import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import type { SignRow, Signs } from '#database';
import { readPresence, type Presence } from '#engine';
import { leaseAnnotations } from '#protocol';

/** What the hub has seen of the agents that use a gateway. */
export class RowPresences {
  readonly #byCluster = new Map<string, Presence>();
  readonly #listeners: ((cluster: string) => void)[] = [];

  constructor(private readonly signs: Signs) {}

  of(cluster: string): Presence | undefined {
    return this.#byCluster.get(cluster);
  }

  onChange(listener: (cluster: string) => void): void {
    this.#listeners.push(listener);
  }

  forget(cluster: string): void {
    this.#byCluster.delete(cluster);
  }

  /** A sign that is found in a list gets no date, as with a Lease. */
  async relist(): Promise<void> {
    for await (const rows of this.signs.list()) for (const row of rows) this.#take(row, undefined);
  }

  /** Takes no sign from beyond the cursor, since a report that came before it may not have been read yet. */
  async follow(clusters: readonly string[], cursor: number): Promise<void> {
    if (clusters.length === 0) return;
    const askedAtMs = Date.now();
    for (const row of await this.signs.readMany(clusters)) {
      if (row.version > cursor) continue;
      this.#take(row, askedAtMs);
      for (const listener of this.#listeners) listener(row.cluster);
    }
  }

  /**
   * A sign is dated by its age, back from before it was asked for. However long an agent's message, a gateway, the
   * database or this hub was held up, the date is then no later than the sign.
   */
  #take(
    { cluster, version, sign, renewedMs, provenMs, nowMs }: SignRow,
    askedAtMs: number | undefined,
  ): void {
    const previous = this.of(cluster);
    const dateOf = (ms: number): number | undefined => askedAtMs && askedAtMs - Math.max(0, nowMs - ms);
    const earliestMs = dateOf(renewedMs);
    const renewedAtMs = earliestMs && Math.max(earliestMs, (previous?.renewedAtMs ?? 0) + 1);
    const { apiVersion, kind } = KINDS.Lease;
    const metadata = { namespace: cluster, name: CLUSTER_LEASE_NAME, annotations: leaseAnnotations(sign) };
    // The version's last digits stand in for microseconds, so that no two renewals look alike.
    const renewTime = new Date(renewedMs).toISOString().replace('Z', `${String(version).slice(-3)}Z`);
    const lease = { apiVersion, kind, metadata, spec: { renewTime } };
    const presence = readPresence(lease, previous, renewedAtMs);
    // The proof came with an earlier renewal, which this hub did not read.
    if (askedAtMs && sign.proof !== previous?.proof && provenMs !== renewedMs)
      presence.provenAtMs = dateOf(provenMs ?? 0);
    this.#byCluster.set(cluster, presence);
  }
}
