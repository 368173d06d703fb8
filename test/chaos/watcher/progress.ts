import type { Change, Item } from './api.js';

const STAMP = 'policy.open-cluster-management.io/last-replicated';
/** A break this close to the end of a soak may still be on its way to the hub. */
const IN_TRANSIT_MS = 500;

/** The version that a root or a replica asks for. */
export function versionOf({ spec }: Item): number {
  return Number(/"version":"(\d+)"/.exec(JSON.stringify(spec))?.[1]);
}

function enforces({ metadata, spec }: Item): boolean {
  return spec?.remediationAction === 'enforce' && metadata.annotations?.['tranche.dev/waiting'] !== 'true';
}

/** A time in which a cluster reported one release Compliant without a break, at its widest. */
interface Stretch {
  version: number;
  stamp: string;
  fromMs: number;
  toMs: number;
}

/** What has happened to one policy on one cluster. */
export class Progress {
  /** Every version that it was ever told to enforce. */
  readonly released = new Set<number>();
  /** Versions whose turn may have come while the hub took the cluster for unreachable. */
  readonly #missed = new Set<number>();
  readonly #stretches: Stretch[] = [];
  #wasAway = false;
  replica?: Item;
  /** The database was restored, and this row has not been written since. */
  isRestored = false;
  /** From the replica's deletion until the agent reports on another. */
  absence?: { fromMs: number; toMs: number };

  /** @returns Whether this releases a version for the first time. */
  take({ stream, item, deleted, afterMs, beforeMs }: Change, isAway: boolean): boolean {
    const version = versionOf(item);
    const stamp = item.metadata.annotations?.[STAMP] ?? '';
    const isLive = !deleted && enforces(item);
    const isFresh = !deleted && item.status?.lastReplicated === stamp;
    const succeeds = isLive && isFresh && item.status?.compliant === 'Compliant';
    const open = this.#stretches.find(({ toMs }) => toMs === Infinity);
    if (open && !(succeeds && open.stamp === stamp)) open.toMs = beforeMs;
    if (succeeds && open?.stamp !== stamp)
      this.#stretches.push({ version, stamp, fromMs: afterMs, toMs: Infinity });

    if (stream === 'row') this.absence = undefined;
    else if (deleted) this.absence = { fromMs: this.absence?.fromMs ?? afterMs, toMs: Infinity };
    else if (isFresh) this.absence = undefined;
    else if (this.absence && !this.replica) this.absence.toMs = beforeMs;
    this.replica = deleted ? undefined : item;
    this.isRestored = false;

    if (!isLive || this.released.has(version)) return false;
    this.released.add(version);
    if (this.#wasAway) this.#missed.add(version);
    this.#wasAway = isAway;
    return true;
  }

  markAway(): void {
    this.#wasAway = true;
  }

  /** A rollout does not wait for a cluster that dropped out before its turn. */
  maySkip(version: number): boolean {
    return this.released.has(version) ? this.#missed.has(version) : this.#wasAway;
  }

  holds(version: number): boolean {
    return this.replica !== undefined && enforces(this.replica) && versionOf(this.replica) === version;
  }

  /** Whether the agent has shown that it knows the replica as it is. */
  get isHeard(): boolean {
    return this.replica?.status?.lastReplicated === this.replica?.metadata.annotations?.[STAMP];
  }

  hasSucceeded(version: number): boolean {
    return this.#stretches.some((stretch) => stretch.version === version);
  }

  /** Whether it may have been Compliant for a whole soak that ended by `byMs`, and by its last sign of life. */
  hasSoaked(version: number, soakMs: number, byMs: number, signsMs?: number[]): boolean {
    const aliveAtMs = signsMs && soakMs > 0 ? (signsMs.findLast((atMs) => atMs <= byMs) ?? 0) : byMs;
    return this.#stretches.some(
      (stretch) =>
        stretch.version === version &&
        Math.min(stretch.toMs + IN_TRANSIT_MS, aliveAtMs) - stretch.fromMs >= soakMs,
    );
  }
}
