import type { Item } from './api.js';
import type { Change } from './recorder.js';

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
  /** From the replica's deletion until the agent reports on another. */
  absence?: { fromMs: number; toMs: number };

  /** @returns Whether this releases a version for the first time. */
  take({ item, deleted, afterMs, beforeMs }: Change, isAway: boolean): boolean {
    const version = versionOf(item);
    const stamp = item.metadata.annotations?.[STAMP] ?? '';
    const isLive = !deleted && enforces(item);
    const isFresh = !deleted && item.status?.lastReplicated === stamp;
    const succeeds = isLive && isFresh && item.status?.compliant === 'Compliant';
    const open = this.#stretches.find(({ toMs }) => toMs === Infinity);
    if (open && !(succeeds && open.stamp === stamp)) open.toMs = beforeMs;
    if (succeeds && open?.stamp !== stamp)
      this.#stretches.push({ version, stamp, fromMs: afterMs, toMs: Infinity });

    if (deleted) this.absence = { fromMs: this.absence?.fromMs ?? afterMs, toMs: Infinity };
    else if (isFresh) this.absence = undefined;
    else if (this.absence && !this.replica) this.absence.toMs = beforeMs;
    this.replica = deleted ? undefined : item;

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

  hasSucceeded(version: number): boolean {
    return this.#stretches.some((stretch) => stretch.version === version);
  }

  /** Whether it may have been Compliant for a whole soak that ended by `byMs`. */
  hasSoaked(version: number, soakMs: number, byMs: number): boolean {
    return this.#stretches.some(
      (stretch) =>
        stretch.version === version &&
        Math.min(stretch.toMs + IN_TRANSIT_MS, byMs) - stretch.fromMs >= soakMs,
    );
  }
}
