import type { RolloutRecord, WaveStatus } from '#api';
import { isFailing, progressOfCluster, wasRecalled } from './cluster-progress.js';
import type { ClusterProgress, ProgressContext } from './cluster-progress.js';
import { emptyGroups, pacingAmong, type Pacing } from './pacing.js';
import { clustersInFlight } from './progress-rows.js';
import { bypassedStage } from './scout.js';
import { everyCluster, exceptedIn, isHeld } from './slots.js';
import type { Blocker, Fleet, FleetCluster, Slot, WaveName } from './snapshot.js';
import type { Strategy } from './strategy.js';

export interface WaveProgress extends WaveName {
  /** From 1, among the waves that are shown. */
  number: number;
  pacing: Pacing;
  clusters: readonly ClusterProgress[];
  /** Those that the rollout still waits for: not passed, not ignored and not tolerated. */
  awaited: readonly ClusterProgress[];
  /** Those that are offline and lack the change. Nobody waits for them, but their approval is needed. */
  away: readonly ClusterProgress[];
  /** As the record last showed it. */
  previous: WaveStatus | undefined;
}

/** Where every cluster stands, wave by wave. */
export interface FleetProgress {
  waves: readonly WaveProgress[];
  /** Those that hold a replica, dropped out offline and were not released in this rollout; or are wholly excepted. */
  skipped: readonly ClusterProgress[];
  absent: readonly ClusterProgress[];
  /** Each with only its slots that are under an exception. */
  excepted: readonly ClusterProgress[];
  blockers: readonly Blocker[];
  /** Set while one cluster must go alone. */
  bypassedStage: string | undefined;
}

export function progressOfFleet(fleet: Fleet, given: Omit<ProgressContext, 'pace'>): FleetProgress {
  const { record, strategy } = given;
  const context = { ...given, pace: strategy };
  const contextOf = (name: string, pacing: Pacing): ProgressContext => ({
    ...given,
    pace: { name, ...pacing },
  });
  const empty = emptyGroups(fleet.waves);
  const rows = fleet.waves.map((wave) => {
    const { name, group, part, mandatory } = wave;
    const pacing = pacingAmong(wave, empty, strategy);
    const within = contextOf(name, pacing);
    const clusters = wave.clusters.map((cluster) => progressOfCluster(cluster, within));
    return { name, group, part, mandatory, pacing, clusters, away: [] as ClusterProgress[] };
  });
  const previous = new Map(record.waves.map((wave) => [wave.name, wave]));
  const dropouts = rows.map((row, index) => {
    const own: ClusterProgress[] = [];
    for (const cluster of fleet.waves[index]?.offline ?? []) {
      const progress = progressOfCluster(cluster, contextOf(row.name, row.pacing));
      if (keepsItsPlace(progress, context))
        (rows.find(({ name }) => name === releasedIn(progress)) ?? row).clusters.push(progress);
      else own.push({ ...progress, status: 'Skip' });
    }
    return { row, own };
  });
  const skipped: ClusterProgress[] = [];
  for (const { row, own } of dropouts) {
    const lost = isOpen(previous.get(row.name), record) ? lostFrom(row, own, record) : undefined;
    for (const each of own) {
      if (lost?.has(each)) {
        row.clusters.push({ ...each, status: 'ToApply', lost: true });
        continue;
      }
      if (each.held) row.away.push(each);
      if (each.cluster.slots.some(({ replica }) => replica)) skipped.push(each);
    }
  }
  const awaitsApproval = (wave: (typeof rows)[number]): boolean =>
    wave.away.length > 0 && wave.pacing.approvals > 0 && (!record.finishedAt || previous.has(wave.name));
  const waves = rows
    .filter((wave) => wave.clusters.length > 0 || awaitsApproval(wave))
    .map((wave, index) => ({
      ...wave,
      number: index + 1,
      awaited: wave.clusters.filter((progress) => isAwaited(progress, strategy)),
      previous: previous.get(wave.name),
    }));
  const filled = waves.filter(({ clusters }) => clusters.length > 0);
  const excepted = (fleet.excepted ?? []).map((cluster): ClusterProgress => ({
    ...progressOfCluster(cluster, context),
    status: 'Skip',
  }));
  const counted = new Set(excepted.length > 0 ? everyCluster(fleet).map(({ name }) => name) : []);
  // One cluster goes alone in place of an empty first stage, and where the policy is leaving, none will ever join.
  const needsNoCanary = strategy.stages !== undefined || (filled.length > 0 && filled.every(isAllLeaving));
  return {
    waves,
    skipped: skipped.concat(excepted.filter(({ cluster }) => !counted.has(cluster.name))),
    excepted,
    bypassedStage: record.finishedAt ? undefined : bypassedStage(waves, fleet, strategy, record),
    absent: fleet.absent.map((cluster) => progressOfCluster(cluster, context)),
    blockers: needsNoCanary ? [] : [...emptyMandatoryGroups(rows, filled), ...untriedMembers(fleet, filled)],
  };
}

