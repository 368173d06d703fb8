import { ROLLOUT_LIMITS, type ClusterRolloutStatus, type RolloutRecord } from '#api';
import { packRows, unpackRows } from './rows.js';
import { ownReplica } from './slots.js';
import type { FleetCluster, Slot } from './snapshot.js';

type LastSucceeded = NonNullable<RolloutRecord['lastSucceeded']>;

/**
 * How a cluster stood at the end, if it had not passed. Two statuses are for those that were away: Skip holds a
 * release that it never passed with, and ToApply holds none.
 */
export type LeftBehind = [cluster: string, status: ClusterRolloutStatus];

export function storeLeftBehind(
  rows: readonly LeftBehind[],
): Pick<LastSucceeded, 'tolerated' | 'leftBehind'> {
  const listed = rows.slice(0, ROLLOUT_LIMITS.toleratedClusters);
  return {
    tolerated: rows.length > 0 ? listed.map(([cluster, status]) => ({ cluster, status })) : undefined,
    leftBehind: rows.length >= ROLLOUT_LIMITS.toleratedClusters ? packRows(rows) : undefined,
  };
}

/** As a replica lists its earlier good revisions. */
export function shortened(revision: string): string {
  return revision.slice(0, 12);
}

/** What the last Succeeded rollout says about clusters and their replicas. */
export class Past {
  readonly #round: number;
  readonly #leftBehind: Map<string, ClusterRolloutStatus>;
  /** 0.1.0 named no more of those that it left behind than `tolerated` holds. */
  readonly isCutShort: boolean;

  constructor(
    readonly recordUID: string,
    lastSucceeded: LastSucceeded | undefined,
  ) {
    const { round = 0, tolerated = [], leftBehind } = lastSucceeded ?? {};
    this.#round = round;
    this.#leftBehind = new Map(
      leftBehind
        ? unpackRows<LeftBehind>(leftBehind)
        : tolerated.map(({ cluster, status }) => [cluster, status]),
    );
    this.isCutShort = !leftBehind && tolerated.length === ROLLOUT_LIMITS.toleratedClusters;
  }

  leftBehind(cluster: string): ClusterRolloutStatus | undefined {
    return this.#leftBehind.size > 0 ? this.#leftBehind.get(cluster) : undefined;
  }

  wasAway(cluster: string): boolean {
    const status = this.leftBehind(cluster);
    return status === 'Skip' || status === 'ToApply';
  }

  /** Whether the cluster finished a rollout with the replica that it holds. */
  finished(cluster: Pick<FleetCluster, 'name' | 'uid'>, slot: Pick<Slot, 'replica'>): boolean {
    const replica = ownReplica(cluster, slot);
    if (!replica || replica.waiting || replica.release.record !== this.recordUID) return false;
    return replica.release.round <= this.#round && this.leftBehind(cluster.name) !== 'Skip';
  }

  /** The revision with which this cluster last finished a rollout. Every later write carries it along. */
  goodRevision(cluster: Pick<FleetCluster, 'name' | 'uid'>, slot: Pick<Slot, 'replica'>): string | undefined {
    return this.finished(cluster, slot) ? slot.replica?.revision : ownReplica(cluster, slot)?.release.good;
  }

  /** Whether the cluster has finished a rollout with the slot's revision, now or before. */
  hasHad(cluster: Pick<FleetCluster, 'name' | 'uid'>, slot: Pick<Slot, 'replica' | 'revision'>): boolean {
    const { good, had } = ownReplica(cluster, slot)?.release ?? {};
    if (good === slot.revision || this.goodRevision(cluster, slot) === slot.revision) return true;
    return had?.split(' ').includes(shortened(slot.revision)) ?? false;
  }

  get isEmpty(): boolean {
    return this.#round === 0;
  }
}
