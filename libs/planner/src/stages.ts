import { compareNames, LAST_STAGE, matchesSelector } from '#api';
import type { FleetStage, FleetStrategy, RolloutStrategy } from '#api';
import { parseCount, resolveCount } from './count.js';
import { readFleetStrategy, strategyInEffect } from './fleet-strategy.js';
import type { Blocker } from './snapshot.js';
import { readStrategy, type Strategy } from './strategy.js';
import { covers, cutWaves, tooManyWaves, type PlacementGroups, type WaveCut } from './waves.js';

type Labels = Readonly<Record<string, string>> | undefined;

export interface Layout {
  strategy: Strategy;
  waves: WaveCut[];
  blockers: Blocker[];
}

interface StageWave {
  wave: WaveCut;
  /** The wave that the placements alone would give these clusters. */
  source?: WaveCut;
}

/** The strategy in effect, and its waves. Stages come first, and a placement's groups only cut them further. */
export function layOut(
  given: RolloutStrategy | undefined,
  fleetStrategy: FleetStrategy | undefined,
  placements: readonly PlacementGroups[],
  labelsOf: (cluster: string) => Labels,
): Layout {
  const fleet = fleetStrategy && readFleetStrategy(fleetStrategy);
  if (!fleet?.stages) {
    const strategy = strategyInEffect(given, fleetStrategy);
    return { strategy, ...cutWaves(strategy, placements) };
  }
  const names = [...fleet.stages.map(({ name }) => name), LAST_STAGE];
  const own = readStrategy(given);
  const { waves: sources, blockers } = cutWaves({ ...own, type: 'ProgressivePerGroup' }, placements, names);
  const cut = cutStages(fleet, names, sources, labelsOf);
  const wavesFrom = (test: (source: WaveCut) => boolean): string[] =>
    cut.flatMap(({ wave, source }) => (source && test(source) ? wave.name : []));
  // A placement's group may bear a stage's name. Only the policy's own gates take it in.
  const strategy = strategyInEffect(given, fleetStrategy, {
    expand: (groups) => [
      ...groups.filter((name) => names.includes(name)),
      ...wavesFrom((source) => covers(groups, source)),
    ],
    leading: wavesFrom(({ mandatory }) => mandatory),
  });
  const waves = cut.map(({ wave }) => wave);
  return { strategy, waves, blockers: [...blockers, ...tooManyWaves(waves)] };
}

export function stageOf(stages: readonly FleetStage[], labels: Labels): string {
  return stages.find(({ clusterSelector }) => matchesSelector(clusterSelector, labels))?.name ?? LAST_STAGE;
}

/** For each cluster, the part of its stage that `waveSizes` puts it in, were these the only clusters. */
export function partsOf(
  stages: readonly FleetStage[],
  clusters: Iterable<string>,
  labelsOf: (cluster: string) => Labels,
): Map<string, string> {
  const members = new Map(stages.map(({ name }) => [name, [] as string[]]));
  for (const cluster of clusters) members.get(stageOf(stages, labelsOf(cluster)))?.push(cluster);
  const parts = new Map<string, string>();
  for (const { name, waveSizes } of stages)
    for (const [part, inPart] of cutStage(name, members.get(name), waveSizes))
      for (const cluster of inPart) parts.set(cluster, part);
  return parts;
}

/** An empty stage stays in place, for a cluster that is offline or leaving. */
function cutStages(
  { stages = [], mandatory }: Strategy,
  names: readonly string[],
  sources: readonly WaveCut[],
  labelsOf: (cluster: string) => Labels,
): StageWave[] {
  const members = new Map(names.map((name) => [name, [] as string[]]));
  const sourceOf = new Map<string, number>();
  for (const [index, { clusters }] of sources.entries()) {
    for (const cluster of clusters) {
      sourceOf.set(cluster, index);
      members.get(stageOf(stages, labelsOf(cluster)))?.push(cluster);
    }
  }
  const first = mandatory.flatMap(({ groupName, groupIndex = 0 }) => groupName ?? names[groupIndex] ?? []);
  return [...new Set([...first, ...names])].flatMap((group) => {
    const sizes = stages.find(({ name }) => name === group)?.waveSizes;
    return cutStage(group, members.get(group), sizes).flatMap(([part, clusters]) => {
      const wave = { name: part, group, part, mandatory: first.includes(group), clusters };
      return cutFurther(wave, sources, sourceOf);
    });
  });
}

function cutStage(
  stage: string,
  clusters: string[] = [],
  sizes: FleetStage['waveSizes'],
): [part: string, clusters: string[]][] {
  const parts = cutToSizes(clusters.sort(compareNames), sizes);
  return parts.map((part, index) => [parts.length > 1 ? `${stage}/${index + 1}` : stage, part]);
}

/** The sizes are cumulative: 1, 10% and 50% of 40 clusters give waves of 1, 3, 16 and 20. */
function cutToSizes(clusters: string[], sizes: FleetStage['waveSizes'] = []): string[][] {
  const ends = sizes.map((size) => resolveCount(parseCount(size) ?? { clusters: 0 }, clusters.length));
  const parts: string[][] = [];
  let start = 0;
  for (const end of [...ends, clusters.length]) {
    if (end > start && start < clusters.length) parts.push(clusters.slice(start, end));
    start = Math.max(start, end);
  }
  return parts.length > 0 ? parts : [[]];
}

function cutFurther(
  wave: WaveCut,
  sources: readonly WaveCut[],
  sourceOf: ReadonlyMap<string, number>,
): StageWave[] {
  const pieces: (string[] | undefined)[] = [];
  for (const cluster of wave.clusters) (pieces[sourceOf.get(cluster) ?? 0] ??= []).push(cluster);
  const found = pieces.flatMap((clusters = [], index) => ({ clusters, source: sources[index] }));
  if (found.length <= 1) return [{ wave, source: found[0]?.source }];
  return found.map(({ clusters, source }) => ({
    wave: { ...wave, name: `${wave.name}/${source?.name}`, clusters },
    source,
  }));
}
