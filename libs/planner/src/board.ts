import type { WaveStatus } from '#api';
import { resolveCount } from './count.js';
import { assess, isFailing, wasRecalled, type Assessment, type Standing } from './standing.js';
import type { Blocker, Fleet, WaveName } from './snapshot.js';
import type { Strategy } from './strategy.js';

export interface WaveStanding extends WaveName {
  /** From 1, among the waves that have clusters. */
  number: number;
  clusters: Standing[];
  /** Those that the rollout still waits for: not passed, not ignored and not tolerated. */
  awaited: Standing[];
  /** As the record last showed it. */
  previous: WaveStatus | undefined;
}

/** Where every cluster stands, wave by wave. */
export interface Board {
  waves: WaveStanding[];
  /** Those that dropped out offline and were not released in this rollout. */
  skipped: Standing[];
  absent: Standing[];
  blockers: Blocker[];
}

export interface Breach {
  /** The failures that broke the budget. */
  clusters: Standing[];
  allowed: number;
  /** Absent when the budget is the whole rollout's. */
  wave?: WaveStanding;
  /** Clusters past their deadline break it by themselves. */
  halts: boolean;
}

export function layOut(fleet: Fleet, context: Assessment): Board {
  const rows = fleet.waves.map(({ targets, ...wave }) => ({
    ...wave,
    clusters: targets.map((target) => assess(target, context)),
  }));
  const skipped: Standing[] = [];
  for (const target of fleet.offline) {
    const standing = assess(target, context);
    const keepsPlace =
      (standing.released && !standing.finished) ||
      standing.status === 'TimeOut' ||
      (!standing.released && wasRecalled(target, context.record));
    const home = keepsPlace ? homeOf(standing, rows) : undefined;
    if (home) home.clusters.push(standing);
    else skipped.push({ ...standing, status: 'Skip' });
  }
  const previous = new Map(context.record.waves.map((wave) => [wave.name, wave]));
  const waves = rows
    .filter(({ clusters }) => clusters.length > 0)
    .map((wave, index) => ({
      ...wave,
      number: index + 1,
      awaited: wave.clusters.filter((standing) => isAwaited(standing, context.strategy)),
      previous: previous.get(wave.name),
    }));
  const absent = fleet.absent.map((target) => assess(target, context));
  return { waves, skipped, absent, blockers: emptyMandatoryGroups(rows, waves) };
}

/** The wave in which it was released, what is left of that wave's group, or else the first. */
function homeOf<T extends WaveName>({ target, progress }: Standing, waves: readonly T[]): T | undefined {
  const name = progress?.cohort ?? target.slots[0]?.replica?.release?.wave ?? '';
  return (
    waves.find((wave) => wave.name === name) ??
    waves.findLast((wave) => name.split('/').includes(wave.group)) ??
    waves[0]
  );
}

function isAwaited(standing: Standing, { movesOn }: Strategy): boolean {
  if (standing.passed || standing.target.ignored) return false;
  return movesOn ? !standing.overdue : !isFailing(standing);
}

export function emptyMandatoryGroups(all: readonly WaveName[], filled: readonly WaveName[]): Blocker[] {
  const groups = (waves: readonly WaveName[]): Set<string> =>
    new Set(waves.filter(({ mandatory }) => mandatory).map(({ group }) => group));
  const withMembers = groups(filled);
  return [...groups(all)]
    .filter((group) => !withMembers.has(group))
    .map((group) => ({ reason: 'Misconfigured', message: `Mandatory group ${group} has no clusters` }));
}

/** The worst way in which failures exceed what the strategy tolerates. */
export function findBreach(board: Board, strategy: Strategy, newcomersOnly: boolean): Breach | undefined {
  const judge = (clusters: readonly Standing[], wave?: WaveStanding): Breach[] => {
    const failing = clusters.filter(
      (standing) =>
        isFailing(standing) &&
        !standing.finished &&
        !standing.target.ignored &&
        !(strategy.movesOn && standing.overdue),
    );
    if (failing.length === 0) return [];
    const allowed = wave?.mandatory ? 0 : resolveCount(strategy.maxFailures, sizeOf(clusters, newcomersOnly));
    const halts = failing.filter(({ overdue }) => overdue).length > allowed;
    return failing.length > allowed ? [{ clusters: failing, allowed, wave, halts }] : [];
  };
  const perWave = strategy.type === 'ProgressivePerGroup' || strategy.type === 'ManualPerGroup';
  const breaches = [
    ...board.waves.flatMap((wave) => (perWave || wave.mandatory ? judge(wave.clusters, wave) : [])),
    ...(perWave ? [] : judge(placedClusters(board))),
  ];
  return breaches.find(({ halts }) => halts) ?? breaches[0];
}

export function placedClusters({ waves }: Board): Standing[] {
  return ([] as Standing[]).concat(...waves.map(({ clusters }) => clusters));
}

/** The base of a percentage. For newcomers it is the newcomers alone, or 2% of a fleet would excuse them all. */
export function sizeOf(clusters: readonly Standing[], newcomersOnly: boolean): number {
  return newcomersOnly ? clusters.filter(({ finished }) => !finished).length : clusters.length;
}