function keepsItsPlace(progress: ClusterProgress, { record }: ProgressContext): boolean {
  const { released, finished, status, cluster } = progress;
  return status === 'TimeOut' || (released ? !finished : wasRecalled(cluster, record));
}

function isOpen(wave: WaveStatus | undefined, { finishedAt, rollback }: RolloutRecord): boolean {
  return ['Progressing', 'Soaking', 'Failed'].includes(wave?.state ?? '') && !finishedAt && !rollback;
}

/**
 * The offline clusters of an open wave that have lost a replica. The change may be what cut them off, so the wave
 * must not end without them. The record names those in flight; where they are all that is left, it need not.
 */
function lostFrom(
  { clusters }: Pick<WaveProgress, 'clusters'>,
  dropouts: readonly ClusterProgress[],
  { bookkeeping, startedAt }: RolloutRecord,
): Set<ClusterProgress> {
  const lacking = dropouts.filter(({ cluster }) => cluster.slots.some(({ replica }) => !replica));
  if (lacking.length === 0) return new Set();
  const inFlight = new Set(clustersInFlight(bookkeeping));
  // One that has been in flight since an earlier rollout may lack a member only because that is new to the set.
  const inThisRollout = new Set(clustersInFlight(bookkeeping, Date.parse(startedAt)));
  const isLost = ({ cluster, held }: ClusterProgress): boolean =>
    inThisRollout.has(cluster.name) ||
    (held &&
      cluster.slots.every(({ replica }) => !replica) &&
      (clusters.length === 0 || inFlight.has(cluster.name)));
  return new Set(lacking.filter(isLost));
}

function releasedIn({ soak, cluster }: ClusterProgress): string | undefined {
  return soak?.evidence.wave ?? cluster.slots[0]?.replica?.release?.wave;
}

function isAllLeaving({ clusters }: WaveProgress): boolean {
  return clusters.every(({ cluster }) => cluster.slots.every(({ removes }) => removes));
}

function isAwaited(progress: ClusterProgress, { movesOn }: Strategy): boolean {
  if (progress.passed || progress.cluster.ignored) return false;
  return movesOn ? !progress.overdue : !isFailing(progress);
}

export function emptyMandatoryGroups(all: readonly WaveName[], filled: readonly WaveName[]): Blocker[] {
  const groups = (waves: readonly WaveName[]): Set<string> =>
    new Set(waves.filter(({ mandatory }) => mandatory).map(({ group }) => group));
  const withMembers = groups(filled);
  return [...groups(all)]
    .filter((group) => !withMembers.has(group))
    .map((group) => ({ reason: 'Misconfigured', message: `Mandatory group ${group} has no clusters` }));
}

/** A canary that passes with a set's other members says nothing of the one that an exception keeps from it. */
function untriedMembers(fleet: Fleet, filled: readonly WaveProgress[]): Blocker[] {
  const has = (
    waves: readonly WaveProgress[],
    test: (slot: Slot, cluster: FleetCluster) => boolean,
  ): boolean =>
    waves.some(({ clusters }) =>
      clusters.some(({ cluster }) => cluster.slots.some((slot) => test(slot, cluster))),
    );
  const groups = new Set(filled.flatMap(({ mandatory, group }) => (mandatory ? group : [])));
  return [...groups].flatMap((group) => {
    const canaries = filled.filter((wave) => wave.group === group);
    return exceptedIn(fleet, group)
      .filter(
        (policy) =>
          !has(canaries, (slot) => slot.policy === policy && !slot.removes) &&
          has(filled, (slot, cluster) => slot.policy === policy && !slot.removes && isHeld(cluster, slot)),
      )
      .map((policy): Blocker => ({
        reason: 'Misconfigured',
        message: `Mandatory group ${group} has no clusters that can try the change to ${policy}`,
      }));
  });
}

export function placedClusters({ waves }: FleetProgress): ClusterProgress[] {
  return ([] as ClusterProgress[]).concat(...waves.map(({ clusters }) => clusters));
}

/** The base of a percentage. For newcomers it is the newcomers alone, or 2% of a fleet would excuse them all. */
export function sizeOf(clusters: readonly ClusterProgress[], newcomersOnly: boolean): number {
  return newcomersOnly ? clusters.filter(({ finished }) => !finished).length : clusters.length;
}

/** The record is stored before the writes are made, and describes them as made. */
export function asReleased(progress: FleetProgress, hasTurn: (cluster: string) => boolean): FleetProgress {
  const isDue = ({ status, held, cluster }: ClusterProgress): boolean =>
    status === 'ToApply' && (!held || hasTurn(cluster.name));
  const shown = (each: ClusterProgress): ClusterProgress =>
    isDue(each) ? { ...each, status: 'Progressing' } : each;
  const waves = progress.waves.map((wave) =>
    wave.clusters.some(isDue)
      ? { ...wave, clusters: wave.clusters.map(shown), awaited: wave.awaited.map(shown) }
      : wave,
  );
  return { ...progress, waves };
}
